-- One application's timeline of commits, syncs, deploys, health, gaps and deletions, oldest first.
-- Commits are those that its deploys brought, and need --git.
-- param name (app): The application, as name or namespace/name, or a glob of one.
-- param since (time, optional): Only what happened from then on.
-- rests on: applications, application_history, commits, deploy_gaps, deploys, syncs
-- include chosen-apps
, app AS MATERIALIZED (
  SELECT key, cluster, namespace, name, cluster || '/' || namespace || '/' || name AS subject, created_at, gone_at
  FROM chosen
  WHERE name GLOB :name OR instr(:name, '/') AND namespace || '/' || name GLOB :name
), presence AS MATERIALIZED (
  -- Changes have no index by subject, but a span ends when an app goes, and one begins when it is back.
  SELECT subject, not_after AS at, new FROM change
  WHERE kind = 'application' AND old IS NOT NULL AND not_after IN (
    SELECT s.ended_at FROM app CROSS JOIN application_span s ON s.application = app.key AND s.field = 'health'
    UNION
    SELECT s.first_seen FROM app CROSS JOIN application_span s ON s.application = app.key AND s.field = 'health')
), event(application, at, turn, kind, revision, detail, who) AS (
  SELECT app.key, c.committed_at, 0, 'commit', c.revision, c.subject, c.author
  FROM app CROSS JOIN shipment s ON s.application = app.key CROSS JOIN git_commit c ON c.revision = s.revision

  UNION ALL
  SELECT app.key, s.started_at, 1 + s.ordinal, 'sync', s.revision,
         iif(s.cancelled, 'cancelled', s.phase) || iif(s.dry_run, ', a dry run', '') || iif(s.partial, ', partial', '')
           || iif(s.retries, ', retries: ' || s.retries, '')
           || coalesce(': ' || s.failed_resource, '') || coalesce(': ' || s.cause, ''),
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
  WHERE g.missed > 0

  UNION ALL
  SELECT key, at, 1e15, 'gone', NULL, 'it is no longer listed', NULL
  FROM (
    SELECT key, gone_at AS at FROM app WHERE gone_at IS NOT NULL -- which outlasts a prune
    UNION
    SELECT key, at FROM presence JOIN app USING (subject) WHERE new = 'gone')

  UNION ALL
  SELECT key, at, 2e15, 'back', NULL, 'it is listed again', NULL FROM presence JOIN app USING (subject) WHERE new = 'present'

  UNION ALL
  -- This shows even if it was never seen to be gone.
  SELECT key, created_at, -1, 'created', NULL, 'it was deleted and made anew', NULL
  FROM app WHERE EXISTS (SELECT 1 FROM deploy WHERE application = app.key AND deployed_at < app.created_at)
)
SELECT e.at, app.cluster, app.namespace, app.name, e.kind, e.revision, e.detail, e.who
FROM event e
JOIN app ON app.key = e.application
WHERE e.at >= coalesce(:since, '')
ORDER BY e.at, e.turn, app.cluster, app.namespace, app.name
