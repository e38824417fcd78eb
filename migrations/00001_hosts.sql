-- The project, its graph, and what was seen and done on its hosts.
-- Times are UTC RFC 3339 text in whole seconds. Nothing here is newer than SQLite 3.40.

-- +goose Up
CREATE TABLE project (
  key       INTEGER PRIMARY KEY CONSTRAINT one_project CHECK (key = 1),
  store_id  TEXT NOT NULL, -- names this store's steps on hosts
  name      TEXT,
  manifest  TEXT,          -- the path last loaded
  loaded_at TEXT,
  next_key  INTEGER NOT NULL DEFAULT 1 -- an instance's key is never used again
) STRICT;
INSERT INTO project (key, store_id) VALUES (1, lower(hex(randomblob(16))));

-- The files behind the last load.
CREATE TABLE input (
  path  TEXT PRIMARY KEY,
  stamp TEXT NOT NULL,
  hash  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A machine at an address. A retired one stays while a ghost is on it.
CREATE TABLE host (
  key          INTEGER PRIMARY KEY AUTOINCREMENT,
  name         TEXT NOT NULL,
  address      TEXT NOT NULL,
  endpoint     TEXT NOT NULL,
  roles        TEXT NOT NULL,
  retired      INTEGER NOT NULL DEFAULT 0,
  readdressed  INTEGER NOT NULL DEFAULT 0, -- its name had another address before
  reachable    INTEGER,
  detail       TEXT,
  last_contact TEXT,
  last_attempt TEXT,
  CONSTRAINT one_host_per_address UNIQUE (name, address)
) STRICT;

-- Specs by hash. No foreign key points here: it would need two more indexes on state.
CREATE TABLE spec (
  hash      TEXT PRIMARY KEY,
  type      TEXT NOT NULL,
  body      TEXT NOT NULL,
  claims    TEXT NOT NULL,
  removable INTEGER NOT NULL
) STRICT;

CREATE TABLE source (
  digest TEXT PRIMARY KEY,
  bytes  BLOB NOT NULL
) STRICT;

-- Units and composites. All that is beneath a composite has ids between 'ID/' and 'ID0'.
CREATE TABLE instance (
  key             INTEGER PRIMARY KEY,
  id              TEXT NOT NULL,
  is_unit         INTEGER NOT NULL,
  parent          INTEGER REFERENCES instance,
  type            TEXT NOT NULL,
  machine         TEXT,
  host            INTEGER REFERENCES host,
  depth           INTEGER NOT NULL, -- its longest chain of dependencies
  tags            TEXT NOT NULL,
  checkable       INTEGER NOT NULL,
  assertion       INTEGER NOT NULL, -- it has a check and nothing to run
  prevent_destroy INTEGER NOT NULL,
  leftover        INTEGER NOT NULL, -- a composite that only ghosts keep
  family          TEXT,             -- its path without the for_each item
  unsupported     TEXT,
  timeout_ms      INTEGER,
  ignore_drift    TEXT,
  kept            TEXT,             -- a ghost's claims that live units hold now
  triggered       TEXT,             -- the keys of the units that listed a ghost in their triggers
  destroy         TEXT,
  description     TEXT,
  CONSTRAINT one_instance_per_id UNIQUE (id, is_unit)
) STRICT;
CREATE INDEX instance_by_parent ON instance (parent);
CREATE INDEX instance_by_machine ON instance (machine, id);
CREATE INDEX instance_by_host ON instance (host);
CREATE INDEX instance_by_family ON instance (family) WHERE family IS NOT NULL;
CREATE INDEX application_units ON instance (key) WHERE type = 'application';

CREATE TABLE dependency (
  unit       INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  needs      INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  triggers   INTEGER NOT NULL,
  opens      INTEGER, -- the parent of needs, unless unit is beneath it
  opens_back INTEGER, -- the parent of unit, unless needs is beneath it
  PRIMARY KEY (unit, needs)
) STRICT, WITHOUT ROWID;
CREATE INDEX dependency_by_needs ON dependency (needs, triggers);

-- What each unit should be, against its record. A unit without an origin has no record.
CREATE TABLE state (
  instance          INTEGER PRIMARY KEY REFERENCES instance ON DELETE CASCADE,
  condition         TEXT GENERATED ALWAYS AS (CASE
    WHEN ghost THEN 'ghost'
    WHEN rollout IS NOT NULL THEN rollout
    WHEN origin IS NULL THEN 'undeployed'
    WHEN failed THEN 'failed'
    WHEN owes OR recorded_spec <> wanted_spec OR recorded_triggers IS NOT wanted_triggers THEN 'changed'
    WHEN drifted THEN 'drifted'
    ELSE 'current' END) STORED,
  version           INTEGER NOT NULL DEFAULT 0, -- moves whenever a check in flight stops counting
  ghost             INTEGER NOT NULL DEFAULT 0,
  failed            INTEGER NOT NULL DEFAULT 0,
  drifted           INTEGER NOT NULL DEFAULT 0,
  owned             INTEGER NOT NULL DEFAULT 0, -- we put it there, at this address, so clean-up may take it away
  owes              INTEGER NOT NULL DEFAULT 0, -- runs of its triggers since its own
  rollout           TEXT,                       -- an application's condition
  origin            TEXT CONSTRAINT known_origin CHECK (origin IN ('observed', 'applied', 'recorded')),
  applied_at        TEXT,
  wanted_spec       TEXT NOT NULL,
  wanted_triggers   TEXT,
  recorded_spec     TEXT,
  recorded_triggers TEXT,
  CONSTRAINT record_has_spec CHECK ((origin IS NULL) = (recorded_spec IS NULL)),
  CONSTRAINT observed_is_not_applied CHECK (origin <> 'observed' OR applied_at IS NULL)
) STRICT;

-- Each unit's open span of equal verdicts.
CREATE TABLE verdict (
  instance      INTEGER PRIMARY KEY REFERENCES instance ON DELETE CASCADE,
  verdict       TEXT NOT NULL CONSTRAINT known_verdict CHECK (verdict IN ('pass', 'fail', 'unknown')),
  void          TEXT, -- what has changed since, so that it no longer speaks of the unit: spec, record or address
  detail        TEXT,
  first_seen    TEXT NOT NULL,
  last_seen     TEXT NOT NULL,
  observations  INTEGER NOT NULL,
  previous      TEXT, -- the last pass or fail before this span
  previous_seen TEXT,
  since         TEXT  -- when the last pass or fail began, across unknowns
) STRICT;
CREATE INDEX unseen_units ON verdict (instance) WHERE verdict = 'unknown' OR void = 'address';

-- Closed spans go by id, so that they outlive their unit.
CREATE TABLE verdict_span (
  id           TEXT NOT NULL,
  machine      TEXT,
  verdict      TEXT NOT NULL,
  detail       TEXT,
  first_seen   TEXT NOT NULL,
  last_seen    TEXT NOT NULL,
  observations INTEGER NOT NULL,
  previous     TEXT,
  ended_at     TEXT NOT NULL
) STRICT;
CREATE INDEX verdict_span_by_id ON verdict_span (id);
CREATE INDEX verdict_span_by_end ON verdict_span (ended_at);

CREATE TABLE run (
  key         INTEGER PRIMARY KEY AUTOINCREMENT,
  kind        TEXT NOT NULL,
  subject     TEXT NOT NULL,
  actor       TEXT NOT NULL,
  started_at  TEXT NOT NULL,
  finished_at TEXT,
  outcome     TEXT CONSTRAINT known_outcome CHECK (outcome IN ('ok', 'absent', 'unknown', 'failed')),
  detail      TEXT
) STRICT;
CREATE INDEX run_by_subject ON run (kind, subject);
CREATE INDEX unfinished_runs ON run (key) WHERE outcome IS NULL;

CREATE TABLE step (
  key         INTEGER PRIMARY KEY,
  run         INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  id          TEXT NOT NULL,
  machine     TEXT,
  action      TEXT NOT NULL,
  outcome     TEXT CONSTRAINT known_outcome CHECK (outcome IN ('done', 'failed')),
  started_at  TEXT NOT NULL,
  finished_at TEXT,
  duration_ms INTEGER,
  detail      TEXT,
  output      TEXT
) STRICT;
CREATE INDEX step_by_run ON step (run);
CREATE INDEX step_by_id ON step (id);

-- A change outlives its run, so run is no foreign key.
CREATE TABLE change (
  key        INTEGER PRIMARY KEY,
  not_before TEXT,
  not_after  TEXT NOT NULL,
  seen_at    TEXT NOT NULL,
  kind       TEXT NOT NULL,
  subject    TEXT NOT NULL,
  old        TEXT,
  new        TEXT,
  detail     TEXT,
  actor      TEXT,
  run        INTEGER
) STRICT;
CREATE INDEX change_by_time ON change (not_after);

CREATE VIEW units AS
SELECT i.id, p.id AS parent, i.machine, i.type, i.tags, s.condition, s.origin, s.applied_at,
       v.verdict, v.detail, v.last_seen AS checked_at,
       iif(v.verdict = 'unknown', v.first_seen, v.since) AS verdict_since,
       s.owes > 0 AS owes_run, s.wanted_spec AS spec_hash, i.description
FROM state s
JOIN instance i ON i.key = s.instance
LEFT JOIN instance p ON p.key = i.parent
LEFT JOIN verdict v ON v.instance = s.instance AND v.void IS NULL;

CREATE VIEW edges AS
SELECT u.id, n.id AS needs, iif(d.triggers, 'triggers', 'depends_on') AS kind
FROM dependency d
JOIN instance u ON u.key = d.unit
JOIN instance n ON n.key = d.needs;

-- localhost always exists, but shows only when something is on it.
CREATE VIEW machines AS
SELECT h.name, h.endpoint ->> 'addr' AS addr, h.reachable, h.last_contact, h.detail,
       h.endpoint ->> 'kind' AS transport, h.roles, h.retired
FROM host h
WHERE h.key = (SELECT key FROM host WHERE name = h.name ORDER BY retired, key DESC LIMIT 1)
  AND (h.name <> 'localhost' OR EXISTS (SELECT 1 FROM instance WHERE host = h.key));

CREATE VIEW check_history AS
SELECT id, machine, verdict, detail, first_seen, last_seen, observations, previous, ended_at
FROM verdict_span
UNION ALL
SELECT i.id, i.machine, v.verdict, v.detail, v.first_seen, v.last_seen, v.observations, v.previous, NULL
FROM verdict v
JOIN instance i ON i.key = v.instance;

CREATE VIEW applies AS
SELECT run, id, action, outcome, started_at, finished_at, output, machine, duration_ms, detail FROM step;

CREATE VIEW runs AS
SELECT key AS run, kind, subject, actor, started_at, finished_at, outcome, detail FROM run;

CREATE VIEW changes AS
SELECT not_before, seen_at, kind, subject, old, new, actor, run, detail, not_after FROM change;
