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
      AND (was_seen OR paired.seen IS NOT 0 OR turned_at > was_since)
