-- One application's timeline of commits, syncs, deploys, health and gaps, oldest first.
-- Commits are those that its deploys brought, and need --git.
-- param name (app): The application, as name or namespace/name, or a glob of one.
-- param since (time, optional): Only what happened from then on.
-- include chosen-apps
, app AS MATERIALIZED (
  SELECT key, cluster, namespace, name, gone_at FROM chosen
  WHERE name GLOB :name OR instr(:name, '/') AND namespace || '/' || name GLOB :name
), event(application, at, turn, kind, revision, detail, who) AS (
  SELECT app.key, c.committed_at, 0, 'commit', c.revision, c.subject, c.author
  FROM app CROSS JOIN shipment s ON s.application = app.key CROSS JOIN git_commit c ON c.revision = s.revision

  UNION ALL
  SELECT app.key, s.started_at, 1 + s.ordinal, 'sync', s.revision,
         iif(s.cancelled, 'cancelled', s.phase) || iif(s.dry_run, ', a dry run', '') || iif(s.partial, ', partial', '')
           || iif(s.retries, ', retries: ' || s.retries, '') || coalesce(': ' || s.cause, ''),
         coalesce(s.initiated_by, iif(s.automated, 'automated', NULL))
  FROM app CROSS JOIN sync s ON s.application = app.key

  UNION ALL
  SELECT app.key, d.deployed_at, iif(d.history_id < 0, 1e8, 1e3 + d.history_id), 'deploy', d.revision,
         nullif(concat_ws(', ', iif(d.rollback, 'a rollback', NULL), iif(d.partial, 'partial', NULL),
           iif(d.settings_changed, 'settings changed', NULL),
           (SELECT group_concat(value, ', ') FROM json_each(d.images))), ''),
         coalesce(d.initiated_by, iif(d.automated, 'automated', NULL))
  FROM app CROSS JOIN deploy d ON d.application = app.key

  UNION ALL
  SELECT app.key, coalesce(s.began_at, s.first_seen), 1e9 + s.rowid, 'health', NULL, s.value, NULL
  FROM app CROSS JOIN application_span s ON s.application = app.key AND s.field = 'health'
  WHERE s.value IS NOT NULL

  UNION ALL
  SELECT app.key, g.not_before, 1e15, 'gap', NULL,
         'missed deploys: ' || g.missed || ', between this time and ' || g.not_after, NULL
  FROM app CROSS JOIN deploy_gap g ON g.application = app.key

  UNION ALL
  SELECT key, gone_at, 1e15, 'gone', NULL, 'it is no longer listed', NULL FROM app WHERE gone_at IS NOT NULL
)
SELECT e.at, app.cluster, app.namespace, app.name, e.kind, e.revision, e.detail, e.who
FROM event e
JOIN app ON app.key = e.application
WHERE e.at >= coalesce(:since, '')
ORDER BY e.at, e.turn, app.cluster, app.namespace, app.name
