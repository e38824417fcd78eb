-- What an edit drops is cleaned up by claim, and a step that is still running is told from one that was cut off.

-- +goose Up

ALTER TABLE claim ADD COLUMN spec TEXT; -- the hash of the last spec that had the part; NULL for that of the record
CREATE INDEX claim_by_spec ON claim (spec) WHERE spec IS NOT NULL;

ALTER TABLE state ADD COLUMN running_until INTEGER; -- in Unix seconds: when the step that has begun will have timed out
CREATE INDEX running_steps ON state (instance) WHERE running_until IS NOT NULL;
