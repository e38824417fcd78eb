-- Which machines, units and clusters we haven't been able to see, and for how long.
-- since is when each was last seen or, for a unit, when its unknowns began. It is NULL for what was never seen.
-- param stale (time, default 24h): Also list what no observer has looked at since then.
-- rests on: nothing
WITH blind(kind, subject, why, since) AS (
  SELECT 'cluster', name,
         CASE WHEN outcome = 'unknown' THEN detail
              WHEN outcome IS NULL THEN 'never observed'
              ELSE 'not observed lately' END,
         last_contact
  FROM clusters
  WHERE NOT retired AND (outcome IS NULL OR outcome = 'unknown' OR last_contact < :stale)

  UNION ALL
  SELECT 'machine', name,
         CASE WHEN NOT reachable THEN detail
              WHEN reachable IS NULL THEN 'never observed'
              ELSE 'not observed lately' END,
         last_contact
  FROM machines
  WHERE reachable IS NOT 1 OR last_contact < :stale

  UNION ALL
  SELECT 'unit', i.id,
         CASE WHEN v.verdict IS NULL THEN 'never checked' WHEN v.void = 'address' THEN 'not checked at its new address'
              WHEN v.verdict = 'unknown' THEN v.detail ELSE 'not checked lately' END,
         coalesce(v.unknown_since, v.last_seen)
  FROM instance i
  JOIN state s ON s.instance = i.key
  LEFT JOIN verdict v ON v.instance = i.key
  WHERE (i.checkable OR i.type = 'application') AND NOT s.ghost
    AND (v.verdict IS NULL OR v.verdict = 'unknown' OR v.void = 'address' OR v.last_seen < :stale)
)
SELECT kind, subject, why, since, (unixepoch() - unixepoch(since)) / 60 AS minutes
FROM blind
ORDER BY kind, since, subject
