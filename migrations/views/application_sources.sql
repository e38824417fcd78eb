SELECT a.cluster, a.api_group, a.namespace, a.name, s.position, s.repo_url, s.path, s.chart, s.target_revision, s.live_revision
FROM application_source s
JOIN application a ON a.key = s.application
