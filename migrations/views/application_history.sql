SELECT a.cluster, a.api_group, a.namespace, a.name, s.field, s.value, s.first_seen,
       coalesce(s.last_seen, a.observed_at) AS last_seen, s.ended_at, coalesce(s.began_at, s.first_seen) AS began_at
FROM application_span s
JOIN application a ON a.key = s.application
