-- The problems that have begun or ended since they were last logged. It leaves out the kinds that show as a verdict,
-- a reachability, an apply, a health or a sync, and with them the views that cost a pass over every unit.
WITH now AS MATERIALIZED (
  SELECT kind, subject, machine, cluster, min(detail) AS detail
  FROM (
    SELECT kind, subject_type, subject, machine, cluster, detail
    FROM internal_unseen_clusters
    WHERE kind NOT IN ('cluster', 'unknown')
    UNION ALL
    -- Only time makes an app stuck, and only git knows that one is behind while CD still calls it Synced.
    SELECT kind, subject_type, subject, machine, cluster, detail
    FROM internal_wrong_applications
    WHERE kind = 'stuck'
       OR kind = 'behind' AND subject IN (
         SELECT subject FROM internal_watched_applications CROSS JOIN application USING (key) WHERE sync = 'Synced')
  )
  WHERE subject_type = 'cluster' OR kind <> 'quiet'
  GROUP BY kind, subject
)
SELECT TRUE AS began, kind, subject, machine, cluster, detail
FROM now
WHERE (kind, subject) NOT IN (SELECT kind, subject FROM logged_problem)
UNION ALL
SELECT FALSE, kind, subject, machine, cluster, NULL
FROM logged_problem
WHERE cluster IS NOT NULL AND (kind, subject) NOT IN (SELECT kind, subject FROM now)
  AND (kind <> 'behind' OR subject NOT IN (
    SELECT subject FROM internal_watched_applications CROSS JOIN application USING (key) WHERE behind))
