-- The whole schema. A new store's tables are made from this file. Edit a view in views/, and a table in a new migration.
-- Then write this file again with: UPDATE_GOLDEN=1 go test ./migrations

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

CREATE TABLE advisory_feed (
  key           INTEGER PRIMARY KEY,
  location      TEXT NOT NULL CONSTRAINT one_feed_per_location UNIQUE, -- without credentials
  etag          TEXT,
  last_modified TEXT,
  kept          TEXT, -- which releases were kept of it
  dated_at      TEXT NOT NULL -- the time that its advisories are complete up to
) STRICT;

CREATE TABLE advisory_poll (
  key           INTEGER PRIMARY KEY CONSTRAINT one_poll CHECK (key = 1),
  tried_at      TEXT,
  asked         TEXT, -- the feeds and releases that it was for
  failure       TEXT,
  failing_since TEXT
) STRICT;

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

CREATE TABLE advisory_release (
  release TEXT NOT NULL, -- such as Debian:12
  feed    INTEGER NOT NULL REFERENCES advisory_feed,
  PRIMARY KEY (release, feed)
) STRICT, WITHOUT ROWID;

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
  pruned_before     TEXT, unseen INTEGER NOT NULL DEFAULT 0, worked_at TEXT, last_sync TEXT, last_sync_ordinal INTEGER NOT NULL DEFAULT 0, condition_type TEXT, condition_message TEXT, mixed INTEGER, deleting INTEGER, sync_requested INTEGER, status_lags INTEGER, health_message TEXT, destination_server TEXT, destination_namespace TEXT, live_settings TEXT, settled_revision TEXT, pruned_deploys INTEGER NOT NULL DEFAULT 0, pruned_failures INTEGER NOT NULL DEFAULT 0, outages_pruned_before TEXT, arrived_at TEXT, prune INTEGER, owner TEXT, own_paths TEXT, unwell_resources TEXT, hides_health INTEGER, in_sync INTEGER, spec_since TEXT, spec_edited_at TEXT, era INTEGER NOT NULL DEFAULT 0,    -- deploys and syncs before this are not stored again
  CONSTRAINT one_application_per_name UNIQUE (name, namespace, cluster, api_group)
) STRICT;

CREATE TABLE application_source (
  application     INTEGER NOT NULL REFERENCES application,
  position        INTEGER NOT NULL,
  repo_url        TEXT,
  path            TEXT,
  chart           TEXT,
  target_revision TEXT,
  live_revision   TEXT, reads TEXT,
  PRIMARY KEY (application, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE application_span (
  application INTEGER NOT NULL REFERENCES application,
  field       TEXT NOT NULL CONSTRAINT known_field CHECK (field IN ('sync', 'health', 'live_revision')),
  value       TEXT,
  first_seen  TEXT NOT NULL,
  last_seen   TEXT,
  ended_at    TEXT, began_at TEXT,
  CONSTRAINT closed_has_end CHECK ((last_seen IS NULL) = (ended_at IS NULL))
) STRICT;

CREATE INDEX application_span_by_field ON application_span (application, field, ended_at);

CREATE INDEX application_span_by_end ON application_span (ended_at);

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

CREATE TABLE change (
  key        INTEGER PRIMARY KEY AUTOINCREMENT,
  not_before TEXT,
  not_after  TEXT NOT NULL,
  seen_at    TEXT NOT NULL,
  kind       TEXT NOT NULL,
  subject    TEXT NOT NULL,
  old        TEXT,
  new        TEXT,
  detail     TEXT,
  actor      TEXT,
  run        INTEGER,
  machine    TEXT,
  cluster    TEXT
) STRICT;

CREATE INDEX change_by_time ON change (not_after);

CREATE INDEX change_by_machine ON change (machine, not_after)
WHERE machine IS NOT NULL AND kind NOT IN ('manifest', 'adoption');

CREATE INDEX long_changes ON change (not_after) WHERE julianday(not_after) - julianday(not_before) > 1;

CREATE TABLE "claim" (
  instance INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  part     TEXT NOT NULL, -- such as 'path ~/.profile' or 'service ssh (enabled)'; a task's work is 'run'
  place    TEXT NOT NULL, -- where that really is, such as the whole path; empty if the part says it all
  -- made    it wasn't there, and our step put it there
  -- found   it was there before us
  -- unsure  there is no telling
  -- absent  it wasn't there, and our step didn't put it there either
  -- begun   a step has begun, and hasn't told what it saw
  standing TEXT NOT NULL CONSTRAINT known_standing CHECK (standing IN ('made', 'found', 'unsure', 'absent', 'begun')),
  stamp    TEXT, spec TEXT,          -- tells the bytes that we last wrote there from anyone else's
  PRIMARY KEY (instance, part, place)
) STRICT, WITHOUT ROWID;

CREATE INDEX claim_by_spec ON claim (spec) WHERE spec IS NOT NULL;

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
, failure TEXT, failed_at TEXT, seen_at TEXT, max_age INTEGER, stale_after INTEGER) STRICT;

CREATE TABLE commit_parent (
  revision TEXT NOT NULL REFERENCES git_commit ON DELETE CASCADE,
  parent   TEXT NOT NULL,
  PRIMARY KEY (revision, parent)
) STRICT, WITHOUT ROWID;

CREATE INDEX commit_by_parent ON commit_parent (parent);

CREATE TABLE content (
  digest TEXT PRIMARY KEY,
  text   TEXT NOT NULL
) STRICT;

CREATE TABLE coverage_mark (
  kind       TEXT PRIMARY KEY,
  gaps       TEXT NOT NULL,    -- the open ones, as JSON
  made_at    INTEGER NOT NULL, -- in Unix seconds
  expires_at INTEGER           -- when the first subject would go quiet
) STRICT, WITHOUT ROWID;

CREATE TABLE coverage_span (
  kind     TEXT NOT NULL,
  subject  TEXT NOT NULL,
  machine  TEXT,
  cluster  TEXT,
  since    TEXT, -- NULL for what has never been seen
  until    TEXT,
  seen     INTEGER NOT NULL,
  reason   TEXT,
  detail   TEXT,
  missed   TEXT, -- the rows and columns that a partial look at facts could not see, as JSON
  expected INTEGER NOT NULL DEFAULT 1, -- being out of sight is a problem
  -- These are only for an open stretch in sight.
  last_seen  TEXT,
  max_age    INTEGER,
  expires_at INTEGER, -- in Unix seconds: when some of it would go quiet
  CONSTRAINT gap_has_reason CHECK (seen = (reason IS NULL))
) STRICT;

CREATE INDEX coverage_by_end ON coverage_span (kind, until, seen);

CREATE INDEX coverage_by_subject ON coverage_span (kind, subject, since);

CREATE TABLE dependency (
  unit       INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  needs      INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  triggers   INTEGER NOT NULL,
  opens      INTEGER, -- the parent of needs, unless unit is beneath it
  opens_back INTEGER, -- the parent of unit, unless needs is beneath it
  PRIMARY KEY (unit, needs)
) STRICT, WITHOUT ROWID;

CREATE INDEX dependency_by_needs ON dependency (needs, triggers);

CREATE TABLE deploy (
  application  INTEGER NOT NULL REFERENCES application,
  deployed_at  TEXT NOT NULL,
  history_id   INTEGER NOT NULL, -- -1 for a sync that has no history entry
  revision     TEXT,
  started_at   TEXT,
  automated    INTEGER NOT NULL,
  initiated_by TEXT, partial INTEGER NOT NULL DEFAULT 0, settings TEXT, images TEXT, rollback INTEGER, settings_changed INTEGER, witnessed INTEGER NOT NULL DEFAULT 0, traced INTEGER NOT NULL DEFAULT 0, degraded INTEGER NOT NULL DEFAULT 0, era INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (application, deployed_at, history_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX deploy_by_time ON deploy (deployed_at);

CREATE TABLE deploy_gap (
  application INTEGER NOT NULL REFERENCES application,
  not_before  TEXT NOT NULL,
  not_after   TEXT NOT NULL,
  first_id    INTEGER NOT NULL,
  last_id     INTEGER NOT NULL,
  missed      INTEGER NOT NULL
) STRICT;

CREATE INDEX deploy_gap_by_application ON deploy_gap (application);

CREATE TABLE fact (
  item       INTEGER NOT NULL,
  machine    INTEGER NOT NULL,
  first_seen INTEGER NOT NULL,
  last_seen  INTEGER, -- NULL while that is the seen_at of its look
  moving     TEXT,    -- the columns that move by themselves, as JSON
  PRIMARY KEY (item, machine)
) STRICT, WITHOUT ROWID;

CREATE INDEX fact_by_machine ON fact (machine);

CREATE TABLE fact_item (
  item     INTEGER PRIMARY KEY,
  kind     TEXT NOT NULL,
  name     TEXT NOT NULL, -- the first column of its view
  columns  TEXT NOT NULL, -- the others, as JSON
  key      TEXT NOT NULL,
  value    TEXT NOT NULL,
  fleeting INTEGER NOT NULL, -- it comes and goes by itself, and has no history
  CONSTRAINT one_item_per_row UNIQUE (kind, name, columns, key, fleeting)
) STRICT;

CREATE TABLE fact_machine (
  key        INTEGER PRIMARY KEY,
  name       TEXT NOT NULL CONSTRAINT one_machine_per_name UNIQUE,
  retired_at INTEGER
) STRICT;

CREATE TABLE "fact_poll" (
  machine    INTEGER NOT NULL REFERENCES fact_machine,
  kind       TEXT NOT NULL,
  outcome    TEXT CONSTRAINT known_outcome CHECK (outcome IN ('ok', 'partial', 'unknown')),
  detail     TEXT,
  since      TEXT,    -- when that outcome began
  tried_at   TEXT,
  seen_at    TEXT,    -- the last look that saw anything
  whole_at   TEXT,    -- the last that saw it all
  first_at   TEXT,    -- the first that saw anything
  gaps       TEXT,    -- the rows and columns that the last one could not see, as JSON
  never_seen TEXT,    -- the gaps that every look so far has had, as JSON
  asked      TEXT,    -- the globs or the custom facts of the last look, as JSON
  digest     TEXT,
  max_age   INTEGER,
  declared   INTEGER NOT NULL DEFAULT 0, -- the manifest asks for it
  expected   INTEGER NOT NULL DEFAULT 1, -- it can be a problem
  PRIMARY KEY (machine, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE fact_span (
  item       INTEGER NOT NULL,
  machine    INTEGER NOT NULL,
  first_seen INTEGER NOT NULL,
  last_seen  INTEGER NOT NULL,
  ended_at   INTEGER NOT NULL
) STRICT;

CREATE INDEX fact_span_by_machine ON fact_span (machine, ended_at);

CREATE TABLE fact_use (
  machine  TEXT PRIMARY KEY,
  standing TEXT NOT NULL CONSTRAINT known_standing CHECK (standing IN ('missing', 'fresh', 'overdue', 'unreachable')),
  shared   INTEGER NOT NULL, -- units of other machines use them
  facts    TEXT NOT NULL     -- the values as they were last used, by name, as JSON; null for one that it lacked
) STRICT, WITHOUT ROWID;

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

CREATE TABLE former_team (
  application INTEGER NOT NULL REFERENCES application,
  era         INTEGER NOT NULL,
  project     TEXT,
  labels      TEXT,
  ended_at    TEXT NOT NULL,
  PRIMARY KEY (application, era)
) STRICT, WITHOUT ROWID;

CREATE TABLE git_commit (
  revision     TEXT PRIMARY KEY,
  repo_url     TEXT NOT NULL, -- the first in which it was found
  committed_at TEXT NOT NULL,
  authored_at  TEXT NOT NULL,
  author       TEXT,
  subject      TEXT
, paths TEXT) STRICT, WITHOUT ROWID;

CREATE TABLE healthy_revision (
  application INTEGER NOT NULL REFERENCES application,
  revision    TEXT NOT NULL,
  PRIMARY KEY (application, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE held (
  subject_type TEXT NOT NULL
    CONSTRAINT known_type CHECK (subject_type IN ('machine', 'unit', 'cluster', 'application')),
  subject      TEXT NOT NULL,
  hold         INTEGER NOT NULL REFERENCES hold ON DELETE CASCADE,
  PRIMARY KEY (subject_type, subject, hold)
) STRICT, WITHOUT ROWID;

CREATE INDEX held_by_hold ON held (hold);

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
  last_attempt TEXT, down_since TEXT, undeclared INTEGER NOT NULL DEFAULT 0, journal_due INTEGER NOT NULL DEFAULT 0, maintenance_since TEXT, maintenance_until INTEGER,
  CONSTRAINT one_host_per_address UNIQUE (name, address)
) STRICT;

CREATE INDEX hosts_in_maintenance ON host (name) WHERE maintenance_until IS NOT NULL;

CREATE TABLE hydration (
  application INTEGER NOT NULL REFERENCES application,
  hydrated    TEXT NOT NULL,
  dry         TEXT NOT NULL,
  PRIMARY KEY (application, hydrated, dry)
) STRICT, WITHOUT ROWID;

CREATE TABLE input (
  path  TEXT PRIMARY KEY,
  stamp TEXT NOT NULL,
  hash  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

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
  description     TEXT, settle_ms INTEGER, keep_diffs INTEGER NOT NULL DEFAULT 0, digest INTEGER, manual INTEGER NOT NULL DEFAULT 0, latest INTEGER NOT NULL DEFAULT 0,
  CONSTRAINT one_instance_per_id UNIQUE (id, is_unit)
) STRICT;

CREATE INDEX instance_by_parent ON instance (parent);

CREATE INDEX instance_by_machine ON instance (machine, id);

CREATE INDEX instance_by_host ON instance (host);

CREATE INDEX instance_by_family ON instance (family) WHERE family IS NOT NULL;

CREATE INDEX application_units ON instance (key) WHERE type = 'application';

CREATE INDEX query_units ON instance (key) WHERE type = 'query';

CREATE INDEX leftovers ON instance (key) WHERE leftover;

CREATE INDEX manual_instances ON instance (key) WHERE manual;

CREATE INDEX around_units ON instance (key) WHERE type = 'around';

CREATE TABLE journal_mark (
  machine TEXT NOT NULL,
  address TEXT NOT NULL,
  path    TEXT NOT NULL,
  serial  INTEGER NOT NULL, debt TEXT, changed_at INTEGER,
  PRIMARY KEY (machine, address, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE logged_problem (
  kind    TEXT NOT NULL,
  subject TEXT NOT NULL,
  machine TEXT,
  cluster TEXT,
  PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

CREATE TABLE machine_release (
  machine INTEGER NOT NULL REFERENCES fact_machine ON DELETE CASCADE,
  release TEXT NOT NULL,
  since   INTEGER NOT NULL,
  until   INTEGER,
  PRIMARY KEY (machine, since)
) STRICT, WITHOUT ROWID;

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

CREATE TABLE offender (
  instance INTEGER NOT NULL REFERENCES instance ON DELETE CASCADE,
  identity TEXT NOT NULL,
  words    TEXT NOT NULL,
  PRIMARY KEY (instance, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE outbox (
  key      INTEGER PRIMARY KEY AUTOINCREMENT,
  receiver TEXT NOT NULL REFERENCES receiver ON DELETE CASCADE,
  subject  TEXT NOT NULL,
  news     TEXT NOT NULL,
  refusals INTEGER NOT NULL DEFAULT 0 -- of a message that had no other subject
) STRICT;

CREATE INDEX outbox_by_subject ON outbox (receiver, subject);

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

CREATE TABLE project (
  key       INTEGER PRIMARY KEY CONSTRAINT one_project CHECK (key = 1),
  store_id  TEXT NOT NULL, -- names this store's steps on hosts
  name      TEXT,
  manifest  TEXT,          -- the path last loaded
  loaded_at TEXT,
  next_key  INTEGER NOT NULL DEFAULT 1 -- an instance's key is never used again
, manifest_fault TEXT, manifest_fault_since TEXT, manifest_broken INTEGER NOT NULL DEFAULT 0, settings_key TEXT, facts TEXT, pruned_before TEXT, journal TEXT, identity TEXT, journal_setting TEXT, former_journals TEXT, journal_manifest TEXT, moves TEXT, manifest_file TEXT, unenforced TEXT, problems_since TEXT, heartbeat TEXT, secret_sources TEXT, advisories TEXT) STRICT;

CREATE TABLE pruned_cluster_gap (
  subject TEXT NOT NULL, -- a cluster, or an app as cluster/namespace/name
  since   TEXT NOT NULL,
  until   TEXT NOT NULL,
  PRIMARY KEY (subject, since)
) STRICT, WITHOUT ROWID;

CREATE TABLE receiver (
  key           TEXT PRIMARY KEY, -- stays the same when its filters are edited
  name          TEXT NOT NULL,    -- fit to show
  settings      TEXT NOT NULL,    -- never with a URL
  failures      INTEGER NOT NULL DEFAULT 0, -- in a row
  failure       TEXT,
  failing_since TEXT
, retry_at TEXT) STRICT, WITHOUT ROWID;

CREATE TABLE run (
  key         INTEGER PRIMARY KEY AUTOINCREMENT,
  kind        TEXT NOT NULL,
  subject     TEXT NOT NULL,
  actor       TEXT NOT NULL,
  started_at  TEXT NOT NULL,
  finished_at TEXT,
  outcome     TEXT CONSTRAINT known_outcome CHECK (outcome IN ('ok', 'absent', 'unknown', 'failed')),
  detail      TEXT
, max_age INTEGER, in_passing INTEGER NOT NULL DEFAULT 0, partial INTEGER NOT NULL DEFAULT 0, git_commit TEXT, git_dirty INTEGER, reason TEXT) STRICT;

CREATE INDEX run_by_subject ON run (kind, subject);

CREATE INDEX unfinished_runs ON run (key) WHERE outcome IS NULL;

CREATE TABLE running_kernel (
  machine INTEGER NOT NULL REFERENCES fact_machine ON DELETE CASCADE,
  release TEXT NOT NULL,
  item    INTEGER REFERENCES fact_item ON DELETE CASCADE,
  since   INTEGER NOT NULL,
  until   INTEGER
) STRICT;

CREATE INDEX running_kernel_by_machine ON running_kernel (machine);

CREATE INDEX running_kernel_by_item ON running_kernel (item);

CREATE TABLE shipment (
  application INTEGER NOT NULL REFERENCES application,
  deployed_at TEXT NOT NULL,
  revision    TEXT NOT NULL, is_own INTEGER,
  PRIMARY KEY (application, deployed_at, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE source (
  digest TEXT PRIMARY KEY,
  bytes  BLOB NOT NULL
) STRICT;

CREATE TABLE spec (
  hash      TEXT PRIMARY KEY,
  type      TEXT NOT NULL,
  body      TEXT NOT NULL,
  claims    TEXT NOT NULL,
  removable INTEGER NOT NULL
, content TEXT) STRICT;

CREATE INDEX spec_by_application ON spec (body ->> '$.fields.name') WHERE type = 'application';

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
  owes              INTEGER NOT NULL DEFAULT 0, -- runs of its triggers since its own
  rollout           TEXT,                       -- an application's condition
  origin            TEXT CONSTRAINT known_origin CHECK (origin IN ('observed', 'applied', 'recorded')),
  applied_at        TEXT,
  wanted_spec       TEXT NOT NULL,
  wanted_triggers   TEXT,
  recorded_spec     TEXT,
  recorded_triggers TEXT, failure TEXT, failed_at TEXT, owed_at TEXT, recheck_since_run INTEGER, debt TEXT, running_until INTEGER, changed_facts TEXT, boot TEXT,
  CONSTRAINT record_has_spec CHECK ((origin IS NULL) = (recorded_spec IS NULL)),
  CONSTRAINT observed_is_not_applied CHECK (origin <> 'observed' OR applied_at IS NULL)
) STRICT;

CREATE INDEX failures ON state (instance) WHERE failure IS NOT NULL;

CREATE INDEX doubts ON state (instance) WHERE recheck_since_run IS NOT NULL;

CREATE INDEX rollouts ON state (wanted_spec) WHERE rollout IS NOT NULL;

CREATE INDEX running_steps ON state (instance) WHERE running_until IS NOT NULL;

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

CREATE TABLE stray (
  host     INTEGER NOT NULL REFERENCES host ON DELETE CASCADE,
  path     TEXT NOT NULL,
  entry    TEXT NOT NULL,
  searched TEXT, -- the commit whose history was searched for the unit in vain
  PRIMARY KEY (host, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE sync (
  application     INTEGER NOT NULL REFERENCES application,
  started_at      TEXT NOT NULL,
  finished_at     TEXT,
  phase           TEXT,
  message         TEXT,
  revision        TEXT,
  dry_run         INTEGER NOT NULL,
  partial         INTEGER NOT NULL,
  retries         INTEGER NOT NULL,
  automated       INTEGER NOT NULL,
  initiated_by    TEXT,
  ordinal         INTEGER NOT NULL DEFAULT 0, -- among those of its second
  cause           TEXT,
  failed_resource TEXT,                       -- whose message the cause is
  cancelled       INTEGER NOT NULL DEFAULT 0,
  brings_news     INTEGER NOT NULL DEFAULT 0, era INTEGER NOT NULL DEFAULT 0, -- another revision was known to be live when we first saw it
  PRIMARY KEY (application, started_at, ordinal)
) STRICT, WITHOUT ROWID;

CREATE INDEX sync_by_time ON sync (started_at);

CREATE TABLE unreadable_item (
  cluster   TEXT NOT NULL REFERENCES cluster ON DELETE CASCADE,
  api_group TEXT NOT NULL,
  namespace TEXT NOT NULL,
  name      TEXT NOT NULL,
  detail    TEXT NOT NULL,
  since     TEXT NOT NULL,
  PRIMARY KEY (cluster, name, namespace, api_group)
) STRICT, WITHOUT ROWID;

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
, max_age INTEGER, first_detail TEXT, unknown_since TEXT, churn INTEGER NOT NULL DEFAULT 0, diff TEXT) STRICT;

CREATE INDEX unseen_units ON verdict (instance) WHERE verdict = 'unknown' OR void = 'address';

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
, diff TEXT) STRICT;

CREATE INDEX verdict_span_by_id ON verdict_span (id);

CREATE INDEX verdict_span_by_end ON verdict_span (ended_at);

CREATE TABLE watch_cursor (
  cluster          TEXT NOT NULL REFERENCES cluster ON DELETE CASCADE,
  api_group        TEXT NOT NULL,
  namespace        TEXT NOT NULL, -- empty for all
  server           TEXT NOT NULL,
  resource_version TEXT NOT NULL,
  writes           INTEGER NOT NULL, -- the cluster's, at the time
  PRIMARY KEY (cluster, api_group, namespace)
) STRICT, WITHOUT ROWID;

CREATE VIEW advisories AS
SELECT id, cves, summary, severity, published_at, withdrawn_at FROM advisory;

CREATE VIEW application_history AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen,
       coalesce(s.last_seen, a.observed_at) AS last_seen, s.ended_at, coalesce(s.began_at, s.first_seen) AS began_at
FROM application_span s
JOIN application a ON a.key = s.application
UNION ALL
SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen, s.last_seen, s.ended_at, s.first_seen
FROM former_spec s
JOIN application a ON a.key = s.application
UNION ALL -- The app's own row is the last span of each of those.
SELECT cluster, api_group, namespace, name, field, value, first_seen, observed_at, gone_at, first_seen
FROM (
  SELECT a.cluster, a.api_group, a.namespace, a.name, a.observed_at, a.gone_at, f.column1 AS field,
         coalesce(a.spec_edited_at ->> f.column1, a.spec_since) AS first_seen,
         CAST(CASE f.column1
           WHEN 'automated' THEN automated WHEN 'self_heal' THEN self_heal WHEN 'prune' THEN prune
           WHEN 'target_revision' THEN target_revision WHEN 'repo_url' THEN repo_url WHEN 'path' THEN path
           WHEN 'destination_server' THEN destination_server WHEN 'destination_namespace' THEN destination_namespace
           WHEN 'project' THEN project WHEN 'labels' THEN labels WHEN 'images' THEN images
         END AS TEXT) AS value
  FROM application a
  CROSS JOIN (VALUES ('automated'), ('self_heal'), ('prune'), ('target_revision'), ('repo_url'), ('path'),
                     ('destination_server'), ('destination_namespace'), ('project'), ('labels'), ('images')) f)
WHERE value IS NOT NULL;

CREATE VIEW application_resources AS
SELECT a.cluster, a.api_group, a.namespace, a.name, r.value ->> 'kind' AS kind,
       r.value ->> 'namespace' AS resource_namespace, r.value ->> 'name' AS resource, r.value ->> 'sync' AS sync,
       r.value ->> 'health' AS health, coalesce(r.value ->> 'requires_pruning', 0) AS requires_pruning
FROM application a
CROSS JOIN json_each(a.unwell_resources) r
WHERE a.gone_at IS NULL;

CREATE VIEW application_sources AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.position, s.repo_url, s.path, s.chart, s.target_revision, s.live_revision
FROM application_source s
JOIN application a ON a.key = s.application;

CREATE VIEW applications AS
SELECT cluster, api_group, namespace, name, uid, project, repo_url, path, target_revision, head_revision,
       compared_revision, applied_revision, live_revision, behind, iif(behind, behind_since, NULL) AS behind_since,
       sync, health, automated, self_heal, resources, labels, images,
       (SELECT coalesce(sum(missed), 0) FROM deploy_gap WHERE application = a.key) AS missed_deploys,
       reconciled_at, observed_at, gone_at, message,
       (SELECT phase FROM sync s
        WHERE s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
       ) AS operation_phase,
       condition_type, mixed, deleting, health_message, destination_server, destination_namespace, prune, owner
FROM application a;

CREATE VIEW applies AS
SELECT run, id, action, outcome, started_at, finished_at, output, machine, duration_ms, detail FROM step;

CREATE VIEW authorized_keys AS
SELECT machine, name AS user, columns ->> 'type' AS type, columns ->> 'fingerprint' AS fingerprint,
       columns ->> 'comment' AS comment, first_seen, last_seen, columns ->> 'options' AS options
FROM internal_facts WHERE kind = 'authorized_keys';

CREATE VIEW certificates AS
SELECT machine, name AS path, columns ->> 'subject' AS subject, columns ->> 'names' AS names,
       columns ->> 'issuer' AS issuer, columns ->> 'not_after' AS not_after, columns ->> 'fingerprint' AS fingerprint,
       first_seen, last_seen
FROM internal_facts WHERE kind = 'certificates';

CREATE VIEW changes AS
SELECT not_before, seen_at, kind, subject, old, new, actor, run, detail, not_after, machine, cluster FROM change;

CREATE VIEW check_history AS
SELECT id, machine, verdict, detail, first_seen, last_seen, observations, previous, ended_at, diff
FROM verdict_span
UNION ALL
SELECT i.id, i.machine, v.verdict, coalesce(v.first_detail, v.detail), v.first_seen, v.last_seen, v.observations,
       v.previous, NULL, v.diff
FROM verdict v
JOIN instance i ON i.key = v.instance;

CREATE VIEW clusters AS
SELECT name, server, outcome, detail, last_attempt, last_contact, retired FROM cluster;

CREATE VIEW commits AS
SELECT repo_url, revision, committed_at, authored_at, author, subject FROM git_commit;

CREATE VIEW coverage AS
SELECT kind, subject, machine, cluster, since, until, seen, reason, detail
FROM coverage_span
WHERE until IS NOT NULL
UNION ALL
SELECT kind, subject, machine, cluster, since, until, seen, reason, detail
FROM internal_recent_coverage
WHERE seen OR expected OR until IS NOT NULL;

CREATE VIEW deploy_gaps AS
SELECT a.cluster, a.api_group, a.namespace, a.name, g.not_before, g.not_after, g.missed
FROM deploy_gap g
JOIN application a ON a.key = g.application
WHERE g.missed > 0;

CREATE VIEW deploys AS
SELECT a.cluster, a.api_group, a.namespace, a.name, nullif(d.history_id, -1) AS history_id, d.revision,
       d.started_at, d.deployed_at, d.automated, d.initiated_by, d.partial, d.rollback, d.images, d.settings_changed,
       iif(t.era IS NULL, a.project, t.project) AS project, iif(t.era IS NULL, a.labels, t.labels) AS labels
FROM deploy d
JOIN application a ON a.key = d.application
LEFT JOIN former_team t ON t.application = d.application AND t.era = d.era;

CREATE VIEW edges AS
-- An instance with a negative key is a junction. It stands for the units that it needs, which are never junctions.
-- Its edges on both sides have the same triggers. Two units may be joined in several ways, and then triggers wins.
SELECT u.id, n.id AS needs,
       iif(d.triggers OR EXISTS (
         SELECT 1 FROM dependency other CROSS JOIN dependency member
         WHERE other.unit = d.unit AND other.needs < 0 AND other.triggers
           AND member.unit = other.needs AND member.needs = d.needs), 'triggers', 'depends_on') AS kind
FROM dependency d
JOIN instance u ON u.key = d.unit
JOIN instance n ON n.key = d.needs
WHERE u.is_unit AND n.is_unit
UNION ALL
SELECT u.id, n.id, iif(d.triggers, 'triggers', 'depends_on')
FROM dependency d
JOIN dependency m ON m.unit = d.needs
JOIN instance u ON u.key = d.unit
JOIN instance n ON n.key = m.needs
WHERE d.needs < 0 AND m.unit < 0
  AND NOT EXISTS (SELECT 1 FROM dependency direct WHERE direct.unit = d.unit AND direct.needs = m.needs)
  AND NOT EXISTS (
    SELECT 1 FROM dependency other CROSS JOIN dependency member
    WHERE other.unit = d.unit AND other.needs < 0 AND (other.triggers, other.needs) > (d.triggers, d.needs)
      AND member.unit = other.needs AND member.needs = m.needs);

CREATE VIEW fact_coverage AS
SELECT m.name AS machine, l.kind, coalesce(l.outcome, 'unknown') AS outcome,
       iif(l.outcome IS NULL, 'not gathered yet', l.detail) AS detail,
       l.since AS first_seen, l.tried_at AS last_seen, l.whole_at AS last_ok
FROM fact_poll l
JOIN fact_machine m ON m.key = l.machine
WHERE m.retired_at IS NULL AND (l.expected OR l.seen_at IS NOT NULL);

CREATE VIEW fact_history AS
SELECT machine, kind, key, value, first_seen, last_seen, ended_at FROM internal_closed_fact_spans
UNION ALL
SELECT machine, kind, key, value, first_seen, last_seen, strftime('%Y-%m-%dT%H:%M:%SZ', retired_at, 'unixepoch')
FROM internal_fact_spans WHERE NOT fleeting;

CREATE VIEW facts AS
SELECT machine, name, columns ->> 'value' AS value, first_seen, last_seen
FROM internal_facts WHERE kind = 'facts';

CREATE VIEW filesystems AS
SELECT machine, name AS path, columns ->> 'source' AS source, columns ->> 'type' AS type,
       coalesce(columns ->> 'size_bytes', moving ->> 'size_bytes') AS size_bytes,
       moving ->> 'used_percent' AS used_percent, first_seen, last_seen
FROM internal_facts WHERE kind = 'filesystems';

CREATE VIEW holds AS
SELECT subject, reason, actor, since, until,
       coalesce(ended_at, iif(unixepoch(until) <= now, until, NULL)) AS ended_at
FROM hold, internal_clock;

CREATE VIEW internal_application_eras AS
-- Each app, once for each stretch in which it kept its project and labels.
SELECT a.key, a.cluster, a.namespace, a.name, a.owner, a.created_at, a.gone_at,
       a.pruned_before, a.pruned_deploys, a.pruned_failures, a.outages_pruned_before, e.era, e.project, e.labels,
       coalesce((SELECT ended_at FROM former_team WHERE application = a.key AND era = e.era - 1), '') AS era_began,
       e.ended_at AS era_ended
FROM (
  SELECT application, era, project, labels, ended_at FROM former_team
  UNION ALL
  SELECT key, era, project, labels, '9999' FROM application) e
CROSS JOIN application a ON a.key = e.application;

CREATE VIEW internal_application_units AS
-- The units that are applications, each with the app that it stands for, if that is there.
SELECT i.key, a.key AS application, coalesce(a.cluster, p.body ->> '$.fields.cluster') AS cluster,
       a.cluster || '/' || a.namespace || '/' || a.name AS app,
       a.health IS NOT 'Healthy' OR a.sync IS NOT 'Synced' OR a.behind
         OR (SELECT sync_has_failed OR coalesce(status_obstacle, sync_obstacle) = 'unfinished'
             FROM internal_rollouts WHERE key = a.key) IS 1 AS app_has_problem
FROM instance i
CROSS JOIN state s ON s.instance = i.key
CROSS JOIN spec p ON p.hash = s.wanted_spec
LEFT JOIN application a ON a.key = (
  SELECT key FROM application
  WHERE name = p.body ->> '$.fields.name' AND gone_at IS NULL
    AND namespace = coalesce(p.body ->> '$.fields.namespace', namespace)
    AND cluster = coalesce(p.body ->> '$.fields.cluster', cluster))
WHERE i.type = 'application';

CREATE VIEW internal_clock AS
SELECT unixepoch() AS now;

CREATE VIEW internal_closed_fact_spans AS
SELECT m.name AS machine, i.kind, i.name, i.columns, i.key, i.value,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.first_seen, 'unixepoch') AS first_seen,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.last_seen, 'unixepoch') AS last_seen,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.ended_at, 'unixepoch') AS ended_at
FROM fact_span s
JOIN fact_item i ON i.item = s.item
JOIN fact_machine m ON m.key = s.machine;

CREATE VIEW internal_controllers AS
-- When each cluster's controller was last known to be at work, and for how many seconds it may rest.
SELECT c.name AS cluster, c.last_contact,
       coalesce(c.stale_after, (c.config ->> 'stale_after') / 1e9, 3600) AS stale_after,
       (SELECT coalesce(max(worked_at), min(created_at)) FROM application
        WHERE cluster = c.name AND gone_at IS NULL) AS worked_at
FROM cluster c
WHERE NOT c.retired;

CREATE VIEW internal_fact_sight AS
-- Every kind of fact on every machine, and how that stands.
SELECT m.name AS machine, l.kind, l.outcome, l.detail, l.since, l.seen_at, l.tried_at, l.gaps, l.expected,
       coalesce(l.max_age, f.default_max_age) AS max_age,
       l.declared OR l.max_age IS NOT NULL AS is_regular,
       f.now - unixepoch(l.tried_at) NOT BETWEEN f.min_age AND coalesce(l.max_age, f.default_max_age) AS overdue
FROM internal_freshness f
CROSS JOIN fact_machine m
CROSS JOIN fact_poll l ON l.machine = m.key
WHERE m.retired_at IS NULL AND (l.expected OR l.seen_at IS NOT NULL);

CREATE VIEW internal_fact_spans AS
SELECT m.name AS machine, i.kind, i.name, i.columns, i.key, i.value, i.fleeting, f.moving,
       strftime('%Y-%m-%dT%H:%M:%SZ', f.first_seen, 'unixepoch') AS first_seen,
       coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', f.last_seen, 'unixepoch'),
                (SELECT seen_at FROM fact_poll WHERE machine = f.machine AND kind = i.kind)) AS last_seen,
       m.retired_at
FROM fact_item i
JOIN fact f ON f.item = i.item
JOIN fact_machine m ON m.key = f.machine;

CREATE VIEW internal_facts AS
-- Each kind's view reads only this one, so that a reader of the past has one view to replace.
SELECT machine, kind, name, columns, moving, first_seen, last_seen FROM internal_fact_spans WHERE retired_at IS NULL;

CREATE VIEW internal_freshness AS
-- An observation is fresh while its age lies between these, in seconds. One from the future shows only that a clock is wrong.
SELECT now, -120 AS min_age, 86400 AS default_max_age FROM internal_clock;

CREATE VIEW internal_graced_applications AS
-- Whether each watched app's health, its sync status and its being behind are still within its cluster's grace.
SELECT a.key, w.subject, w.cluster_failure, w.grace, w.as_of,
       coalesce(h.began_at, h.first_seen, a.arrived_at) AS health_since, s.first_seen AS sync_since,
       -- CD's own times can show that it began before we first saw it.
       (max(as_of - unixepoch(coalesce(h.first_seen, a.arrived_at)),
            coalesce(unixepoch(a.reconciled_at) - unixepoch(h.began_at), 0)) < grace) IS 1 AS health_in_grace,
       (as_of - unixepoch(coalesce(s.first_seen, a.arrived_at)) < grace) IS 1 AS sync_in_grace,
       (as_of - unixepoch(a.behind_since) < grace) IS 1 AS behind_in_grace
FROM internal_watched_applications w
CROSS JOIN application a ON a.key = w.key
LEFT JOIN application_span h INDEXED BY application_span_by_field
  ON h.application = a.key AND h.field = 'health' AND h.ended_at IS NULL
LEFT JOIN application_span s INDEXED BY application_span_by_field
  ON s.application = a.key AND s.field = 'sync' AND s.ended_at IS NULL;

CREATE VIEW internal_held AS
-- What those hold.
SELECT t.subject_type, t.subject, t.hold, h.until
FROM held t
JOIN internal_holds h ON h.key = t.hold;

CREATE VIEW internal_held_units AS
-- The units that are held, each with every hold that does so.
SELECT i.key, t.hold, t.until
FROM internal_held t
JOIN instance i ON i.id = t.subject AND i.is_unit
WHERE t.subject_type = 'unit'
UNION ALL
SELECT i.key, t.hold, t.until
FROM internal_held t
JOIN instance i ON i.machine = t.subject AND i.is_unit
WHERE t.subject_type = 'machine';

CREATE VIEW internal_holds AS
-- The holds that are in force.
SELECT key, subject, reason, actor, since, until
FROM hold
WHERE ended_at IS NULL AND unixepoch(until) > (SELECT now FROM internal_clock);

CREATE VIEW internal_installations AS
-- Each stretch in which a machine had a build, in Unix seconds. One that has lasted until the machine was retired has
-- no end here. A span within one second counts too.
SELECT f.machine, b.build, b.item, max(f.first_seen, r.since) AS since, r.until
FROM build_item b
JOIN fact f ON f.item = b.item
JOIN machine_release r ON r.machine = f.machine AND r.release = b.release
WHERE NOT b.is_kernel AND (r.until IS NULL OR f.first_seen < r.until)
UNION ALL
SELECT s.machine, b.build, b.item, max(s.first_seen, r.since), min(s.ended_at, coalesce(r.until, s.ended_at))
FROM fact_span s
JOIN build_item b ON b.item = s.item
JOIN machine_release r ON r.machine = s.machine AND r.release = b.release
WHERE NOT b.is_kernel AND (r.until IS NULL OR s.first_seen < r.until) AND (s.ended_at > r.since OR s.first_seen >= r.since)
UNION ALL
SELECT k.machine, b.build, b.item, k.since, k.until
FROM running_kernel k
JOIN build_item b ON b.item = k.item AND b.release = k.release;

CREATE VIEW internal_judged_facts AS
-- Each kind of fact on each machine, with the reason why it is out of sight, and the problem if that is one.
SELECT s.machine, s.kind, s.gaps, s.seen_at, s.tried_at, s.max_age, s.overdue, h.reachable,
  CASE
    WHEN NOT s.expected THEN NULL
    -- unknown: the manifest asks for them, and they haven't been gathered.
    WHEN s.outcome IS NULL THEN 'unknown'
    -- quiet: nothing gathers them any more. One poll by hand at a machine of the manifest promises no other.
    WHEN s.overdue AND (s.is_regular OR h.undeclared) THEN 'quiet'
    -- facts: a listing failed, was cut off or was denied.
    WHEN s.outcome <> 'ok' THEN 'facts'
  END AS problem,
  CASE
    WHEN s.outcome IS NULL THEN 'not yet observed'
    WHEN s.overdue THEN 'quiet'
    WHEN s.outcome = 'partial' THEN 'partial'
    WHEN s.outcome = 'unknown' THEN iif(NOT h.reachable, 'unreachable', 'unknown')
  END AS reason,
  CASE
    WHEN s.outcome IS NULL THEN 'not gathered yet'
    WHEN s.overdue THEN 'not gathered lately'
    WHEN s.outcome <> 'ok' THEN s.detail
  END AS why,
  CASE WHEN s.outcome IS NULL THEN NULL WHEN s.overdue THEN s.tried_at ELSE s.since END AS since
FROM internal_fact_sight s
CROSS JOIN host h ON h.name = s.machine AND NOT h.retired;

CREATE VIEW internal_open_coverage AS
SELECT rowid AS span, kind, subject, machine, cluster FROM coverage_span WHERE until IS NULL;

CREATE VIEW internal_present_installations AS
-- Those of internal_installations that last, but for most that nothing affects. A reader of the past replaces this view.
SELECT f.machine, b.build, b.item, f.first_seen AS since
FROM build_item b
JOIN fact f ON f.item = b.item
JOIN machine_release r ON r.machine = f.machine AND r.release = b.release AND r.until IS NULL
JOIN fact_machine m ON m.key = f.machine AND m.retired_at IS NULL
WHERE NOT b.is_kernel AND b.build IN (SELECT build FROM build_match)
UNION ALL
SELECT k.machine, b.build, b.item, k.since
FROM running_kernel k
JOIN build_item b ON b.item = k.item AND b.release = k.release
JOIN fact_machine m ON m.key = k.machine AND m.retired_at IS NULL
WHERE k.until IS NULL;

CREATE VIEW internal_problem_spans AS
-- The recorded problems, brought up to date: time alone, or a load, may have begun or ended some since.
WITH present AS MATERIALIZED (SELECT * FROM problems),
moment(at) AS (SELECT strftime('%Y-%m-%dT%H:%M:%SZ', now, 'unixepoch') FROM internal_clock)
SELECT kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type, held_until,
       began_at, coalesce(ended_at, at) AS ended_at
FROM problem_span, moment
WHERE ended_at IS NOT NULL OR (kind, subject_type, subject) NOT IN (SELECT kind, subject_type, subject FROM present)
UNION ALL
SELECT p.kind, p.subject, p.machine, p.cluster, coalesce(s.since, p.since), p.detail, p.caused_by, p.unseen,
       p.subject_type, p.held_until, coalesce(s.began_at, p.since, at), NULL
FROM moment
CROSS JOIN present p
LEFT JOIN problem_span s INDEXED BY problem_span_by_subject
  ON (s.subject, s.kind, s.subject_type) = (p.subject, p.kind, p.subject_type) AND s.ended_at IS NULL;

CREATE VIEW internal_recent_coverage AS
-- What each subject's stored open stretch (was_) has become, given how the subject stands now.
-- Each WITH clause is read once, since SQLite compiles it again for each use.
WITH either AS (
  SELECT *, NULL AS span FROM internal_sight
  UNION ALL
  SELECT kind, subject, machine, cluster, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, span
  FROM internal_open_coverage
),
together AS (
  SELECT kind, subject, max(machine) AS machine, max(cluster) AS cluster, max(seen) AS seen, max(reason) AS reason,
         max(detail) AS detail, max(missed) AS missed, max(expected) AS expected, max(at) AS at,
         max(max_age) AS max_age, max(expires_at) AS expires_at, max(span) AS span
  FROM either
  GROUP BY kind, subject
),
paired AS MATERIALIZED (
  SELECT s.*, was.seen AS was_seen, was.reason AS was_reason, was.detail AS was_detail, was.missed AS was_missed,
         was.since AS was_since, was.last_seen AS was_last_seen,
         (s.seen, s.reason, s.missed) IS (was.seen, was.reason, was.missed) AS is_alike,
         -- The next look came too late for the time between to count as watched.
         (was.seen AND unixepoch(s.at) - unixepoch(was.last_seen) > was.max_age) IS 1 AS has_lapsed,
    CASE
      WHEN was.since IS NULL THEN s.at
      WHEN s.at IS NOT NULL THEN max(s.at, was.since)
      WHEN was.seen THEN was.last_seen
      WHEN s.seen IS NOT NULL THEN was.since
      ELSE (SELECT max(was.since, strftime('%Y-%m-%dT%H:%M:%SZ', now, 'unixepoch')) FROM internal_clock)
    END AS turned_at
  FROM together s
  LEFT JOIN coverage_span was ON was.rowid = s.span
),
stretch(has_ended, is_lapse, lasts) AS (VALUES (1, 0, 0), (0, 1, 0), (0, 0, 1))
SELECT kind, subject, machine, cluster,
  CASE WHEN is_lapse THEN was_last_seen WHEN has_ended OR is_alike AND NOT has_lapsed THEN was_since ELSE turned_at END
    AS since,
  CASE WHEN lasts THEN NULL WHEN has_ended AND has_lapsed THEN was_last_seen ELSE turned_at END AS until,
  CASE WHEN lasts THEN seen WHEN has_ended THEN was_seen ELSE 0 END AS seen,
  CASE WHEN lasts THEN reason WHEN has_ended THEN was_reason ELSE 'quiet' END AS reason,
  CASE WHEN lasts THEN detail WHEN has_ended THEN was_detail ELSE 'nothing observed it' END AS detail,
  CASE WHEN lasts THEN missed WHEN has_ended THEN was_missed END AS missed,
  iif(lasts, expected, 1) AS expected,
  iif(lasts AND seen, at, NULL) AS last_seen,
  iif(lasts AND seen, max_age, NULL) AS max_age,
  iif(lasts AND (seen OR missed IS NOT NULL), expires_at, NULL) AS expires_at
FROM paired
CROSS JOIN stretch
WHERE lasts AND paired.seen IS NOT NULL
   OR is_lapse AND has_lapsed
   -- A gap that another has taken over from its start was none of its own.
   OR has_ended AND was_since IS NOT NULL AND (has_lapsed OR NOT is_alike)
      AND (was_seen OR paired.seen IS NOT 0 OR turned_at > was_since);

CREATE VIEW internal_rollouts AS
-- The one rule for "this app runs its live revision well", which holds where neither obstacle is set. landed, the
-- condition of a unit and the problems all read it.
SELECT a.key, s.started_at AS sync_began, s.phase, s.message, s.cause, s.failed_resource, s.cancelled,
  -- Of the live revision itself. One that was live before, and whose sync ended well, has none.
  CASE
    WHEN s.phase <> 'Succeeded'
     AND (a.settled_revision IS NOT a.live_revision OR NOT s.partial AND s.revision = a.live_revision) THEN 'unfinished'
    WHEN a.settled_revision IS NOT a.live_revision THEN 'unproven' -- no full sync of it was seen to end well
  END AS sync_obstacle,
  -- Of each revision that is live.
  CASE
    WHEN a.deleting THEN 'deleting'
    WHEN a.health IS NOT 'Healthy' THEN 'unhealthy'
    WHEN a.status_lags THEN 'unassessed'
    -- Since 3.4, CD calls an app Healthy that lacks some of its resources.
    WHEN a.sync = 'OutOfSync' AND a.in_sync IS NOT 1 AND a.compared_revision = a.live_revision THEN 'out of sync'
  END AS status_obstacle,
  -- The failure of a sync is over once another revision has settled, as after a revert.
  s.phase = 'Running' AND s.retries > 0
    OR s.phase IN ('Failed', 'Error')
       AND (a.sync = 'Synced' AND a.compared_revision = a.settled_revision AND a.compared_revision <> s.revision)
           IS NOT 1 AS sync_has_failed
FROM application a
LEFT JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal;

CREATE VIEW internal_shown_state AS
-- A step counts as failed from its start, so that no crash loses that. While it runs, people are shown that it does.
SELECT s.instance, iif(s.running_until > (SELECT now FROM internal_clock), 'applying', s.condition) AS condition
FROM state s;

CREATE VIEW internal_sight AS
-- How each subject stands now. Those out of sight are the problems that can't be seen.
SELECT * FROM internal_sight_checks
UNION ALL
SELECT * FROM internal_sight_facts
UNION ALL
SELECT * FROM internal_sight_cluster
UNION ALL
SELECT * FROM internal_sight_advisories;

CREATE VIEW internal_sight_advisories AS
SELECT 'advisories' AS kind, subject, machine, NULL AS cluster, reason IS NULL AS seen, reason, detail, NULL AS missed,
       expected, iif(reason IS NULL, coalesce(dated_at, (SELECT tried_at FROM advisory_poll)), since) AS at, max_age,
       unixepoch(dated_at) + max_age AS expires_at
FROM internal_unseen_advisories;

CREATE VIEW internal_sight_checks AS
-- A machine answers for its units, but for one that is unseen for a cause of its own.
SELECT 'checks' AS kind, subject, machine, cluster, reason = '' AS seen, nullif(max(reason), '') AS reason, detail,
       NULL AS missed, 1 AS expected, at, max_age, expires_at
FROM (
  SELECT subject, machine, cluster, reason, detail, since AS at, NULL AS max_age, NULL AS expires_at
  FROM internal_unseen_units
  WHERE caused_by IS NULL OR caused_by IS NOT machine
  UNION ALL
  SELECT subject, NULL, NULL, reason, detail, since, NULL, NULL FROM internal_unseen_project
  UNION ALL -- Any of those hides this row of its subject.
  SELECT machine, machine, NULL, '', NULL, max(last_seen), max(max_age), min(unixepoch(last_seen) + max_age)
  FROM internal_unit_sight
  WHERE sight = 'seen' AND host IS NOT NULL
  GROUP BY +machine)
GROUP BY subject;

CREATE VIEW internal_sight_cluster AS
-- A cluster answers for its apps, but for one that is unseen for a cause of its own.
SELECT 'cluster' AS kind, subject, NULL AS machine, cluster, reason = '' AS seen, nullif(max(reason), '') AS reason,
       detail, NULL AS missed, 1 AS expected, at, max_age, oldest + max_age AS expires_at
FROM (
  SELECT subject, cluster, reason, detail, since AS at, NULL AS max_age, NULL AS oldest
  FROM internal_unseen_clusters
  WHERE caused_by IS NULL
  UNION ALL -- Any of those hides this row of its subject.
  SELECT c.name, c.name, '', NULL, c.seen_at, coalesce(c.max_age, f.default_max_age), unixepoch(min(c.seen_at,
           coalesce((SELECT min(observed_at) FROM internal_watched_applications WHERE cluster = c.name), c.seen_at)))
  FROM internal_freshness f
  CROSS JOIN cluster c
  WHERE NOT c.retired)
GROUP BY subject;

CREATE VIEW internal_sight_facts AS
SELECT 'facts' AS kind, machine || '/' || kind AS subject, machine, NULL AS cluster, reason IS NULL AS seen, reason,
       why AS detail, iif(reason = 'partial' AND NOT overdue, gaps, NULL) AS missed, problem IS NOT NULL AS expected,
       iif(reason IS NULL, seen_at, since) AS at, max_age, unixepoch(tried_at) + max_age AS expires_at
FROM internal_judged_facts;

CREATE VIEW internal_unit_gaps AS
-- Every unit that can be looked at, with why its verdict can't be relied on. gap is NULL where it can.
SELECT key, id, is_current, sight, last_seen,
  CASE
    WHEN key IN (
      SELECT i.key FROM host h CROSS JOIN instance i ON i.host = h.key WHERE NOT h.reachable AND i.type <> 'query')
      THEN 'unseen'
    WHEN host IS NULL AND sight <> 'unchecked' AND key IN (
      SELECT app.key
      FROM internal_unseen_clusters c
      CROSS JOIN internal_application_units app ON app.cluster = c.cluster
      WHERE c.subject = app.app OR c.subject_type = 'cluster' AND c.reason <> 'partial')
      THEN 'unseen'
    ELSE CASE sight WHEN 'seen' THEN NULL WHEN 'unchecked' THEN 'unchecked' WHEN 'recheck' THEN 'unchecked'
      ELSE 'unseen' END
  END AS gap
FROM internal_unit_sight;

CREATE VIEW internal_unit_sight AS
-- Every unit that can be looked at, and how that stands. An application is as fresh as its cluster.
SELECT i.key, i.id, i.machine, i.host, v.void, v.detail, v.last_seen, v.unknown_since,
  s.condition = 'current' AS is_current,
  coalesce(v.max_age, f.default_max_age) AS max_age,
  CASE
    WHEN v.verdict IS NULL OR v.void IS NOT NULL THEN 'unchecked'
    WHEN v.verdict = 'pass' AND s.recheck_since_run IS NOT NULL THEN 'recheck'
    WHEN i.host IS NOT NULL
     AND f.now - unixepoch(v.last_seen) NOT BETWEEN f.min_age AND coalesce(v.max_age, f.default_max_age)
      THEN iif(unixepoch(v.last_seen) > f.now, 'ahead', 'overdue')
    WHEN v.verdict = 'unknown' THEN 'unknown'
    ELSE 'seen'
  END AS sight
FROM internal_freshness f
CROSS JOIN instance i
CROSS JOIN state s ON s.instance = i.key
LEFT JOIN verdict v ON v.instance = i.key
WHERE (i.checkable OR i.type = 'application' OR i.unsupported IS NOT NULL
       OR v.verdict = 'unknown') -- a task whose secret can't be read
  AND NOT s.ghost;

CREATE VIEW internal_unseen_advisories AS
-- Why vulnerabilities may be missing: of all machines, which is the subject "advisories", or of one.
WITH machine AS MATERIALIZED (
  SELECT m.key, m.name, r.release, l.expected, strftime('%Y-%m-%dT%H:%M:%SZ', nullif(r.since, 0), 'unixepoch') AS since,
         l.first_at, (SELECT max(dated_at) FROM advisory_release a JOIN advisory_feed f ON f.key = a.feed
                      WHERE a.release = r.release) AS dated_at
  FROM advisory_poll
  CROSS JOIN fact_machine m
  CROSS JOIN fact_poll l ON l.machine = m.key AND l.kind = 'packages' AND l.seen_at IS NOT NULL
  LEFT JOIN machine_release r ON r.machine = m.key AND r.until IS NULL
  WHERE m.retired_at IS NULL
)
SELECT 'advisories' AS subject, NULL AS machine, 1 AS expected, dated_at, max_age,
  CASE WHEN tried_at IS NULL THEN 'not yet observed' WHEN failure IS NOT NULL THEN 'unknown' WHEN is_old THEN 'quiet' END
    AS reason,
  CASE WHEN tried_at IS NULL THEN 'not read yet' WHEN failure IS NOT NULL THEN failure
       WHEN is_old THEN 'they are over three days old' END AS detail,
  coalesce(failing_since, strftime('%Y-%m-%dT%H:%M:%SZ', dated_at, max_age || ' seconds')) AS since
FROM (
  SELECT *, unixepoch(dated_at) + max_age < (SELECT now FROM internal_clock) AS is_old
  FROM advisory_poll, (
    SELECT coalesce(min(dated_at), (SELECT max(dated_at) FROM advisory_feed)) AS dated_at, 3 * 86400 AS max_age
    FROM machine))

UNION ALL
SELECT name || '/advisories', name, expected, NULL, NULL, iif(dated_at IS NULL, 'unknown', 'partial'),
  CASE
    WHEN release IS NULL THEN 'its distribution is not known: gather the kind facts too'
    WHEN dated_at IS NULL THEN 'there are none for ' || release
    ELSE 'its running kernel is of no package that was seen'
  END, coalesce(since, first_at)
FROM machine
WHERE (SELECT tried_at IS NOT NULL AND (failure IS NULL OR EXISTS (SELECT 1 FROM advisory_feed)) FROM advisory_poll)
  AND (dated_at IS NULL OR key IN (SELECT machine FROM running_kernel WHERE item IS NULL AND until IS NULL));

CREATE VIEW internal_unseen_clusters AS
-- What can't be seen of the clusters.
WITH watched AS (
  SELECT c.name, c.failure, c.failed_at, c.seen_at, c.last_attempt,
         f.now - unixepoch(iif(c.failure IS NULL, c.seen_at, c.last_attempt))
           NOT BETWEEN f.min_age AND coalesce(c.max_age, f.default_max_age) AS overdue
  FROM internal_freshness f
  CROSS JOIN cluster c
  WHERE NOT c.retired
),
left_out AS MATERIALIZED (
  SELECT subject, cluster, observed_at
  FROM internal_watched_applications a
  WHERE overdue AND cluster IN (SELECT name FROM watched WHERE failure IS NULL AND NOT overdue)
    AND (cluster, name, namespace) NOT IN (SELECT cluster, name, namespace FROM unreadable_item)
)

-- cluster: a poll failed, and what it missed hasn't been seen since.
SELECT 'cluster' AS kind, 'cluster' AS subject_type, name AS subject, NULL AS machine, name AS cluster,
       failed_at AS since, failure AS detail, NULL AS caused_by, 'unreachable' AS reason
FROM watched
WHERE failure IS NOT NULL

UNION ALL -- unknown: it has never been seen.
SELECT 'unknown', 'cluster', name, NULL, name, NULL,
       iif(last_attempt IS NULL, 'never observed', 'never observed in all its namespaces'), NULL,
       iif(last_attempt IS NULL, 'not yet observed', 'partial')
FROM watched
WHERE failure IS NULL AND seen_at IS NULL

UNION ALL -- quiet: nothing looks at it any more.
SELECT 'quiet', 'cluster', name, NULL, name, coalesce(seen_at, last_attempt), 'not observed lately', NULL, 'quiet'
FROM watched
WHERE overdue

UNION ALL -- quiet: its polls leave some apps out.
SELECT 'quiet', 'cluster', cluster, NULL, cluster, max(observed_at), 'some of its apps were not observed lately', NULL,
       'partial'
FROM left_out
GROUP BY cluster
UNION ALL
SELECT 'quiet', 'application', subject, NULL, cluster, observed_at, 'not observed lately', cluster, 'quiet'
FROM left_out

UNION ALL -- stale: it answers, but its controller has stopped, so what it says of its apps is old.
SELECT 'stale', 'cluster', cluster, NULL, cluster, worked_at,
       'no app has been reconciled since ' || worked_at || ': is the controller running?', NULL, 'stale'
FROM internal_controllers
WHERE stale_after > 0 AND unixepoch(last_contact) - unixepoch(worked_at) > stale_after

UNION ALL -- unreadable: an item of a listing could not be read, was older than what is stored, or has no head in git.
SELECT 'unreadable', 'application', cluster || '/' || namespace || '/' || name, NULL, cluster, since, detail, NULL,
       'unreadable'
FROM unreadable_item
WHERE cluster IN (SELECT name FROM cluster WHERE NOT retired);

CREATE VIEW internal_unseen_facts AS
-- What can't be seen of the facts. A machine's kinds that are unseen for one cause share a row.
SELECT problem AS kind, 'facts' AS subject_type,
       machine || '/' || iif(count(*) > 3, '*', group_concat(kind)) AS subject, machine, NULL AS cluster,
       max(since) AS since, why AS detail, iif(NOT reachable, machine, NULL) AS caused_by
FROM internal_judged_facts
WHERE problem IS NOT NULL
GROUP BY machine, problem, why;

CREATE VIEW internal_unseen_project AS
-- What can't be seen of the project as a whole.
--
-- manifest: the one on disk has yet to be loaded.
SELECT 'manifest' AS kind, coalesce(manifest, 'manifest') AS subject, manifest_fault_since AS since,
       manifest_fault AS detail, 'not loaded' AS reason
FROM project
WHERE manifest_fault IS NOT NULL AND NOT manifest_broken

UNION ALL -- unknown: there is nothing to go by.
SELECT 'unknown', 'everything', NULL, 'nothing has been loaded or observed yet', 'not yet observed'
FROM project
WHERE manifest IS NULL AND NOT EXISTS (SELECT 1 FROM cluster) AND NOT EXISTS (SELECT 1 FROM fact_poll WHERE expected);

CREATE VIEW internal_unseen_units AS
-- What can't be seen of the machines and the units.
WITH unseen AS NOT MATERIALIZED (
  SELECT key, id, machine, host, iif(sight IN ('overdue', 'ahead'), 'quiet', 'unknown') AS kind,
         iif(sight = 'unknown', unknown_since, last_seen) AS since,
    CASE sight WHEN 'unknown' THEN 'unknown' WHEN 'overdue' THEN 'quiet' WHEN 'ahead' THEN 'quiet'
      ELSE 'not yet observed' END AS reason,
    CASE sight
      WHEN 'unknown' THEN detail
      WHEN 'overdue' THEN 'not checked lately'
      WHEN 'recheck' THEN 'not checked since an apply changed what it depends on'
      WHEN 'ahead' THEN 'last checked at a time that is yet to come, so a clock is wrong'
      ELSE coalesce('not checked since its ' || void || ' changed', 'never checked')
    END AS detail
  FROM internal_unit_sight
  WHERE sight <> 'seen'
),
-- The units of a machine that are unseen for one cause. It answers for them where they are many, or none has been
-- looked at lately.
alike AS MATERIALIZED (
  SELECT host, machine, kind, detail, reason, max(since) AS since, json_group_array(key) AS units,
         (SELECT reachable IS 0 FROM host WHERE key = unseen.host) AS is_down,
         count(*) > 3 OR kind = 'quiet' AND NOT EXISTS (
           SELECT 1 FROM internal_unit_sight WHERE host = unseen.host AND sight IN ('seen', 'unknown')) AS is_of_machine
  FROM unseen
  WHERE +host IS NOT NULL
  GROUP BY +host, kind, detail
),
all_quiet AS MATERIALIZED (
  SELECT 'all machines' AS subject, max(since) AS since, min(detail) AS detail
  FROM alike
  WHERE kind = 'quiet' AND is_of_machine AND NOT is_down
  HAVING count(DISTINCT host) > 1 AND NOT EXISTS (
    SELECT 1 FROM internal_unit_sight WHERE host IS NOT NULL AND sight IN ('seen', 'unknown'))
)

-- quiet: nothing looks at the hosts any more.
SELECT 'quiet' AS kind, 'project' AS subject_type, subject, NULL AS machine, NULL AS cluster, since, detail,
       NULL AS caused_by, 'quiet' AS reason
FROM all_quiet

UNION ALL -- unreachable: the last attempt didn't reach a machine on which there is something to see or to do.
SELECT 'unreachable', 'machine', h.name, h.name, NULL, h.down_since, h.detail, NULL, 'unreachable'
FROM host h
WHERE NOT h.reachable AND h.name IN (SELECT name FROM host WHERE NOT retired) AND (
  EXISTS (
    SELECT 1 FROM instance i CROSS JOIN state s ON s.instance = i.key
    WHERE i.host = h.key AND (i.checkable AND i.type <> 'query' OR s.condition <> 'current'))
  OR NOT h.retired AND EXISTS (SELECT 1 FROM internal_fact_sight WHERE machine = h.name AND expected))

UNION ALL -- unknown or quiet: a machine, for its units.
SELECT kind, 'machine', machine, machine, NULL, since, detail, (SELECT subject FROM all_quiet WHERE kind = 'quiet'),
       reason
FROM alike
WHERE is_of_machine AND NOT is_down

UNION ALL -- unknown or quiet: a unit on a machine. A filter on caused_by skips a whole machine's at once.
SELECT u.kind, 'unit', u.id, a.machine, NULL, u.since, u.detail, iif(a.is_down OR a.is_of_machine, a.machine, NULL),
       u.reason
FROM alike a
CROSS JOIN json_each(a.units) member
CROSS JOIN unseen u ON u.key = member.value

UNION ALL -- unknown or quiet: an application.
SELECT u.kind, 'unit', u.id, u.machine, app.cluster, u.since, u.detail,
       iif(NOT c.retired AND (c.failure IS NOT NULL OR c.seen_at IS NULL), c.name, NULL), u.reason
FROM unseen u
CROSS JOIN internal_application_units app ON app.key = u.key
LEFT JOIN cluster c ON c.name = app.cluster
WHERE u.host IS NULL;

CREATE VIEW internal_watched_applications AS
-- The apps that are expected to be seen: those that are there, in the namespaces that the manifest asks for.
SELECT a.key, a.cluster, a.namespace, a.name, a.observed_at, a.unseen,
       a.cluster || '/' || a.namespace || '/' || a.name AS subject, c.failure AS cluster_failure,
       coalesce((c.config ->> 'grace') / 1e9, 900) AS grace,
       -- What was last seen counts for two more minutes, since a watch confirms it only now and then.
       max(min(f.now, unixepoch(a.observed_at) + 120), unixepoch(a.observed_at)) AS as_of,
       f.now - unixepoch(a.observed_at) NOT BETWEEN f.min_age AND coalesce(c.max_age, f.default_max_age) AS overdue
FROM internal_freshness f
CROSS JOIN application a
CROSS JOIN cluster c ON c.name = a.cluster
WHERE a.gone_at IS NULL AND NOT c.retired
  AND (c.config ->> 'namespaces' IS NULL OR a.namespace IN (SELECT value FROM json_each(c.config, '$.namespaces')));

CREATE VIEW internal_wrong_applications AS
-- What is known to be wrong with applications. Under a cluster that can't be seen, that is old news.
WITH app AS MATERIALIZED (
  SELECT g.subject, a.cluster, a.health, a.sync, a.message, a.behind, a.behind_since,
         a.health_message, a.condition_type, a.condition_message,
         g.health_since, g.sync_since, g.health_in_grace, g.sync_in_grace, g.behind_in_grace,
         coalesce(a.live_revision, 'nothing') AS live, coalesce(a.head_revision, a.compared_revision) AS wanted,
         iif(a.unseen AND g.cluster_failure IS NOT NULL, a.cluster, NULL) AS caused_by,
         a.unwell_resources, a.hides_health, s.sync_began AS failed_at,
         CASE WHEN s.sync_has_failed IS NOT 1 THEN NULL
              WHEN s.cancelled THEN 'cancelled'
              WHEN s.phase = 'Running' THEN 'retrying' || coalesce(': ' || s.cause, '')
              ELSE s.phase || coalesce(': ' || s.failed_resource, '') || coalesce(': ' || coalesce(s.cause, s.message), '')
         END || iif(a.mixed, '; it left resources of two revisions', '') AS sync_failure
  FROM application a
  CROSS JOIN internal_rollouts s ON s.key = a.key
  CROSS JOIN internal_graced_applications g ON g.key = a.key
  WHERE a.gone_at IS NULL AND (
    a.health IS NOT 'Healthy' OR a.sync IS NOT 'Synced' OR a.behind OR a.condition_type IS NOT NULL OR s.sync_has_failed)
),
kinds(kind) AS (VALUES ('unhealthy'), ('stuck'), ('failed-sync'), ('app-error'), ('behind'), ('out-of-sync'))

-- Each app is tried against each kind. In a UNION, SQLite would compile app again for each of them.
SELECT kind, 'application' AS subject_type, subject, NULL AS machine, cluster,
  CASE kind
    WHEN 'failed-sync' THEN failed_at WHEN 'app-error' THEN NULL WHEN 'behind' THEN behind_since
    WHEN 'out-of-sync' THEN sync_since ELSE health_since
  END AS since,
  CASE kind
    WHEN 'failed-sync' THEN sync_failure
    WHEN 'app-error' THEN condition_type || coalesce(': ' || condition_message, '')
    WHEN 'behind' THEN 'at ' || iif(length(live) = 40, substr(live, 1, 8), live) || iif(
      live = wanted, ', with a change of its spec that is not synced',
      ', want ' || iif(length(wanted) = 40, substr(wanted, 1, 8), wanted))
    WHEN 'out-of-sync' THEN coalesce(sync, 'no sync status') || coalesce(': ' || message, '') || coalesce(
      (SELECT '; ' || (value ->> 'kind') || '/' || (value ->> 'name') || iif(value ->> 'requires_pruning', ' awaits a prune', '')
       FROM json_each(unwell_resources) WHERE value ->> 'sync' <> 'Synced'), '')
    ELSE coalesce(health, 'no health') || coalesce(': ' || coalesce(health_message, message), '') || coalesce(
      (SELECT iif(instr(health_message, value ->> 'name'), '', '; ' || (value ->> 'kind') || '/' || (value ->> 'name'))
       FROM json_each(unwell_resources) WHERE value ->> 'health' = health),
      iif(hides_health, '; CD names its resources only with controller.resource.health.persist', ''))
  END AS detail,
  caused_by
FROM app
CROSS JOIN kinds
WHERE CASE kind
  -- Its health is bad, or CD has given it none in all its grace.
  WHEN 'unhealthy' THEN iif(health IS NULL, NOT health_in_grace, health NOT IN ('Healthy', 'Suspended', 'Progressing'))
  -- It has been Progressing for longer than that.
  WHEN 'stuck' THEN health = 'Progressing' AND NOT health_in_grace
  -- Its last real sync failed, or has failed and is being tried again.
  WHEN 'failed-sync' THEN sync_failure IS NOT NULL
  -- CD has put an error on it, other than the one that repeats a failed sync.
  WHEN 'app-error' THEN condition_type <> 'SyncError' OR condition_type IS NOT NULL AND sync_failure IS NULL
  -- What runs isn't the revision that it should run, and its grace is over.
  WHEN 'behind' THEN behind AND NOT behind_in_grace
  -- It isn't Synced, its grace is over, and none of those is why.
  WHEN 'out-of-sync' THEN sync IS NOT 'Synced' AND NOT sync_in_grace
    AND (behind IS NOT 1 OR behind_in_grace) AND sync_failure IS NULL AND condition_type IS NULL
END;

CREATE VIEW internal_wrong_units AS
-- What is known to be wrong with units. Each has only the first kind that fits.
WITH RECURSIVE judged AS NOT MATERIALIZED (
  SELECT i.key, i.id, i.type, i.machine, i.host, v.verdict, v.detail, v.since,
    CASE
      WHEN s.running_until > (SELECT now FROM internal_clock) THEN NULL
      -- failed-apply: a step failed, and the unit hasn't been current since.
      WHEN s.failure IS NOT NULL THEN 'failed-apply'
      -- owed-run: an around's after, so its machine is still drained.
      WHEN i.type = 'around' THEN iif(s.owes, 'owed-run', NULL)
      -- What a manual unit has to do is pending work.
      WHEN s.ghost OR i.manual THEN NULL
      -- drift: it was right, and when last seen it wasn't.
      WHEN s.drifted AND s.recorded_spec = s.wanted_spec THEN 'drift'
      -- failing: its check, as it stands, has never passed. An application has no record to tell that by.
      WHEN v.verdict = 'fail' OR v.verdict = 'unknown' AND v.previous = 'fail' THEN iif(
        i.host IS NULL AND EXISTS (SELECT 1 FROM verdict_span WHERE id = i.id AND verdict = 'pass'),
        'drift', 'failing')
      -- owed-run: a trigger has run since it did, or was found changed and has nothing left to do.
      WHEN s.owes OR s.recorded_triggers GLOB 'rotated/*' THEN 'owed-run'
      WHEN s.origin IS NOT NULL AND s.rollout IS NULL AND s.recorded_triggers IS NOT s.wanted_triggers AND NOT EXISTS (
        SELECT 1 FROM dependency d
        LEFT JOIN dependency member ON d.needs < 0 AND member.unit = d.needs
        CROSS JOIN state t ON t.instance = coalesce(member.needs, d.needs)
        WHERE d.unit = i.key AND d.triggers AND t.condition <> 'current') THEN 'owed-run'
    END AS kind
  FROM state s
  LEFT JOIN verdict v ON v.instance = s.instance AND v.void IS NULL
  CROSS JOIN instance i ON i.key = s.instance
  WHERE s.condition <> 'current' OR v.verdict = 'fail'
  LIMIT -1 -- or SQLite would work out the kind again for each mention of it
),
wrong AS MATERIALIZED (SELECT key, id, host, kind, verdict FROM judged WHERE kind IS NOT NULL),
-- A fault explains those of the units that depend on it, also through a few that have no check to show it.
-- One that can't be seen now explains none, or live faults would be folded beneath what hides it.
-- Only the least cause will be shown, so no other need be passed on.
fault(key, cause, hops, passes_on) AS (
  SELECT i.key, cause, i.key > 0, -- a junction is no hop
         i.key < 0 OR NOT i.checkable AND i.host IS NOT NULL AND i.key NOT IN (SELECT key FROM wrong)
  FROM (
    SELECT d.unit, min(wrong.id) AS cause FROM wrong CROSS JOIN dependency d ON d.needs = wrong.key
    WHERE kind = 'failed-apply'
       OR verdict IS NOT 'unknown' AND (SELECT reachable FROM host WHERE key = wrong.host) IS NOT 0
    GROUP BY d.unit)
  CROSS JOIN instance i ON i.key = unit
  UNION
  SELECT i.key, cause, hops + (i.key > 0), TRUE
  FROM fault
  CROSS JOIN dependency d ON d.needs = fault.key
  CROSS JOIN instance i ON i.key = d.unit
  WHERE passes_on AND iif(
    i.key < 0, hops > 0, hops < 3 AND NOT i.checkable AND i.host IS NOT NULL AND i.key NOT IN (SELECT key FROM wrong))
),
explained AS MATERIALIZED (
  SELECT coalesce(d.unit, source.key) AS key, min(cause) AS cause
  FROM (SELECT key, passes_on, min(cause) AS cause FROM fault GROUP BY key, passes_on) source
  LEFT JOIN dependency d ON d.needs = iif(passes_on, source.key, NULL)
  GROUP BY 1
)
SELECT w.kind, 'unit' AS subject_type, w.id AS subject, w.machine, app.cluster,
  CASE
    WHEN w.kind IN ('failing', 'drift') THEN w.since
    ELSE (SELECT iif(w.kind = 'failed-apply', failed_at, iif(owes, owed_at, NULL)) FROM state WHERE instance = w.key)
  END AS since,
  CASE
    WHEN w.kind IN ('failing', 'drift') THEN iif(w.verdict = 'fail', w.detail, 'when last seen: ' || coalesce(
      (SELECT detail FROM verdict_span WHERE id = w.id AND verdict = 'fail' ORDER BY rowid DESC), 'it failed'))
    ELSE (
      SELECT CASE
        WHEN w.kind = 'failed-apply' THEN failure
        WHEN w.type = 'around' THEN w.machine || ' is still drained: its after has yet to run'
        WHEN recorded_triggers GLOB 'rotated/*' THEN 'a secret that it uses has changed since it ran'
        WHEN owes THEN 'a trigger has run since it did'
        ELSE 'its triggers have changed since it ran'
      END
      FROM state WHERE instance = w.key)
  END AS detail,
  CASE
    WHEN w.kind = 'failed-apply' OR w.type = 'around' THEN NULL -- it takes someone's hand, whatever else is wrong
    WHEN w.host IN (SELECT key FROM host WHERE NOT reachable) THEN w.machine
    WHEN app.app IS NOT NULL AND app.app_has_problem THEN app.app
    -- What lies on a disk, such as a file or a package, doesn't change because a dependency did.
    WHEN w.kind = 'drift' AND w.type NOT IN ('task', 'service', 'application', 'http', 'port', 'query') THEN NULL
    -- The faults are followed only if some unit gets this far.
    WHEN w.key IN (SELECT unit FROM dependency) THEN (SELECT cause FROM explained WHERE key = w.key)
  END AS caused_by
FROM judged w
LEFT JOIN internal_application_units app ON app.key = w.key
-- A unit that stands for an app has that app's grace.
WHERE w.kind IS NOT NULL AND (app.app IS NULL OR w.kind = 'failed-apply' OR NOT app.app_has_problem OR NOT EXISTS (
  SELECT 1 FROM internal_graced_applications CROSS JOIN application USING (key)
  WHERE key = app.application
    AND (health IN ('Healthy', 'Suspended') OR coalesce(health, 'Progressing') = 'Progressing' AND health_in_grace)
    AND (sync = 'Synced' OR sync_in_grace) AND (behind IS NOT 1 OR behind_in_grace)));

CREATE VIEW listeners AS
SELECT machine, name AS protocol, columns ->> 'address' AS address, CAST(columns ->> 'port' AS INT) AS port,
       columns ->> 'process' AS process, columns ->> 'user' AS user, first_seen, last_seen
FROM internal_facts WHERE kind = 'listeners';

CREATE VIEW machines AS
-- localhost always exists, but shows only when something is on it or known of it.
SELECT h.name, h.endpoint ->> 'addr' AS addr, h.reachable, h.last_contact, h.detail,
       h.endpoint ->> 'kind' AS transport, h.roles, h.retired
FROM host h
WHERE h.key = (SELECT key FROM host WHERE name = h.name ORDER BY retired, key DESC LIMIT 1)
  AND (h.name <> 'localhost' OR EXISTS (SELECT 1 FROM instance WHERE host = h.key)
       OR EXISTS (SELECT 1 FROM fact_machine WHERE name = h.name AND retired_at IS NULL));

CREATE VIEW ownership AS
SELECT i.id, i.machine, h.part AS claim, nullif(h.place, '') AS place,
       iif(h.standing = 'begun', 'unsure', h.standing) AS standing
FROM claim h
JOIN instance i ON i.key = h.instance
WHERE h.standing <> 'absent';

CREATE VIEW packages AS
SELECT machine, name, columns ->> 'arch' AS arch, CAST(columns ->> 'version' AS TEXT) AS version,
       columns ->> 'source' AS source, columns ->> 'manager' AS manager, columns ->> 'available' AS available,
       first_seen, last_seen, columns ->> 'source_version' AS source_version, columns ->> 'module' AS module
FROM internal_facts WHERE kind = 'packages';

CREATE VIEW problem_history AS
SELECT kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type, held_until, ended_at
FROM internal_problem_spans;

CREATE VIEW problems AS
-- The one definition of "something is wrong". Each kind of problem is one commented term, here or in the internal_
-- views that are its parts.
SELECT *, CASE WHEN EXISTS (SELECT 1 FROM internal_holds) THEN (
  SELECT max(until) FROM internal_held h
  WHERE h.subject_type = p.subject_type AND h.subject = p.subject
     OR h.subject_type = 'machine' AND h.subject = p.machine
     OR h.subject_type = 'cluster' AND h.subject = p.cluster) END AS held_until
FROM (
  -- manifest: the one on disk can't be loaded.
  SELECT 'manifest' AS kind, coalesce(manifest, 'manifest') AS subject, NULL AS machine, NULL AS cluster,
         manifest_fault_since AS since, manifest_fault AS detail, NULL AS caused_by,
         0 AS unseen, 'project' AS subject_type
  FROM project
  WHERE manifest_fault IS NOT NULL AND manifest_broken

  UNION ALL -- notify: a receiver has taken no message three times in a row, or for a quarter of an hour.
  SELECT 'notify', name, NULL, NULL, failing_since, failure, NULL, 0, 'receiver'
  FROM receiver, internal_clock
  WHERE failures >= 3 OR unixepoch(failing_since) <= now - 900

  UNION ALL
  SELECT kind, subject, NULL, NULL, since, detail, NULL, 1, 'project' FROM internal_unseen_project
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_units
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_facts
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_clusters
  UNION ALL -- advisories: they couldn't be read, are old, or have nothing on a machine.
  SELECT 'advisories', subject, machine, NULL, since, detail, NULL, 1, 'advisories'
  FROM internal_unseen_advisories WHERE reason IS NOT NULL AND expected
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 0, subject_type FROM internal_wrong_units
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 0, subject_type FROM internal_wrong_applications
) p
-- What begins on a machine while an apply has it drained, or reboots it, is that apply's work.
WHERE NOT EXISTS (SELECT 1 FROM host WHERE maintenance_until IS NOT NULL) OR NOT EXISTS (
  SELECT 1 FROM host INDEXED BY hosts_in_maintenance
  WHERE name = p.machine AND maintenance_until > (SELECT now FROM internal_clock) AND p.since >= maintenance_since);

CREATE VIEW runs AS
SELECT key AS run, kind, subject, actor, started_at, finished_at, outcome, detail, git_commit, git_dirty, reason
FROM run;

CREATE VIEW services AS
SELECT machine, name, coalesce(columns ->> 'active', moving ->> 'active') AS active, columns ->> 'enabled' AS enabled,
       first_seen, last_seen
FROM internal_facts WHERE kind = 'services';

CREATE VIEW syncs AS
SELECT a.cluster, a.api_group, a.namespace, a.name, s.started_at, s.finished_at, s.phase, s.message,
       s.revision, s.dry_run, s.partial, s.retries, s.automated, s.initiated_by, s.cause, s.cancelled
FROM sync s
JOIN application a ON a.key = s.application;

CREATE VIEW units AS
SELECT i.id, p.id AS parent, i.machine, i.type, i.tags, shown.condition, s.origin, s.applied_at,
       v.verdict, v.detail, v.last_seen AS checked_at,
       coalesce(v.unknown_since, v.since) AS verdict_since,
       s.owes > 0 AS owes_run, s.wanted_spec AS spec_hash, i.description, i.manual
FROM state s
JOIN instance i ON i.key = s.instance
JOIN internal_shown_state shown ON shown.instance = s.instance
LEFT JOIN instance p ON p.key = i.parent
LEFT JOIN verdict v ON v.instance = s.instance AND v.void IS NULL;

CREATE VIEW users AS
SELECT machine, name, CAST(columns ->> 'uid' AS INT) AS uid, CAST(columns ->> 'gid' AS INT) AS gid,
       columns ->> 'home' AS home, columns ->> 'shell' AS shell, columns ->> 'groups' AS groups,
       columns ->> 'locked' AS locked, columns ->> 'expired' AS expired, first_seen, last_seen
FROM internal_facts WHERE kind = 'users';

CREATE VIEW vulnerabilities AS
SELECT m.name AS machine, i.name AS package, i.value AS version, a.id AS advisory, a.cves, x.severity, x.fixed_version,
       i.columns ->> 'available' AS available,
       -- A span also ends when only `available` does, so this goes back through those of the same version.
       (WITH RECURSIVE began(at) AS (
          SELECT p.since
          UNION
          SELECT s.first_seen
          FROM began
          CROSS JOIN fact_span s ON s.machine = p.machine AND s.ended_at = began.at
          CROSS JOIN fact_item former ON former.item = s.item
          WHERE (former.kind, former.key, former.value) = (i.kind, i.key, i.value))
        SELECT strftime('%Y-%m-%dT%H:%M:%SZ', min(at), 'unixepoch') FROM began) AS since
FROM internal_present_installations p
JOIN build_match x ON x.build = p.build
JOIN advisory a ON a.key = x.advisory
JOIN fact_item i ON i.item = p.item
JOIN fact_machine m ON m.key = p.machine;
