SELECT a.cluster, a.api_group, a.namespace, a.name, nullif(d.history_id, -1) AS history_id, d.revision,
       d.started_at, d.deployed_at, d.automated, d.initiated_by, d.partial, d.rollback, d.images, d.settings_changed,
       iif(t.era IS NULL, a.project, t.project) AS project, iif(t.era IS NULL, a.labels, t.labels) AS labels
FROM deploy d
JOIN application a ON a.key = d.application
LEFT JOIN former_team t ON t.application = d.application AND t.era = d.era
