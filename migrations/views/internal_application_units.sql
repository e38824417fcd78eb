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
WHERE i.type = 'application'
