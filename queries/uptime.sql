-- Each application's share of watched time that it was Healthy, and the share that was watched.
-- Both are from 0 to 1. watched is of the part of the window in which the app existed.
-- uptime is NULL where nothing was watched. A rollout, while it is Progressing, doesn't count as Healthy.
-- param since (time, default 30d): The start of the window.
-- param until (time, default now): Its end.
-- rests on: nothing
-- include chosen-apps
, app AS MATERIALIZED (
  SELECT key, cluster, namespace, name, cluster || '/' || namespace || '/' || name AS subject,
         unixepoch(max(:since, min(coalesce(created_at, spec_since), spec_since))) AS since,
         min(unixepoch(min(:until, coalesce(gone_at, :until))), (SELECT now FROM internal_clock)) AS until
  FROM chosen
  WHERE coalesce(gone_at, :until) >= :since AND min(coalesce(created_at, spec_since), spec_since) <= :until
), stretch AS MATERIALIZED (
  SELECT subject, seen, coalesce(unixepoch(since), 0) AS since, unixepoch(coalesce(until, :until)) AS until
  FROM coverage
  WHERE kind = 'cluster' AND seen = (subject = cluster) AND coalesce(until, :until) >= :since
), sight AS MATERIALIZED (
  -- The cluster's time in sight counts for an app. Whatever of that it was itself out of sight counts against it.
  SELECT app.key, 1 AS sign, max(app.since, c.since) AS since, min(app.until, c.until) AS until
  FROM app CROSS JOIN stretch c ON c.subject = app.cluster AND c.seen
  UNION ALL
  SELECT app.key, -1, max(app.since, c.since, gap.since), min(app.until, c.until, gap.until)
  FROM app
  CROSS JOIN stretch gap ON gap.subject = app.subject AND NOT gap.seen
  CROSS JOIN stretch c ON c.subject = app.cluster AND c.seen
), health AS (
  SELECT sight.key, s.value, sight.sign * max(0,
           min(sight.until, coalesce(unixepoch(s.ended_at), sight.until)) - max(sight.since, unixepoch(s.first_seen)))
           AS seconds
  FROM sight
  CROSS JOIN application_span s INDEXED BY application_span_by_field ON s.application = sight.key AND s.field = 'health'
  WHERE sight.since < sight.until AND (s.ended_at IS NULL OR s.ended_at >= :since)
), total AS MATERIALIZED (
  SELECT key, sum(seconds) AS watched, total(seconds) FILTER (WHERE value = 'Healthy') AS healthy FROM health GROUP BY key
)
SELECT cluster, namespace, name, round(healthy / nullif(watched, 0), 5) AS uptime,
       round(1.0 * coalesce(watched, 0) / max(until - since, 1), 5) AS watched
FROM app
LEFT JOIN total USING (key)
ORDER BY 4 NULLS LAST, cluster, namespace, name
