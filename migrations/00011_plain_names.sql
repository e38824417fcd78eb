-- Included files are parsed at each load, and some tables and columns get the names that the code uses.

-- +goose Up

DROP TABLE part;

ALTER TABLE holding RENAME TO claim;
ALTER TABLE fact_look RENAME TO fact_poll;
ALTER TABLE state RENAME COLUMN doubted_by TO recheck_since_run;
ALTER TABLE notice RENAME COLUMN is_told TO is_notified;
ALTER TABLE run RENAME COLUMN patience TO max_age;
ALTER TABLE verdict RENAME COLUMN patience TO max_age;
ALTER TABLE cluster RENAME COLUMN patience TO max_age;
ALTER TABLE fact_poll RENAME COLUMN patience TO max_age;
