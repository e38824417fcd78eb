-- A wave is the dense rank of a depth within its phase, reversed for a destroy. A depth counts
-- units that aren't in the plan, so the order holds through them too.
, level(place, depth, wave) AS MATERIALIZED (
  SELECT place, depth, row_number() OVER (PARTITION BY place ORDER BY iif(phase = 'destroy', -depth, depth))
  FROM (SELECT DISTINCT place, phase, depth FROM bounded WHERE inside)
)

SELECT r.phase, i.id, parent.id AS parent, i.machine, i.type, level.wave,
  CASE
    WHEN r.phase = 'refresh' THEN 'check'
    WHEN i.type = 'around' THEN 'after'
    WHEN r.phase = 'destroy' OR s.ghost THEN CASE
      -- No record, and so nothing to undo.
      WHEN s.origin IS NULL OR i.assertion AND i.destroy IS NULL THEN 'forget'
      -- Clean-up leaves what we didn't put there, such as what was only observed or only changed.
      WHEN :operation IN ('update', 'preview')
       AND NOT EXISTS (SELECT 1 FROM claim WHERE instance = i.key AND standing = 'made') THEN 'forget'
      -- Units that stay claim all that it would remove. So a rename doesn't delete what it just wrote.
      WHEN i.id IN (SELECT value FROM json_each(:claimed)) THEN 'forget'
      ELSE (
        SELECT CASE
          -- An assertion, an application, state: absent, or a task without destroy.
          WHEN NOT recorded.removable AND (recorded.type <> 'task' OR i.destroy IS NULL) THEN 'forget'
          ELSE 'destroy' END
        FROM spec recorded WHERE recorded.hash = s.recorded_spec)
      END
    WHEN i.type = 'application' THEN 'wait'
    WHEN i.assertion THEN 'check'
    WHEN s.condition = 'undeployed' OR :operation = 'recreate' THEN 'create'
    ELSE 'update'
  END AS action,
  s.condition, r.reason, r.cause, v.verdict,
  iif(s.recorded_triggers GLOB 'rotated/*', 'a secret that it uses has changed since it ran', v.detail) AS detail,
  v.last_seen AS checked_at,
  s.recorded_spec AS old_hash, iif(r.phase = 'destroy' OR s.ghost, NULL, s.wanted_spec) AS new_hash,
  -- What else decides what the step does, and where. The plan's digest covers it.
  i.host, iif(coalesce(s.wanted_triggers, i.ignore_drift) IS NULL AND r.phase <> 'destroy', NULL,
              json_array(s.wanted_triggers, i.ignore_drift, iif(r.phase = 'destroy', i.destroy, NULL))) AS setting
FROM bounded r
CROSS JOIN level ON level.place = r.place AND level.depth = r.depth
CROSS JOIN instance i ON i.key = r.unit
CROSS JOIN state s ON s.instance = r.unit
LEFT JOIN instance parent ON parent.key = i.parent
LEFT JOIN verdict v ON v.instance = r.unit AND v.void IS NULL
WHERE r.inside AND (+r.unit IN held) = :only_held
ORDER BY r.place, level.wave, i.id
