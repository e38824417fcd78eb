-- Holds, the history of problems, and what it takes to notify of each outage once.

-- +goose Up

CREATE TABLE hold (
  key      INTEGER PRIMARY KEY,
  subject  TEXT NOT NULL, -- as it was typed
  reason   TEXT NOT NULL,
  actor    TEXT NOT NULL,
  since    TEXT NOT NULL,
  until    TEXT NOT NULL,
  ended_at TEXT           -- NULL until it is lifted, or is noticed to have expired
) STRICT;

CREATE INDEX open_holds ON hold (subject) WHERE ended_at IS NULL;

-- What a hold's subject has matched. A machine stands for all that is on it, and a cluster for all that is in it.
CREATE TABLE held (
  subject_type TEXT NOT NULL
    CONSTRAINT known_type CHECK (subject_type IN ('machine', 'unit', 'cluster', 'application')),
  subject      TEXT NOT NULL,
  hold         INTEGER NOT NULL REFERENCES hold ON DELETE CASCADE,
  PRIMARY KEY (subject_type, subject, hold)
) STRICT, WITHOUT ROWID;

CREATE INDEX held_by_hold ON held (hold);

-- A row of problems as it was first recorded.
CREATE TABLE problem_span (
  kind         TEXT NOT NULL,
  subject      TEXT NOT NULL,
  machine      TEXT,
  cluster      TEXT,
  since        TEXT NOT NULL,
  detail       TEXT,
  caused_by    TEXT,
  unseen       INTEGER NOT NULL,
  subject_type TEXT NOT NULL,
  held_until   TEXT,          -- the latest that it had
  began_at     TEXT NOT NULL, -- when it became a row of problems
  ended_at     TEXT
) STRICT;

CREATE INDEX problem_span_by_subject ON problem_span (subject, kind, ended_at);
CREATE INDEX problem_span_by_end ON problem_span (ended_at);

ALTER TABLE project ADD COLUMN problems_since TEXT; -- set where the store is older than its history of problems
UPDATE project SET problems_since = strftime('%Y-%m-%dT%H:%M:%SZ', 'now') WHERE EXISTS (SELECT 1 FROM run);

ALTER TABLE project ADD COLUMN heartbeat TEXT; -- as a receiver's settings, and so never with a URL
ALTER TABLE application ADD COLUMN arrived_at TEXT; -- when we first saw this object
UPDATE application SET arrived_at = min(coalesce(created_at, observed_at), observed_at);

ALTER TABLE receiver ADD COLUMN retry_at TEXT; -- what its last Retry-After asked for

-- The rows that a policy had when it was last judged.
CREATE TABLE offender (
  instance INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  identity TEXT NOT NULL,
  words    TEXT NOT NULL,
  PRIMARY KEY (instance, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE old_notice AS
SELECT *, problem ->> 'kind' AS kind, problem ->> 'subject' AS subject, problem ->> 'subject_type' AS subject_type,
       coalesce(problem ->> 'detail', '') || ':' AS detail,
       problem ->> 'caused_by' IS NOT NULL AND problem ->> 'unseen' AS is_folded
FROM notice;
DROP TABLE notice;

-- A receiver's cursor: the symptoms that it knows of, or is waiting on, or that have ended lately.
CREATE TABLE notice (
  receiver     TEXT NOT NULL REFERENCES receiver ON DELETE CASCADE,
  subject_type TEXT NOT NULL,
  subject      TEXT NOT NULL,    -- for facts, their machine
  kind         TEXT NOT NULL,
  state        TEXT NOT NULL,    -- tells the symptoms of one kind apart, such as a health or a policy's offender
  problem      TEXT NOT NULL,    -- its row, as JSON
  is_there     INTEGER NOT NULL,
  turned_at    TEXT NOT NULL,    -- when it was first seen so
  is_notified  INTEGER NOT NULL, -- the receiver takes it to be there
  is_open      INTEGER NOT NULL, -- it was sent as began, and has yet to be sent as ended
  is_folded    INTEGER NOT NULL, -- it was sent only beneath its root cause
  beginnings   INTEGER NOT NULL, -- since it last held still
  revision     TEXT,             -- that its app ran when it last began
  PRIMARY KEY (receiver, subject_type, subject, kind, state)
) STRICT, WITHOUT ROWID;

INSERT OR IGNORE INTO notice
SELECT receiver, subject_type, iif(subject_type = 'facts', problem ->> 'machine', subject), kind,
  CASE
    WHEN subject_type = 'facts' THEN subject
    WHEN kind IN ('unhealthy', 'app-error') THEN substr(detail, 1, instr(detail, ':') - 1)
    WHEN kind = 'failed-sync' THEN substr(detail, 1, min(instr(detail, ':'), instr(detail || ';', ';')) - 1) || coalesce(
      (SELECT ' ' || s.revision FROM application a
       JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
       WHERE a.cluster || '/' || a.namespace || '/' || a.name = subject), '')
    ELSE ''
  END,
  problem, is_there, turned_at, is_notified, is_notified AND NOT is_folded, is_folded, beginnings, NULL
FROM old_notice;
DROP TABLE old_notice;

CREATE TABLE old_outbox AS SELECT * FROM outbox;
DROP TABLE outbox;

-- What a receiver has yet to accept, in order.
CREATE TABLE outbox (
  key      INTEGER PRIMARY KEY AUTOINCREMENT,
  receiver TEXT NOT NULL REFERENCES receiver ON DELETE CASCADE,
  subject  TEXT NOT NULL,
  news     TEXT NOT NULL,
  refusals INTEGER NOT NULL DEFAULT 0 -- of a message that had no other subject
) STRICT;

CREATE INDEX outbox_by_subject ON outbox (receiver, subject);

INSERT INTO outbox (key, receiver, subject, news) SELECT key, receiver, news ->> 'subject', news FROM old_outbox;
DROP TABLE old_outbox;
