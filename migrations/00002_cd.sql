-- What was seen of CD Applications. Only an allow-list of their fields is ever stored.

-- +goose Up
CREATE TABLE cluster (
  name         TEXT PRIMARY KEY,
  config       TEXT, -- its entry in the manifest
  server       TEXT, -- guards a name such as "default" against another cluster
  outcome      TEXT,
  detail       TEXT,
  last_attempt TEXT,
  last_contact TEXT,
  retired      INTEGER NOT NULL DEFAULT 0, -- it left the manifest, and hasn't been observed since
  writes       INTEGER NOT NULL DEFAULT 0 -- orders observations without a clock
) STRICT;

CREATE TABLE application (
  key               INTEGER PRIMARY KEY,
  cluster           TEXT NOT NULL REFERENCES cluster,
  api_group         TEXT NOT NULL,
  namespace         TEXT NOT NULL,
  name              TEXT NOT NULL,
  observed_at       TEXT NOT NULL,
  written           INTEGER NOT NULL, -- cluster.writes when it was last seen
  digest            TEXT NOT NULL,    -- of the fields that we read, to pass over an unchanged app
  gone_at           TEXT,
  uid               TEXT,
  created_at        TEXT,
  project           TEXT,
  repo_url          TEXT,
  path              TEXT,
  target_revision   TEXT,
  head_revision     TEXT,
  compared_revision TEXT,
  applied_revision  TEXT,
  live_revision     TEXT,
  behind            INTEGER,
  behind_since      TEXT,
  sync              TEXT,
  health            TEXT,
  automated         INTEGER,
  self_heal         INTEGER,
  resources         INTEGER,
  labels            TEXT,
  images            TEXT,
  message           TEXT,
  reconciled_at     TEXT,
  deployed_at       TEXT,    -- of the newest deploy, which may have been pruned
  last_history_id   INTEGER, -- the newest id at the last observation
  pruned_before     TEXT,    -- deploys and syncs before this are not stored again
  CONSTRAINT one_application_per_name UNIQUE (name, namespace, cluster, api_group)
) STRICT;

CREATE TABLE application_source (
  application     INTEGER NOT NULL REFERENCES application,
  position        INTEGER NOT NULL,
  repo_url        TEXT,
  path            TEXT,
  chart           TEXT,
  target_revision TEXT,
  live_revision   TEXT,
  PRIMARY KEY (application, position)
) STRICT, WITHOUT ROWID;

-- An open span's last_seen is its application's observed_at.
CREATE TABLE application_span (
  application INTEGER NOT NULL REFERENCES application,
  field       TEXT NOT NULL CONSTRAINT known_field CHECK (field IN ('sync', 'health', 'live_revision')),
  value       TEXT,
  first_seen  TEXT NOT NULL,
  last_seen   TEXT,
  ended_at    TEXT,
  CONSTRAINT closed_has_end CHECK ((last_seen IS NULL) = (ended_at IS NULL))
) STRICT;
CREATE INDEX application_span_by_field ON application_span (application, field, ended_at);
CREATE INDEX application_span_by_end ON application_span (ended_at);

-- Ids restart and uids change, so neither alone identifies a deploy.
CREATE TABLE deploy (
  application  INTEGER NOT NULL REFERENCES application,
  deployed_at  TEXT NOT NULL,
  history_id   INTEGER NOT NULL, -- -1 for a sync that has no history entry
  revision     TEXT,
  started_at   TEXT,
  automated    INTEGER NOT NULL,
  initiated_by TEXT,
  PRIMARY KEY (application, deployed_at, history_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX deploy_by_time ON deploy (deployed_at);

-- History ids that CD had dropped before we looked.
CREATE TABLE deploy_gap (
  application INTEGER NOT NULL REFERENCES application,
  not_before  TEXT NOT NULL,
  not_after   TEXT NOT NULL,
  first_id    INTEGER NOT NULL,
  last_id     INTEGER NOT NULL,
  missed      INTEGER NOT NULL
) STRICT;
CREATE INDEX deploy_gap_by_application ON deploy_gap (application);

CREATE TABLE sync (
  application  INTEGER NOT NULL REFERENCES application,
  started_at   TEXT NOT NULL,
  finished_at  TEXT,
  phase        TEXT,
  message      TEXT,
  revision     TEXT,
  dry_run      INTEGER NOT NULL,
  partial      INTEGER NOT NULL,
  retries      INTEGER NOT NULL,
  automated    INTEGER NOT NULL,
  initiated_by TEXT,
  PRIMARY KEY (application, started_at)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_by_time ON sync (started_at);

CREATE TABLE hydration (
  application INTEGER NOT NULL REFERENCES application,
  hydrated    TEXT NOT NULL,
  dry         TEXT NOT NULL,
  PRIMARY KEY (application, hydrated, dry)
) STRICT, WITHOUT ROWID;

-- Each source's revision that was ever seen live and Healthy.
CREATE TABLE healthy_revision (
  application INTEGER NOT NULL REFERENCES application,
  revision    TEXT NOT NULL,
  PRIMARY KEY (application, revision)
) STRICT, WITHOUT ROWID;

CREATE VIEW clusters AS
SELECT name, server, outcome, detail, last_attempt, last_contact, retired FROM cluster;

CREATE VIEW applications AS
SELECT cluster, api_group, namespace, name, uid, project, repo_url, path, target_revision, head_revision,
       compared_revision, applied_revision, live_revision, behind, iif(behind, behind_since, NULL) AS behind_since,
       sync, health, automated, self_heal, resources, labels, images,
       (SELECT coalesce(sum(missed), 0) FROM deploy_gap WHERE application = a.key) AS missed_deploys,
       reconciled_at, observed_at, gone_at, message
FROM application a;

CREATE VIEW application_sources AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.position, s.repo_url, s.path, s.chart, s.target_revision, s.live_revision
FROM application_source s
JOIN application a ON a.key = s.application;

CREATE VIEW application_history AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen,
       coalesce(s.last_seen, a.observed_at) AS last_seen, s.ended_at
FROM application_span s
JOIN application a ON a.key = s.application;

CREATE VIEW deploys AS
SELECT a.cluster, a.api_group, a.namespace, a.name, nullif(d.history_id, -1) AS history_id, d.revision,
       d.started_at, d.deployed_at, d.automated, d.initiated_by
FROM deploy d
JOIN application a ON a.key = d.application;

CREATE VIEW deploy_gaps AS
SELECT a.cluster, a.api_group, a.namespace, a.name, g.not_before, g.not_after, g.missed
FROM deploy_gap g
JOIN application a ON a.key = g.application
WHERE g.missed > 0;

CREATE VIEW syncs AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.started_at, s.finished_at, s.phase, s.message,
       s.revision, s.dry_run, s.partial, s.retries, s.automated, s.initiated_by
FROM sync s
JOIN application a ON a.key = s.application;
