SELECT a.cluster, a.api_group, a.namespace, a.name, g.not_before, g.not_after, g.missed
FROM deploy_gap g
JOIN application a ON a.key = g.application
WHERE g.missed > 0
