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
  AND NOT s.ghost
