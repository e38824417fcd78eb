-- The rules of update and refresh. A negative key is a junction, which passes on whatever reaches it.
-- CROSS JOIN fixes the order of a join, so that every step is an index lookup.

-- Rule 1. A selected unit pulls in each dependency that --dependencies admits.
pull(cause, node, opens) AS NOT MATERIALIZED (
  SELECT d.unit, d.needs, iif(:whole_project, NULL, d.opens)
  FROM dependency d
  WHERE d.needs < 0 OR +d.needs NOT IN aside AND (
    SELECT CASE
      WHEN :dependencies = 'all' THEN 1
      WHEN :operation = 'refresh' THEN 0
      WHEN :dependencies = 'outdated' THEN s.condition <> 'current'
      WHEN :dependencies = 'broken' THEN s.condition IN ('undeployed', 'failed', 'drifted')
    END
    FROM state s WHERE s.instance = d.needs)
),

-- Rule 2. A selected unit brings each deployed unit that lists it in triggers.
bring(cause, node) AS NOT MATERIALIZED (
  SELECT d.needs, d.unit
  FROM dependency d
  WHERE d.triggers = 1 AND :operation = 'update' AND :dependencies <> 'none' AND (d.unit < 0 OR +d.unit NOT IN aside AND (
    SELECT s.condition <> 'ghost' AND (s.condition <> 'undeployed' OR :to_observe) -- a check may yet find it deployed
    FROM state s WHERE s.instance = d.unit))
),

-- The smallest set that satisfies those and the rules below. Each row is a fact about a node:
--
--   selected                      a unit that is to be updated
--   requested, child, triggered   a reason for that, other than an edge, with its cause
--   pulled, brought               a junction that rule 1 or rule 2 has reached
--   open, ajar                    a composite that is open, or open for one machine only
--   beneath                       a unit at any depth beneath one of those
--   ghost, requested ghost        a unit to clean up
reach(node, role, cause, opens, machine) AS (
  -- A unit that is a target is selected, and a composite that is a target is open.
  SELECT t.key, CASE WHEN NOT t.is_unit THEN 'open' WHEN s.ghost THEN 'requested ghost' ELSE 'requested' END,
         NULL, NULL, NULL
  FROM target t
  LEFT JOIN state s ON s.instance = t.key
  WHERE +t.key NOT IN aside

  UNION -- With no targets the project is open, and rules 3 and 4 hold for every unit.
  SELECT instance, iif(ghost, 'ghost', 'selected'), NULL, NULL, NULL
  FROM state
  WHERE :whole_project AND (ghost OR :children = 'all' OR :children = 'outdated' AND condition <> 'current')
    AND +instance NOT IN aside

  UNION -- However many reasons a unit has, the rules follow it once.
  SELECT r.node, 'selected', NULL, NULL, NULL
  FROM reach r
  WHERE r.role IN ('child', 'triggered', 'requested')

  UNION -- Rule 1, unless the open project has brought all that it could.
  SELECT p.node, iif(p.node < 0, 'pulled', 'selected'), NULL, p.opens, NULL
  FROM reach r
  CROSS JOIN pull p ON p.cause = r.node
  WHERE r.role IN ('selected', 'pulled') AND +r.node NOT IN held
    AND NOT (:whole_project AND (:children = 'all' OR :children = 'outdated' AND :dependencies <> 'all'))

  UNION -- Rule 2.
  SELECT b.node, iif(b.node < 0, 'brought', 'selected'), NULL, NULL, NULL
  FROM reach r
  CROSS JOIN bring b ON b.cause = r.node
  WHERE r.role IN ('selected', 'brought') AND +r.node NOT IN held

  UNION -- Rule 3. An open composite brings the units beneath it that --children admits, and never ghosts.
  SELECT r.node, 'child', r.cause, NULL, NULL
  FROM reach r
  CROSS JOIN state s ON s.instance = r.node
  WHERE r.role = 'beneath' AND NOT s.ghost AND +r.node NOT IN aside
    AND (:children = 'all' OR :children = 'outdated' AND s.condition <> 'current')

  UNION -- Rule 4. Ghosts beneath an open composite are cleaned up, and pull in no dependency.
  SELECT r.node, 'ghost', r.cause, NULL, NULL
  FROM reach r
  CROSS JOIN state s ON s.instance = r.node
  WHERE r.role = 'beneath' AND s.ghost

  UNION -- Rule 5. A ghost that is cleaned up brings each deployed unit that used to list it in triggers.
  SELECT s.instance, 'triggered', r.node, NULL, NULL
  FROM reach r
  CROSS JOIN instance ghost ON ghost.key = r.node
  CROSS JOIN json_each(ghost.triggered) former
  CROSS JOIN state s ON s.instance = former.value
  WHERE r.role IN ('ghost', 'requested ghost') AND :operation = 'update' AND :ghosts IN ('first', 'last')
    AND :dependencies <> 'none' AND s.origin IS NOT NULL AND s.rollout IS NULL AND NOT s.ghost
    AND +r.node NOT IN held AND +s.instance NOT IN aside
    AND coalesce(ghost.machine NOT IN (SELECT value FROM json_each(:departed) departed), 1)
    AND EXISTS (SELECT 1 FROM claim WHERE instance = r.node AND standing = 'made') -- or it is only forgotten

  -- include beneath_composites.sql
),

-- include selection.sql

-- --ghosts puts the clean-up last, first, alone or nowhere.
placed(place, phase, unit, reason, cause) AS NOT MATERIALIZED (
  SELECT CASE WHEN NOT is_ghost THEN 1 WHEN :ghosts = 'first' THEN 0 ELSE 2 END,
         iif(is_ghost, 'destroy', :operation), unit, reason, cause
  FROM selection
  WHERE iif(is_ghost, :operation = 'update' AND :ghosts <> 'ignore', :ghosts <> 'only')
),
