-- The history of an Application's spec, its resources, and which commits are its own.

-- +goose Up

ALTER TABLE application ADD COLUMN prune INTEGER;          -- NULL until this format has seen the app
ALTER TABLE application ADD COLUMN owner TEXT;
ALTER TABLE application ADD COLUMN own_paths TEXT;         -- of its repositories, as JSON
ALTER TABLE application ADD COLUMN unwell_resources TEXT;  -- those that aren't Synced and Healthy, as JSON
ALTER TABLE application ADD COLUMN hides_health INTEGER;   -- CD keeps that of its resources elsewhere
ALTER TABLE application ADD COLUMN in_sync INTEGER;        -- Synced, or but for resources that await a prune
ALTER TABLE application ADD COLUMN spec_since TEXT;        -- when its spec began to have a history
ALTER TABLE application ADD COLUMN spec_edited_at TEXT;    -- when each field that has changed since got its value, as JSON
ALTER TABLE application ADD COLUMN era INTEGER NOT NULL DEFAULT 0;

-- Without a digest, the next observation fills those in.
UPDATE application SET spec_since = observed_at, digest = '';

-- The past values of an app's spec and images.
CREATE TABLE former_spec (
  application INTEGER NOT NULL REFERENCES application,
  field       TEXT NOT NULL,
  value       TEXT NOT NULL,
  first_seen  TEXT NOT NULL,
  last_seen   TEXT NOT NULL,
  ended_at    TEXT NOT NULL
) STRICT;

CREATE INDEX former_spec_by_application ON former_spec (application);
CREATE INDEX former_spec_by_end ON former_spec (ended_at);

-- An era is a stretch in which an app kept its project and labels. It outlasts a prune, as its deploys do.
CREATE TABLE former_team (
  application INTEGER NOT NULL REFERENCES application,
  era         INTEGER NOT NULL,
  project     TEXT,
  labels      TEXT,
  ended_at    TEXT NOT NULL,
  PRIMARY KEY (application, era)
) STRICT, WITHOUT ROWID;

ALTER TABLE deploy ADD COLUMN era INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sync ADD COLUMN era INTEGER NOT NULL DEFAULT 0;

ALTER TABLE git_commit ADD COLUMN paths TEXT; -- that it changes, as JSON

-- Whether the commit touches the app's paths. Earlier formats kept none, so that is known only for a whole repository.
ALTER TABLE shipment ADD COLUMN is_own INTEGER;
UPDATE shipment SET is_own = 1 WHERE application IN (SELECT key FROM application WHERE path IN ('.', './'));

-- The few changes that were noticed only a day or more after they may have happened.
CREATE INDEX long_changes ON change (not_after) WHERE julianday(not_after) - julianday(not_before) > 1;
