-- Manual units, version: latest, reboots, and where secrets come from.

-- +goose Up

ALTER TABLE instance ADD COLUMN manual INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instance ADD COLUMN latest INTEGER NOT NULL DEFAULT 0;
CREATE INDEX manual_instances ON instance (key) WHERE manual;
CREATE INDEX around_units ON instance (key) WHERE type = 'around';

-- The boot that a reboot has begun to end, with the triggers that it was for.
ALTER TABLE state ADD COLUMN boot TEXT;

-- While an apply has the machine drained, or reboots it. The end is in Unix seconds, and is for an apply that dies.
ALTER TABLE host ADD COLUMN maintenance_since TEXT;
ALTER TABLE host ADD COLUMN maintenance_until INTEGER;
CREATE INDEX hosts_in_maintenance ON host (name) WHERE maintenance_until IS NOT NULL;

ALTER TABLE project ADD COLUMN secret_sources TEXT;

-- So that the manifest is read again, in which latest now means something.
DELETE FROM input;
