-- The one rule for "this app runs its live revision well", which holds where neither obstacle is set. landed, the
-- condition of a unit and the problems all read it.
SELECT a.key, s.started_at AS sync_began, s.phase, s.message, s.cause, s.failed_resource, s.cancelled,
  -- Of the live revision itself. One that was live before, and whose sync ended well, has none.
  CASE
    WHEN s.phase <> 'Succeeded'
     AND (a.settled_revision IS NOT a.live_revision OR NOT s.partial AND s.revision = a.live_revision) THEN 'unfinished'
    WHEN a.settled_revision IS NOT a.live_revision THEN 'unproven' -- no full sync of it was seen to end well
  END AS sync_obstacle,
  -- Of each revision that is live.
  CASE
    WHEN a.deleting THEN 'deleting'
    WHEN a.health IS NOT 'Healthy' THEN 'unhealthy'
    WHEN a.status_lags THEN 'unassessed'
    -- Since 3.4, CD calls an app Healthy that lacks some of its resources.
    WHEN a.sync = 'OutOfSync' AND a.in_sync IS NOT 1 AND a.compared_revision = a.live_revision THEN 'out of sync'
  END AS status_obstacle,
  -- The failure of a sync is over once another revision has settled, as after a revert.
  s.phase = 'Running' AND s.retries > 0
    OR s.phase IN ('Failed', 'Error')
       AND (a.sync = 'Synced' AND a.compared_revision = a.settled_revision AND a.compared_revision <> s.revision)
           IS NOT 1 AS sync_has_failed
FROM application a
LEFT JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
