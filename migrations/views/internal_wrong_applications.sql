-- What is known to be wrong with applications. Under a cluster that can't be seen, that is old news.
WITH app AS MATERIALIZED (
  SELECT g.subject, a.cluster, a.health, a.sync, a.message, a.behind, a.behind_since,
         a.health_message, a.condition_type, a.condition_message,
         g.health_since, g.sync_since, g.health_in_grace, g.sync_in_grace, g.behind_in_grace,
         coalesce(a.live_revision, 'nothing') AS live, coalesce(a.head_revision, a.compared_revision) AS wanted,
         iif(a.unseen AND g.cluster_failure IS NOT NULL, a.cluster, NULL) AS caused_by,
         a.unwell_resources, a.hides_health, s.sync_began AS failed_at,
         CASE WHEN s.sync_has_failed IS NOT 1 THEN NULL
              WHEN s.cancelled THEN 'cancelled'
              WHEN s.phase = 'Running' THEN 'retrying' || coalesce(': ' || s.cause, '')
              ELSE s.phase || coalesce(': ' || s.failed_resource, '') || coalesce(': ' || coalesce(s.cause, s.message), '')
         END || iif(a.mixed, '; it left resources of two revisions', '') AS sync_failure
  FROM application a
  CROSS JOIN internal_rollouts s ON s.key = a.key
  CROSS JOIN internal_graced_applications g ON g.key = a.key
  WHERE a.gone_at IS NULL AND (
    a.health IS NOT 'Healthy' OR a.sync IS NOT 'Synced' OR a.behind OR a.condition_type IS NOT NULL OR s.sync_has_failed)
),
kinds(kind) AS (VALUES ('unhealthy'), ('stuck'), ('failed-sync'), ('app-error'), ('behind'), ('out-of-sync'))

-- Each app is tried against each kind. In a UNION, SQLite would compile app again for each of them.
SELECT kind, 'application' AS subject_type, subject, NULL AS machine, cluster,
  CASE kind
    WHEN 'failed-sync' THEN failed_at WHEN 'app-error' THEN NULL WHEN 'behind' THEN behind_since
    WHEN 'out-of-sync' THEN sync_since ELSE health_since
  END AS since,
  CASE kind
    WHEN 'failed-sync' THEN sync_failure
    WHEN 'app-error' THEN condition_type || coalesce(': ' || condition_message, '')
    WHEN 'behind' THEN 'at ' || iif(length(live) = 40, substr(live, 1, 8), live) || iif(
      live = wanted, ', with a change of its spec that is not synced',
      ', want ' || iif(length(wanted) = 40, substr(wanted, 1, 8), wanted))
    WHEN 'out-of-sync' THEN coalesce(sync, 'no sync status') || coalesce(': ' || message, '') || coalesce(
      (SELECT '; ' || (value ->> 'kind') || '/' || (value ->> 'name') || iif(value ->> 'requires_pruning', ' awaits a prune', '')
       FROM json_each(unwell_resources) WHERE value ->> 'sync' <> 'Synced'), '')
    ELSE coalesce(health, 'no health') || coalesce(': ' || coalesce(health_message, message), '') || coalesce(
      (SELECT iif(instr(health_message, value ->> 'name'), '', '; ' || (value ->> 'kind') || '/' || (value ->> 'name'))
       FROM json_each(unwell_resources) WHERE value ->> 'health' = health),
      iif(hides_health, '; CD names its resources only with controller.resource.health.persist', ''))
  END AS detail,
  caused_by
FROM app
CROSS JOIN kinds
WHERE CASE kind
  -- Its health is bad, or CD has given it none in all its grace.
  WHEN 'unhealthy' THEN iif(health IS NULL, NOT health_in_grace, health NOT IN ('Healthy', 'Suspended', 'Progressing'))
  -- It has been Progressing for longer than that.
  WHEN 'stuck' THEN health = 'Progressing' AND NOT health_in_grace
  -- Its last real sync failed, or has failed and is being tried again.
  WHEN 'failed-sync' THEN sync_failure IS NOT NULL
  -- CD has put an error on it, other than the one that repeats a failed sync.
  WHEN 'app-error' THEN condition_type <> 'SyncError' OR condition_type IS NOT NULL AND sync_failure IS NULL
  -- What runs isn't the revision that it should run, and its grace is over.
  WHEN 'behind' THEN behind AND NOT behind_in_grace
  -- It isn't Synced, its grace is over, and none of those is why.
  WHEN 'out-of-sync' THEN sync IS NOT 'Synced' AND NOT sync_in_grace
    AND (behind IS NOT 1 OR behind_in_grace) AND sync_failure IS NULL AND condition_type IS NULL
END
