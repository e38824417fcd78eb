-- Each app, once for each stretch in which it kept its project and labels.
SELECT a.key, a.cluster, a.namespace, a.name, a.owner, a.created_at, a.gone_at,
       a.pruned_before, a.pruned_deploys, a.pruned_failures, a.outages_pruned_before, e.era, e.project, e.labels,
       coalesce((SELECT ended_at FROM former_team WHERE application = a.key AND era = e.era - 1), '') AS era_began,
       e.ended_at AS era_ended
FROM (
  SELECT application, era, project, labels, ended_at FROM former_team
  UNION ALL
  SELECT key, era, project, labels, '9999' FROM application) e
CROSS JOIN application a ON a.key = e.application
