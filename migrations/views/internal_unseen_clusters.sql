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
WHERE cluster IN (SELECT name FROM cluster WHERE NOT retired)
