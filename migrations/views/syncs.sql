SELECT a.cluster, a.api_group, a.namespace, a.name, s.started_at, s.finished_at, s.phase, s.message,
       s.revision, s.dry_run, s.partial, s.retries, s.automated, s.initiated_by, s.cause, s.cancelled
FROM sync s
JOIN application a ON a.key = s.application
