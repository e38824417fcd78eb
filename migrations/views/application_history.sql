SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen,
       coalesce(s.last_seen, a.observed_at) AS last_seen, s.ended_at, coalesce(s.began_at, s.first_seen) AS began_at
FROM application_span s
JOIN application a ON a.key = s.application
UNION ALL
SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen, s.last_seen, s.ended_at, s.first_seen
FROM former_spec s
JOIN application a ON a.key = s.application
UNION ALL -- The app's own row is the last span of each of those.
SELECT cluster, api_group, namespace, name, field, value, first_seen, observed_at, gone_at, first_seen
FROM (
  SELECT a.cluster, a.api_group, a.namespace, a.name, a.observed_at, a.gone_at, f.column1 AS field,
         coalesce(a.spec_edited_at ->> f.column1, a.spec_since) AS first_seen,
         CAST(CASE f.column1
           WHEN 'automated' THEN automated WHEN 'self_heal' THEN self_heal WHEN 'prune' THEN prune
           WHEN 'target_revision' THEN target_revision WHEN 'repo_url' THEN repo_url WHEN 'path' THEN path
           WHEN 'destination_server' THEN destination_server WHEN 'destination_namespace' THEN destination_namespace
           WHEN 'project' THEN project WHEN 'labels' THEN labels WHEN 'images' THEN images
         END AS TEXT) AS value
  FROM application a
  CROSS JOIN (VALUES ('automated'), ('self_heal'), ('prune'), ('target_revision'), ('repo_url'), ('path'),
                     ('destination_server'), ('destination_namespace'), ('project'), ('labels'), ('images')) f)
WHERE value IS NOT NULL
