-- The distributions' advisories, and which versions of packages they affect.

-- +goose Up

ALTER TABLE project ADD COLUMN advisories TEXT; -- the manifest's key, as JSON

-- How the last attempt went. There is a row while advisories are expected.
CREATE TABLE advisory_poll (
  key           INTEGER PRIMARY KEY CONSTRAINT one_poll CHECK (key = 1),
  tried_at      TEXT,
  asked         TEXT, -- the feeds and releases that it was for
  failure       TEXT,
  failing_since TEXT
) STRICT;

-- A zip, a folder or a URL that advisories were read from.
CREATE TABLE advisory_feed (
  key           INTEGER PRIMARY KEY,
  location      TEXT NOT NULL CONSTRAINT one_feed_per_location UNIQUE, -- without credentials
  etag          TEXT,
  last_modified TEXT,
  kept          TEXT, -- which releases were kept of it
  dated_at      TEXT NOT NULL -- the time that its advisories are complete up to
) STRICT;

CREATE TABLE advisory_release (
  release TEXT NOT NULL, -- such as Debian:12
  feed    INTEGER NOT NULL REFERENCES advisory_feed,
  PRIMARY KEY (release, feed)
) STRICT, WITHOUT ROWID;

CREATE TABLE advisory (
  key          INTEGER PRIMARY KEY,
  id           TEXT NOT NULL CONSTRAINT one_advisory_per_id UNIQUE,
  feed         INTEGER NOT NULL,
  cves         TEXT NOT NULL, -- as JSON
  summary      TEXT,
  severity     TEXT,
  published_at TEXT,
  modified_at  TEXT,
  withdrawn_at TEXT,
  digest       INTEGER NOT NULL
) STRICT;

-- Some versions of a package that an advisory affects. A withdrawn one has none.
CREATE TABLE advisory_range (
  release       TEXT NOT NULL,
  package       TEXT NOT NULL,
  advisory      INTEGER NOT NULL,
  position      INTEGER NOT NULL,
  introduced    TEXT, -- NULL for the first version
  fixed         TEXT,
  last_affected TEXT,
  streams       TEXT, -- the module streams that the advisory names, with spaces between them
  severity      TEXT,
  PRIMARY KEY (release, package, advisory, position)
) STRICT, WITHOUT ROWID;

-- The rest is derived from those and the facts, in the transaction that changes either.

-- One version of a package in one release, which is matched once however many machines have it.
CREATE TABLE build (
  key      INTEGER PRIMARY KEY,
  identity TEXT NOT NULL CONSTRAINT one_build_per_identity UNIQUE
) STRICT;

CREATE TABLE build_item (
  item      INTEGER NOT NULL REFERENCES fact_item ON DELETE CASCADE,
  release   TEXT NOT NULL,
  build     INTEGER NOT NULL,
  is_kernel INTEGER NOT NULL, -- it counts only through running_kernel
  PRIMARY KEY (item, release)
) STRICT, WITHOUT ROWID;
CREATE INDEX build_item_by_build ON build_item (build);

CREATE TABLE build_match (
  build         INTEGER NOT NULL,
  advisory      INTEGER NOT NULL,
  fixed_version TEXT,
  severity      TEXT,
  PRIMARY KEY (build, advisory)
) STRICT, WITHOUT ROWID;

-- The stretches in which a machine ran one release, in Unix seconds.
CREATE TABLE machine_release (
  machine INTEGER NOT NULL REFERENCES fact_machine ON DELETE CASCADE,
  release TEXT NOT NULL,
  since   INTEGER NOT NULL,
  until   INTEGER,
  PRIMARY KEY (machine, since)
) STRICT, WITHOUT ROWID;

-- The stretches in which a package was a machine's running kernel. item is NULL where none of its kernels is.
CREATE TABLE running_kernel (
  machine INTEGER NOT NULL REFERENCES fact_machine ON DELETE CASCADE,
  release TEXT NOT NULL,
  item    INTEGER REFERENCES fact_item ON DELETE CASCADE,
  since   INTEGER NOT NULL,
  until   INTEGER
) STRICT;
CREATE INDEX running_kernel_by_machine ON running_kernel (machine);
CREATE INDEX running_kernel_by_item ON running_kernel (item);
