-- What was in sight, and when.

-- +goose Up

-- A stretch in which a subject was in sight, or was out of it for one reason. One without an until is as the last run
-- left it, and the view coverage brings it up to date.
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

-- While a kind has a row here, a query needs no pass over its subjects to learn which are out of sight.
CREATE TABLE coverage_mark (
  kind       TEXT PRIMARY KEY,
  gaps       TEXT NOT NULL,    -- the open ones, as JSON
  made_at    INTEGER NOT NULL, -- in Unix seconds
  expires_at INTEGER           -- when the first subject would go quiet
) STRICT, WITHOUT ROWID;

-- What a prune keeps of the spans and the coverage that it drops, so that it changes no rate.
ALTER TABLE deploy ADD COLUMN degraded INTEGER NOT NULL DEFAULT 0; -- a pruned span showed that its app went Degraded
ALTER TABLE application ADD COLUMN outages_pruned_before TEXT;
UPDATE application SET outages_pruned_before = (SELECT pruned_before FROM project);
CREATE TABLE pruned_cluster_gap (
  subject TEXT NOT NULL, -- a cluster, or an app as cluster/namespace/name
  since   TEXT NOT NULL,
  until   TEXT NOT NULL,
  PRIMARY KEY (subject, since)
) STRICT, WITHOUT ROWID;

-- The rest is what the runs and the spans show of the past.

-- The stretches in which runs followed each other soon enough. A run over the hosts or the facts counts if it took in
-- all machines, since their own rows say which of them it saw.
CREATE TEMP TABLE watched AS
WITH look AS (
  SELECT key, CASE kind WHEN 'hosts' THEN 'checks' WHEN 'cd' THEN 'cluster' ELSE kind END AS kind,
         iif(kind = 'cd', subject, NULL) AS cluster, started_at, finished_at,
         kind <> 'cd' OR outcome <> 'unknown' AND NOT partial AS saw,
         coalesce(max_age, max(max_age) OVER (PARTITION BY kind, subject), 86400) AS max_age
  FROM run
  WHERE outcome IN ('ok', 'absent', 'unknown') AND (kind = 'cd' OR kind IN ('hosts', 'facts') AND subject = 'all')
), marked AS (
  SELECT *, (lag(saw) OVER in_turn
             AND unixepoch(started_at) - unixepoch(lag(finished_at) OVER in_turn) <= lag(max_age) OVER in_turn)
            IS NOT 1 AS begins
  FROM look
  WINDOW in_turn AS (PARTITION BY kind, cluster ORDER BY key)
), numbered AS (
  SELECT *, sum(begins) OVER (PARTITION BY kind, cluster ORDER BY key) AS stretch FROM marked
)
SELECT kind, cluster, min(started_at) AS since, max(finished_at) AS until, max(max_age) AS max_age
FROM numbered
WHERE saw
GROUP BY kind, cluster, stretch;

-- The stretches in which some check of a machine could look.
CREATE TEMP TABLE answering AS
WITH span AS (
  SELECT machine, first_seen AS since, ended_at AS until FROM verdict_span WHERE verdict <> 'unknown'
  UNION
  SELECT i.machine, v.first_seen, v.last_seen
  FROM verdict v JOIN instance i ON i.key = v.instance
  WHERE v.verdict <> 'unknown'
), marked AS (
  SELECT *, (since <= max(until) OVER (
    PARTITION BY machine ORDER BY since, until ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) IS NOT 1 AS begins
  FROM span
  WHERE machine IS NOT NULL
), numbered AS (
  SELECT *, sum(begins) OVER (PARTITION BY machine ORDER BY since, until) AS stretch FROM marked
)
SELECT machine, min(since) AS since, max(until) AS until FROM numbered GROUP BY machine, stretch;

INSERT INTO coverage_span (kind, subject, machine, cluster, since, until, seen, max_age)
SELECT kind, cluster, NULL, cluster, since, until, 1, max_age FROM watched WHERE kind = 'cluster'
UNION ALL
SELECT w.kind, a.machine, a.machine, NULL, max(a.since, w.since), min(a.until, w.until), 1, w.max_age
FROM watched w
JOIN answering a ON a.since <= w.until AND a.until >= w.since
WHERE w.kind = 'checks'
UNION ALL -- How a machine's facts went is known only since they go as now.
SELECT w.kind, m.name || '/' || l.kind, m.name, NULL, max(l.since, w.since), min(l.seen_at, w.until), 1, w.max_age
FROM watched w
JOIN fact_poll l ON l.outcome = 'ok' AND l.since <= w.until AND l.seen_at >= w.since
JOIN fact_machine m ON m.key = l.machine
WHERE w.kind = 'facts';

-- Between two stretches in sight lies a gap.
INSERT INTO coverage_span (kind, subject, machine, cluster, since, until, seen, reason)
SELECT kind, subject, machine, cluster, until, resumed, 0, iif(kind <> 'facts' AND EXISTS (
  SELECT 1 FROM change c
  WHERE c.not_after BETWEEN gap.until AND gap.resumed AND c.kind = 'reachability' AND c.subject = gap.subject
    AND c.new = 'unreachable'), 'unreachable', 'quiet')
FROM (
  SELECT *, lead(since) OVER (PARTITION BY kind, subject ORDER BY since, rowid) AS resumed FROM coverage_span) gap
WHERE resumed IS NOT NULL;

-- A subject's last stretch stays open, so that the next run can go on with it.
UPDATE coverage_span SET last_seen = until, until = NULL
WHERE rowid IN (
  SELECT first_value(rowid) OVER (PARTITION BY kind, subject ORDER BY since DESC, rowid DESC)
  FROM coverage_span WHERE seen);

-- A check that could not look, while others of its machine could.
INSERT INTO coverage_span (kind, subject, machine, since, until, seen, reason, detail)
SELECT 'checks', s.id, s.machine, s.first_seen, s.ended_at, 0, 'unknown', s.detail
FROM verdict_span s
WHERE s.verdict = 'unknown' AND (s.machine IS NULL OR EXISTS (
  SELECT 1 FROM coverage_span c
  WHERE c.kind = 'checks' AND c.subject = s.machine AND c.seen
    AND c.since < s.ended_at AND coalesce(c.until, c.last_seen) > s.first_seen));

DROP TABLE watched;
DROP TABLE answering;
