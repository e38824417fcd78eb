-- What is known to be wrong with units. Each has only the first kind that fits.
WITH RECURSIVE judged AS NOT MATERIALIZED (
  SELECT i.key, i.id, i.type, i.machine, i.host, v.verdict, v.detail, v.since,
    CASE
      WHEN s.running_until > (SELECT now FROM internal_clock) THEN NULL
      -- failed-apply: a step failed, and the unit hasn't been current since.
      WHEN s.failure IS NOT NULL THEN 'failed-apply'
      -- owed-run: an around's after, so its machine is still drained.
      WHEN i.type = 'around' THEN iif(s.owes, 'owed-run', NULL)
      -- What a manual unit has to do is pending work.
      WHEN s.ghost OR i.manual THEN NULL
      -- drift: it was right, and when last seen it wasn't.
      WHEN s.drifted AND s.recorded_spec = s.wanted_spec THEN 'drift'
      -- failing: its check, as it stands, has never passed. An application has no record to tell that by.
      WHEN v.verdict = 'fail' OR v.verdict = 'unknown' AND v.previous = 'fail' THEN iif(
        i.host IS NULL AND EXISTS (SELECT 1 FROM verdict_span WHERE id = i.id AND verdict = 'pass'),
        'drift', 'failing')
      -- owed-run: a trigger has run since it did, or was found changed and has nothing left to do.
      WHEN s.owes OR s.recorded_triggers GLOB 'rotated/*' THEN 'owed-run'
      WHEN s.origin IS NOT NULL AND s.rollout IS NULL AND s.recorded_triggers IS NOT s.wanted_triggers AND NOT EXISTS (
        SELECT 1 FROM dependency d
        LEFT JOIN dependency member ON d.needs < 0 AND member.unit = d.needs
        CROSS JOIN state t ON t.instance = coalesce(member.needs, d.needs)
        WHERE d.unit = i.key AND d.triggers AND t.condition <> 'current') THEN 'owed-run'
    END AS kind
  FROM state s
  LEFT JOIN verdict v ON v.instance = s.instance AND v.void IS NULL
  CROSS JOIN instance i ON i.key = s.instance
  WHERE s.condition <> 'current' OR v.verdict = 'fail'
  LIMIT -1 -- or SQLite would work out the kind again for each mention of it
),
wrong AS MATERIALIZED (SELECT key, id, host, kind, verdict FROM judged WHERE kind IS NOT NULL),
-- A fault explains those of the units that depend on it, also through a few that have no check to show it.
-- One that can't be seen now explains none, or live faults would be folded beneath what hides it.
-- Only the least cause will be shown, so no other need be passed on.
fault(key, cause, hops, passes_on) AS (
  SELECT i.key, cause, i.key > 0, -- a junction is no hop
         i.key < 0 OR NOT i.checkable AND i.host IS NOT NULL AND i.key NOT IN (SELECT key FROM wrong)
  FROM (
    SELECT d.unit, min(wrong.id) AS cause FROM wrong CROSS JOIN dependency d ON d.needs = wrong.key
    WHERE kind = 'failed-apply'
       OR verdict IS NOT 'unknown' AND (SELECT reachable FROM host WHERE key = wrong.host) IS NOT 0
    GROUP BY d.unit)
  CROSS JOIN instance i ON i.key = unit
  UNION
  SELECT i.key, cause, hops + (i.key > 0), TRUE
  FROM fault
  CROSS JOIN dependency d ON d.needs = fault.key
  CROSS JOIN instance i ON i.key = d.unit
  WHERE passes_on AND iif(
    i.key < 0, hops > 0, hops < 3 AND NOT i.checkable AND i.host IS NOT NULL AND i.key NOT IN (SELECT key FROM wrong))
),
explained AS MATERIALIZED (
  SELECT coalesce(d.unit, source.key) AS key, min(cause) AS cause
  FROM (SELECT key, passes_on, min(cause) AS cause FROM fault GROUP BY key, passes_on) source
  LEFT JOIN dependency d ON d.needs = iif(passes_on, source.key, NULL)
  GROUP BY 1
)
SELECT w.kind, 'unit' AS subject_type, w.id AS subject, w.machine, app.cluster,
  CASE
    WHEN w.kind IN ('failing', 'drift') THEN w.since
    ELSE (SELECT iif(w.kind = 'failed-apply', failed_at, iif(owes, owed_at, NULL)) FROM state WHERE instance = w.key)
  END AS since,
  CASE
    WHEN w.kind IN ('failing', 'drift') THEN iif(w.verdict = 'fail', w.detail, 'when last seen: ' || coalesce(
      (SELECT detail FROM verdict_span WHERE id = w.id AND verdict = 'fail' ORDER BY rowid DESC), 'it failed'))
    ELSE (
      SELECT CASE
        WHEN w.kind = 'failed-apply' THEN failure
        WHEN w.type = 'around' THEN w.machine || ' is still drained: its after has yet to run'
        WHEN recorded_triggers GLOB 'rotated/*' THEN 'a secret that it uses has changed since it ran'
        WHEN owes THEN 'a trigger has run since it did'
        ELSE 'its triggers have changed since it ran'
      END
      FROM state WHERE instance = w.key)
  END AS detail,
  CASE
    WHEN w.kind = 'failed-apply' OR w.type = 'around' THEN NULL -- it takes someone's hand, whatever else is wrong
    WHEN w.host IN (SELECT key FROM host WHERE NOT reachable) THEN w.machine
    WHEN app.app IS NOT NULL AND app.app_has_problem THEN app.app
    -- What lies on a disk, such as a file or a package, doesn't change because a dependency did.
    WHEN w.kind = 'drift' AND w.type NOT IN ('task', 'service', 'application', 'http', 'port', 'query') THEN NULL
    -- The faults are followed only if some unit gets this far.
    WHEN w.key IN (SELECT unit FROM dependency) THEN (SELECT cause FROM explained WHERE key = w.key)
  END AS caused_by
FROM judged w
LEFT JOIN internal_application_units app ON app.key = w.key
-- A unit that stands for an app has that app's grace.
WHERE w.kind IS NOT NULL AND (app.app IS NULL OR w.kind = 'failed-apply' OR NOT app.app_has_problem OR NOT EXISTS (
  SELECT 1 FROM internal_graced_applications CROSS JOIN application USING (key)
  WHERE key = app.application
    AND (health IN ('Healthy', 'Suspended') OR coalesce(health, 'Progressing') = 'Progressing' AND health_in_grace)
    AND (sync = 'Synced' OR sync_in_grace) AND (behind IS NOT 1 OR behind_in_grace)))
