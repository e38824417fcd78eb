-- Deploys, lead time, change failure rate and time to restore, per project or label.
-- deploys counts the rows of that view, and rollbacks those of them that went back.
-- failed_syncs counts the full, real syncs that ended Failed or Error, but for those that someone cancelled.
-- failure_rate is failed_syncs / (deploys + failed_syncs).
-- change_failure_rate is the share of deploys after which the app went Degraded or was rolled back,
-- among those whose outcome we were there to see.
-- lead_time_minutes is the median from each commit to the deploy that first contained it. It needs --git,
-- and counts only commits that are known to touch the app's paths.
-- What happened counts for the project and the labels that the app had when that was first seen.
-- An outage runs from when an app went Degraded until it was next Healthy;
-- minutes_to_restore is the mean of those that ended.
-- missed_deploys had left CD's history before it was observed, and are in no other figure.
-- Where some of the window wasn't seen, a count is of what was, and is NULL and not 0 if that is nothing.
-- Deploys count as seen where CD's history still had them. Without since, the time before the first look is no gap.
-- A figure is NULL if a prune has dropped some of its rows: give a since after the prune's time.
-- param since (time, optional): The start of the window; by default all history.
-- param until (time, default now): Its end.
-- param label (text, optional): Group by this label's value, and not by project.
-- include chosen-eras
, app AS MATERIALIZED (
  SELECT key, era, iif(:label IS NULL, project, (SELECT value FROM json_each(labels) WHERE key = :label)) AS grouping,
         cluster, cluster || '/' || namespace || '/' || name AS subject,
         max(coalesce(:since, ''), coalesce(created_at, ''), era_began) AS since,
         min(:until, coalesce(gone_at, :until), era_ended) AS until,
         pruned_before, pruned_deploys, pruned_failures, outages_pruned_before
  FROM chosen
), degraded AS MATERIALIZED (
  SELECT application, first_seen, coalesce(began_at, first_seen) AS began FROM application_span
  WHERE ended_at >= coalesce(:since, '') AND field = 'health' AND value = 'Degraded'
  UNION ALL
  SELECT application, first_seen, coalesce(began_at, first_seen) FROM application_span
  WHERE ended_at IS NULL AND field = 'health' AND value = 'Degraded'
), outage AS (
  SELECT application, min(began) AS began, min(first_seen) AS seen, restored
  FROM (
    SELECT d.application, d.began, d.first_seen, coalesce(
      (SELECT coalesce(began_at, first_seen) FROM application_span INDEXED BY application_span_by_field
       WHERE application = d.application AND field = 'health' AND ended_at >= d.first_seen
         AND value = 'Healthy' AND first_seen >= d.first_seen AND coalesce(began_at, first_seen) >= d.began
       ORDER BY ended_at, rowid LIMIT 1),
      (SELECT coalesce(began_at, first_seen) FROM application_span INDEXED BY application_span_by_field
       WHERE application = d.application AND field = 'health' AND ended_at IS NULL AND value = 'Healthy')) AS restored
    FROM degraded d)
  GROUP BY application, restored
), reign AS (
  SELECT application, era, deployed_at, rollback, witnessed, degraded, coalesce(started_at, deployed_at) AS began,
         lead(coalesce(started_at, deployed_at), 1, '9999') OVER in_turn AS ended,
         lead(rollback) OVER in_turn AS was_rolled_back
  FROM deploy
  WHERE deployed_at >= coalesce(:since, '')
  WINDOW in_turn AS (PARTITION BY application ORDER BY deployed_at, history_id < 0, history_id)
), event(application, era, deploys, went_wrong, rollbacks, failed, cancelled, outages, seconds, missed) AS (
  SELECT application, era, 1,
         iif(witnessed, was_rolled_back IS 1 OR r.degraded OR EXISTS (
           SELECT 1 FROM degraded d
           WHERE d.application = r.application AND d.began >= r.began AND d.began < r.ended), NULL),
         rollback, 0, 0, 0, NULL, 0
  FROM reign r
  WHERE deployed_at <= :until
  UNION ALL
  SELECT application, era, 0, NULL, NULL, NOT cancelled, cancelled, 0, NULL, 0 FROM sync
  WHERE started_at BETWEEN coalesce(:since, '') AND :until
    AND phase IN ('Failed', 'Error') AND NOT dry_run AND NOT partial
  UNION ALL
  SELECT application, (SELECT count(*) FROM former_team WHERE application = outage.application AND ended_at <= seen),
         0, NULL, NULL, 0, 0, 1, unixepoch(restored) - unixepoch(began), 0 FROM outage
  WHERE began BETWEEN coalesce(:since, '') AND :until
  UNION ALL
  SELECT application, (SELECT count(*) FROM former_team WHERE application = g.application AND ended_at <= not_after),
         0, NULL, NULL, 0, 0, 0, NULL, missed
  FROM deploy_gap g
  WHERE not_after >= coalesce(:since, '') AND not_before <= :until
), lead_time AS (
  SELECT app.grouping, max(0, unixepoch(s.deployed_at) - unixepoch(c.committed_at)) AS seconds
  FROM app
  CROSS JOIN shipment s ON s.application = app.key AND s.deployed_at BETWEEN coalesce(:since, '') AND :until
  CROSS JOIN git_commit c ON c.revision = s.revision
  WHERE s.is_own AND app.era = (SELECT max(era) FROM deploy WHERE application = app.key AND deployed_at = s.deployed_at)
), median AS MATERIALIZED (
  SELECT grouping, avg(seconds) AS seconds
  FROM (
    SELECT *, row_number() OVER (PARTITION BY grouping ORDER BY seconds) AS place,
           count(*) OVER (PARTITION BY grouping) AS places
    FROM lead_time)
  WHERE place IN ((places + 1) / 2, places / 2 + 1)
  GROUP BY grouping
), gap(subject, since, until) AS MATERIALIZED (
  SELECT subject, coalesce(since, ''), coalesce(until, '9999') FROM coverage_span
  WHERE kind = 'cluster' AND NOT seen AND reason <> 'pruned'
  UNION ALL
  SELECT subject, coalesce(at, ''), '9999' FROM internal_sight_cluster WHERE NOT seen
  UNION ALL
  SELECT subject, since, until FROM pruned_cluster_gap
  UNION ALL
  SELECT subject, '', min(since) FROM coverage_span
  WHERE kind = 'cluster' AND subject = cluster AND :since IS NOT NULL
  GROUP BY subject
), lack AS MATERIALIZED (
  -- What the store lacks of the part of the window in which each app existed.
  SELECT grouping, max(unwatched_until IS NOT NULL) AS unwatched,
         -- A later look finds the deploys of a gap in CD's history, unless CD has dropped them.
         max(unwatched_until IS '9999' OR history_is_short) AS deploys_unknown,
         max(deploys_pruned) AS deploys_pruned, max(outages_pruned) AS outages_pruned
  FROM (
    SELECT grouping,
           (SELECT max(until) FROM gap
            WHERE subject IN (app.cluster, app.subject) AND max(since, app.since) < min(until, app.until))
             AS unwatched_until,
           (SELECT history_id > 0 AND deployed_at > coalesce(:since, '') AND app.pruned_deploys = 0 FROM deploy
            WHERE application = app.key AND history_id >= 0 ORDER BY deployed_at, history_id LIMIT 1) IS 1
             AS history_is_short,
           (pruned_before > coalesce(:since, '') AND pruned_deploys + pruned_failures > 0) IS 1 AS deploys_pruned,
           (outages_pruned_before > coalesce(:since, '')) IS 1 AS outages_pruned
    FROM app
    WHERE app.until >= coalesce(:since, ''))
  GROUP BY grouping
), total AS (
  SELECT grouping, sum(deploys) AS deploys, sum(failed) AS failed, sum(outages) AS outages, avg(seconds) AS seconds,
         sum(missed) AS missed, avg(went_wrong) AS went_wrong, sum(rollbacks) AS rollbacks, sum(cancelled) AS cancelled
  FROM (
    SELECT app.grouping, e.* FROM event e CROSS JOIN app ON app.key = e.application AND app.era = e.era
    UNION ALL -- A group of which something isn't known has a row, though nothing was seen to happen.
    SELECT grouping, NULL, NULL, 0, NULL, NULL, 0, 0, 0, NULL, 0 FROM lack
    WHERE unwatched OR deploys_unknown OR deploys_pruned OR outages_pruned)
  GROUP BY grouping
), known AS (
  SELECT t.grouping, missed, rollbacks,
         iif(deploys_pruned OR deploys = 0 AND (deploys_unknown OR missed > 0), NULL, deploys) AS deploys,
         iif(deploys_pruned OR failed = 0 AND unwatched, NULL, failed) AS failed,
         iif(deploys_pruned OR cancelled = 0 AND unwatched, NULL, cancelled) AS cancelled,
         iif(outages_pruned OR outages = 0 AND unwatched, NULL, outages) AS outages,
         iif(outages_pruned, NULL, seconds) AS seconds_to_restore,
         iif(deploys_pruned, NULL, went_wrong) AS went_wrong,
         iif(deploys_pruned, NULL, (SELECT seconds FROM median WHERE grouping IS t.grouping)) AS lead_seconds
  FROM total t
  LEFT JOIN lack ON lack.grouping IS t.grouping
)
SELECT grouping, deploys, failed AS failed_syncs,
       round(1.0 * failed / nullif(deploys + failed, 0), 3) AS failure_rate,
       outages, round(seconds_to_restore / 60, 1) AS minutes_to_restore,
       iif(deploys IS NULL, nullif(missed, 0), missed) AS missed_deploys,
       round(lead_seconds / 60, 2) AS lead_time_minutes, round(went_wrong, 3) AS change_failure_rate,
       CASE WHEN deploys = 0 THEN 0 WHEN deploys > 0 THEN rollbacks END AS rollbacks, cancelled
FROM known
ORDER BY 1
