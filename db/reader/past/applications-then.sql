SELECT cluster, api_group, namespace, name,
       max(value) FILTER (WHERE field = 'live_revision') AS live_revision,
       max(value) FILTER (WHERE field = 'sync') AS sync,
       max(value) FILTER (WHERE field = 'health') AS health,
       CAST(max(value) FILTER (WHERE field = 'automated') AS INTEGER) AS automated,
       CAST(max(value) FILTER (WHERE field = 'self_heal') AS INTEGER) AS self_heal,
       CAST(max(value) FILTER (WHERE field = 'prune') AS INTEGER) AS prune,
       max(value) FILTER (WHERE field = 'target_revision') AS target_revision,
       max(value) FILTER (WHERE field = 'repo_url') AS repo_url,
       max(value) FILTER (WHERE field = 'path') AS path,
       max(value) FILTER (WHERE field = 'destination_server') AS destination_server,
       max(value) FILTER (WHERE field = 'destination_namespace') AS destination_namespace,
       max(value) FILTER (WHERE field = 'project') AS project,
       max(value) FILTER (WHERE field = 'labels') AS labels,
       max(value) FILTER (WHERE field = 'images') AS images,
       max(first_seen) FILTER (WHERE field IN ('live_revision', 'sync', 'health')) AS first_seen,
       min(last_seen) FILTER (WHERE field IN ('live_revision', 'sync', 'health')) AS last_seen
FROM (
  SELECT * FROM application_history WHERE ended_at > (SELECT at FROM internal_then)
  UNION ALL
  SELECT * FROM application_history WHERE ended_at IS NULL)
WHERE first_seen <= (SELECT at FROM internal_then)
GROUP BY cluster, api_group, namespace, name
UNION ALL -- Before the first look at an app, its deploys say what ran, unless CD had dropped a later one.
SELECT a.cluster, a.api_group, a.namespace, a.name, d.revision, NULL, NULL,
       NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, d.deployed_at, NULL
FROM internal_then t
CROSS JOIN application a
CROSS JOIN deploy d ON d.application = a.key AND (d.deployed_at, d.history_id) = (
  SELECT deployed_at, history_id FROM deploy
  WHERE application = a.key AND deployed_at <= t.at
  ORDER BY deployed_at DESC, history_id < 0 DESC, history_id DESC LIMIT 1)
WHERE NOT EXISTS (SELECT 1 FROM application_span WHERE application = a.key AND first_seen <= t.at)
  AND a.spec_since > t.at
  AND (a.gone_at IS NULL OR a.gone_at > t.at)
  AND NOT EXISTS (
    SELECT 1 FROM deploy_gap WHERE application = a.key AND missed > 0 AND not_before < t.at AND not_after > t.at)
