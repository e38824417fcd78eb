-- The journal is on by default and is the authority on its host, and the store holds no webhook's URL.

-- +goose Up

ALTER TABLE project ADD COLUMN identity TEXT;        -- stands in for a name: the same in each clone
ALTER TABLE project ADD COLUMN journal_setting TEXT; -- the manifest's key, as JSON; NULL where it is turned off
ALTER TABLE project ADD COLUMN former_journals TEXT; -- the folders that it may have had before, as JSON
ALTER TABLE project ADD COLUMN journal_manifest TEXT; -- the file that its journals serve, as JSON
ALTER TABLE project ADD COLUMN moves TEXT;           -- the manifest's moved, as a JSON object

ALTER TABLE journal_mark ADD COLUMN debt TEXT;          -- the debt that the marked entry has
ALTER TABLE journal_mark ADD COLUMN changed_at INTEGER; -- in Unix microseconds: the record moved with no entry written

-- An entry of a journal that still has something on the host, and for which the store has no unit.
CREATE TABLE stray (
  host     INTEGER NOT NULL REFERENCES host ON DELETE CASCADE,
  path     TEXT NOT NULL,
  entry    TEXT NOT NULL,
  searched TEXT, -- the commit whose history was searched for the unit in vain
  PRIMARY KEY (host, path)
) STRICT, WITHOUT ROWID;

-- Manifests are read more strictly, so the next command must load again.
DELETE FROM input;

-- Which manifest a store belongs to.
ALTER TABLE project ADD COLUMN manifest_file TEXT; -- where its path led, and its place in git, as JSON
ALTER TABLE project ADD COLUMN unenforced TEXT;    -- forjar's policies in it, which refuse an apply

-- Receivers.

-- A URL leaves the settings, where the digest that the key begins with stands for it. An update would leave old bytes
-- in the table's pages, so it is made anew, and its cursors are put back.
PRAGMA secure_delete = ON;
CREATE TABLE old_receiver AS
SELECT key, name,
       iif(webhook <> '' AND NOT (webhook GLOB '{{secrets.*' AND instr(webhook, '}}') = length(webhook) - 1)
             OR instr(command, '://'),
           json_set(json_remove(settings, '$.webhook', '$.command'), '$.withheld', substr(key, 1, 16)),
           settings) AS settings,
       failures, failure, failing_since
FROM (SELECT *, settings ->> 'webhook' AS webhook, settings ->> 'command' AS command FROM receiver);
CREATE TABLE old_notice AS SELECT * FROM notice;
CREATE TABLE old_outbox AS SELECT * FROM outbox;
DELETE FROM notice;
DELETE FROM outbox;
DROP TABLE receiver;
CREATE TABLE receiver (
  key           TEXT PRIMARY KEY, -- stays the same when its filters are edited
  name          TEXT NOT NULL,    -- fit to show
  settings      TEXT NOT NULL,    -- never with a URL
  failures      INTEGER NOT NULL DEFAULT 0, -- in a row
  failure       TEXT,
  failing_since TEXT
) STRICT, WITHOUT ROWID;
INSERT INTO receiver SELECT * FROM old_receiver;
INSERT INTO notice SELECT * FROM old_notice;
INSERT INTO outbox SELECT * FROM old_outbox;
DROP TABLE old_receiver;
DROP TABLE old_notice;
DROP TABLE old_outbox;

-- Free pages may hold the URLs of former receivers. Each is taken, and is zeroed when it is freed again.
CREATE TABLE filler AS
WITH RECURSIVE page(remaining) AS (
  SELECT freelist_count FROM pragma_freelist_count
  UNION ALL
  SELECT remaining - 1 FROM page WHERE remaining > 0
)
SELECT zeroblob((SELECT page_size FROM pragma_page_size)) AS zeros FROM page;
DROP TABLE filler;
PRAGMA secure_delete = OFF;

-- Clusters.

-- An empty saved listing is a failure to look. An open empty-listing problem goes on as that, for receivers too.
UPDATE cluster
SET failure   = coalesce(failure, 'its saved listing was empty, which is also what kubectl prints when it fails'),
    failed_at = coalesce(failed_at, emptied_at)
WHERE emptied_at IS NOT NULL AND NOT retired;
UPDATE OR REPLACE notice
SET identity = 'cluster' || substr(identity, length('empty-listing') + 1),
    problem  = json_set(problem, '$.kind', 'cluster')
WHERE identity GLOB 'empty-listing *' AND is_there;
UPDATE OR REPLACE logged_problem SET kind = 'cluster' WHERE kind = 'empty-listing';
PRAGMA writable_schema = ON; -- so that a view of these columns is no error: ours are made anew afterwards
ALTER TABLE cluster DROP COLUMN emptied_at;
ALTER TABLE cluster DROP COLUMN emptied_in;
PRAGMA writable_schema = OFF;

