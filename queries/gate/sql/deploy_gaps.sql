-- The stretches between :since and :until of whose deploys the store lacks some.
WITH app AS NOT MATERIALIZED (
  SELECT key, cluster || '/' || namespace || '/' || name AS subject, cluster, pruned_before, pruned_deploys
  FROM application
)
SELECT subject, NULL AS machine, cluster, not_before AS since, not_after AS until, 'dropped' AS reason,
       'CD had dropped ' || missed || ' of its deploys' AS detail, NULL AS missed
FROM deploy_gap g
CROSS JOIN app ON app.key = g.application
WHERE g.missed > 0 AND not_after >= :since AND not_before <= :until

UNION ALL -- CD numbers an app's deploys from 0.
SELECT subject, NULL, cluster, NULL, d.deployed_at, 'dropped', 'CD had already dropped its earlier deploys', NULL
FROM app
CROSS JOIN deploy d ON d.application = app.key AND (d.deployed_at, d.history_id) = (
  SELECT deployed_at, history_id FROM deploy
  WHERE application = app.key AND history_id >= 0
  ORDER BY deployed_at, history_id LIMIT 1)
WHERE d.history_id > 0 AND d.deployed_at > :since AND app.pruned_deploys = 0
  AND NOT EXISTS (SELECT 1 FROM deploy_gap WHERE application = app.key AND last_id = d.history_id - 1)

UNION ALL
SELECT cluster, NULL, cluster, NULL, max(pruned_before), 'pruned', 'its deploys were pruned', NULL
FROM app
WHERE pruned_before > :since AND pruned_deploys > 0
GROUP BY cluster
