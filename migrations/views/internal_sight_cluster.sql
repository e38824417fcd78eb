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
GROUP BY subject
