-- What is known to be wrong with units. Each has only the first kind that fits.
WITH RECURSIVE judged AS (
  SELECT i.key, i.id, i.type, i.machine, i.host, s.failure, s.failed_at, s.owes, s.owed_at, v.verdict, v.detail, v.since,
    s.recorded_triggers GLOB 'rotated/*' AS is_rotated,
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
),
wrong AS MATERIALIZED (SELECT * FROM judged WHERE kind IS NOT NULL),
-- A fault explains those of the units that depend on it, also through a few that have no check to show it.
-- One that can't be seen now explains none, or live faults would be folded beneath what hides it.
-- Only the least cause will be shown, so no other need be passed on.
direct(key, cause) AS MATERIALIZED (
  SELECT d.unit, min(wrong.id) FROM wrong CROSS JOIN dependency d ON d.needs = wrong.key
  WHERE kind = 'failed-apply'
     OR verdict IS NOT 'unknown' AND (SELECT reachable FROM host WHERE key = wrong.host) IS NOT 0
  GROUP BY d.unit
),
fault(key, cause, hops) AS (
  SELECT direct.key, cause, direct.key > 0 -- a junction is no hop
  FROM direct
  CROSS JOIN instance i ON i.key = direct.key
  WHERE i.key < 0 OR NOT i.checkable AND i.host IS NOT NULL AND i.key NOT IN (SELECT key FROM wrong)
  UNION
  SELECT d.unit, fault.cause, fault.hops FROM fault CROSS JOIN dependency d ON d.needs = fault.key
  WHERE fault.hops > 0 AND d.unit < 0
  UNION
  SELECT d.unit, fault.cause, fault.hops + 1
  FROM fault
  CROSS JOIN dependency d ON d.needs = fault.key
  CROSS JOIN instance i ON i.key = d.unit
  WHERE fault.hops < 3 AND NOT i.checkable AND i.host IS NOT NULL AND d.unit NOT IN (SELECT key FROM wrong)
),
explained AS MATERIALIZED (
  SELECT key, min(cause) AS cause
  FROM (
    SELECT key, cause FROM direct
    UNION ALL
    SELECT d.unit, source.cause
    FROM (SELECT key, min(cause) AS cause FROM fault GROUP BY key) source
    CROSS JOIN dependency d ON d.needs = source.key)
  GROUP BY key
)
SELECT w.kind, 'unit' AS subject_type, w.id AS subject, w.machine, app.cluster,
  CASE w.kind WHEN 'failed-apply' THEN w.failed_at WHEN 'owed-run' THEN iif(w.owes, w.owed_at, NULL) ELSE w.since
  END AS since,
  CASE
    WHEN w.kind = 'failed-apply' THEN w.failure
    WHEN w.type = 'around' THEN w.machine || ' is still drained: its after has yet to run'
    WHEN w.kind = 'owed-run' AND w.is_rotated THEN 'a secret that it uses has changed since it ran'
    WHEN w.kind = 'owed-run' THEN iif(w.owes, 'a trigger has run since it did', 'its triggers have changed since it ran')
    WHEN w.verdict = 'fail' THEN w.detail
    ELSE 'when last seen: ' || coalesce(
      (SELECT detail FROM verdict_span WHERE id = w.id AND verdict = 'fail' ORDER BY rowid DESC), 'it failed')
  END AS detail,
  CASE
    WHEN w.kind = 'failed-apply' OR w.type = 'around' THEN NULL -- it takes someone's hand, whatever else is wrong
    WHEN NOT h.reachable THEN w.machine
    WHEN app.app_has_problem AND app.app IS NOT NULL THEN app.app
    -- What lies on a disk, such as a file or a package, doesn't change because a dependency did.
    WHEN w.kind = 'drift' AND w.type NOT IN ('task', 'service', 'application', 'http', 'port', 'query') THEN NULL
    ELSE explained.cause
  END AS caused_by
FROM wrong w
LEFT JOIN host h ON h.key = w.host
LEFT JOIN explained ON explained.key = w.key
LEFT JOIN internal_application_units app ON app.key = w.key
-- A unit that stands for an app has that app's grace.
WHERE w.kind = 'failed-apply' OR NOT app.app_has_problem OR app.app IS NULL OR NOT EXISTS (
  SELECT 1 FROM internal_graced_applications CROSS JOIN application USING (key)
  WHERE key = app.application
    AND (health IN ('Healthy', 'Suspended') OR coalesce(health, 'Progressing') = 'Progressing' AND health_in_grace)
    AND (sync = 'Synced' OR sync_in_grace) AND (behind IS NOT 1 OR behind_in_grace))
