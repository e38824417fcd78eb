-- The facts that templates and conditions use.

-- +goose Up

-- A machine whose facts the loaded manifest uses, or waits for.
CREATE TABLE fact_use (
  machine  TEXT PRIMARY KEY,
  standing TEXT NOT NULL CONSTRAINT known_standing CHECK (standing IN ('missing', 'fresh', 'overdue', 'unreachable')),
  shared   INTEGER NOT NULL, -- units of other machines use them
  facts    TEXT NOT NULL     -- the values as they were last used, by name, as JSON; null for one that it lacked
) STRICT, WITHOUT ROWID;

-- The changes of facts that are behind a unit's edit, as JSON.
ALTER TABLE state ADD COLUMN changed_facts TEXT;
