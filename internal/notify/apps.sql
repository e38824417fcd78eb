-- The apps, each with whether a rollout that is still within its grace is under way.
WITH app AS (
  SELECT a.*, g.*, s.revision AS sync_revision,
         s.phase IN ('Running', 'Terminating') AND s.retries = 0
           AND coalesce(unixepoch(a.reconciled_at), g.as_of) - unixepoch(s.started_at) < g.grace AS is_syncing
  FROM internal_graced_applications g
  CROSS JOIN application a ON a.key = g.key
  LEFT JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
)
SELECT subject, cluster, project, labels, live_revision AS revision, sync_revision,
       is_syncing
         OR coalesce(health, 'Progressing') = 'Progressing' AND health_in_grace
         OR sync IS NOT 'Synced' AND sync_in_grace
         OR behind AND behind_in_grace AS is_rolling_out,
       -- CD also calls an app Missing whose resources it is about to make, or is deleting.
       health = 'Missing' AND health_in_grace AND (
         is_syncing OR status_lags OR deleting
         OR iif(live_revision IS NULL, unixepoch(reconciled_at) - unixepoch(created_at) < grace,
                behind AND behind_in_grace)) AS expects_missing
FROM app
