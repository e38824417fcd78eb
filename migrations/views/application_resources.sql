SELECT a.cluster, a.api_group, a.namespace, a.name, r.value ->> 'kind' AS kind,
       r.value ->> 'namespace' AS resource_namespace, r.value ->> 'name' AS resource, r.value ->> 'sync' AS sync,
       r.value ->> 'health' AS health, coalesce(r.value ->> 'requires_pruning', 0) AS requires_pruning
FROM application a
CROSS JOIN json_each(a.unwell_resources) r
WHERE a.gone_at IS NULL
