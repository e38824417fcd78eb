-- The apps that are expected to be seen: those that are there, in the namespaces that the manifest asks for.
SELECT a.key, a.cluster, a.namespace, a.name, a.observed_at, a.unseen,
       a.cluster || '/' || a.namespace || '/' || a.name AS subject, c.failure AS cluster_failure,
       coalesce((c.config ->> 'grace') / 1e9, 900) AS grace,
       -- What was last seen counts for two more minutes, since a watch confirms it only now and then.
       max(min(f.now, unixepoch(a.observed_at) + 120), unixepoch(a.observed_at)) AS as_of,
       f.now - unixepoch(a.observed_at) NOT BETWEEN f.min_age AND coalesce(c.max_age, f.default_max_age) AS overdue
FROM internal_freshness f
CROSS JOIN application a
CROSS JOIN cluster c ON c.name = a.cluster
WHERE a.gone_at IS NULL AND NOT c.retired
  AND (c.config ->> 'namespaces' IS NULL OR a.namespace IN (SELECT value FROM json_each(c.config, '$.namespaces')))
