-- The rules of destroy and recreate. A negative key is a junction, which passes on whatever reaches it.
-- CROSS JOIN fixes the order of a join, so that every step is an index lookup.

-- Rule 1. A selected unit pulls in each deployed unit that depends on it, ghosts included.
-- Nothing cascades into an application or through one: only they have a rollout.
pull(cause, node, opens) AS NOT MATERIALIZED (
  SELECT d.needs, d.unit, iif(:whole_project OR :children = 'partial', NULL, d.opens_back)
  FROM dependency d
  WHERE :cascade AND +d.unit NOT IN aside
    AND (d.needs < 0 OR (SELECT NOT manual FROM instance WHERE key = d.needs)) -- a dependency on that only orders
    AND (d.needs < 0 OR (SELECT rollout IS NULL FROM state WHERE instance = d.needs))
    AND (d.unit < 0 OR (SELECT rollout IS NULL AND condition <> 'undeployed' FROM state WHERE instance = d.unit))
),

-- A destroy triggers nothing.
bring(cause, node) AS (SELECT NULL, NULL WHERE FALSE),

-- The smallest set that satisfies that and the rules below. Each row is a fact about a node:
--
--   selected           a unit that is to be destroyed
--   requested, child   a reason for that, other than an edge, with its cause
--   pulled             a junction that rule 1 has reached
--   open, ajar         a composite that is open, or open for one machine only
--   beneath            a unit at any depth beneath one of those
reach(node, role, cause, opens, machine) AS (
  -- A unit that is a target is selected, and a composite that is a target is open.
  SELECT t.key, iif(t.is_unit, 'requested', 'open'), NULL, NULL, NULL
  FROM target t
  WHERE +t.key NOT IN aside

  UNION -- With --all the project is open, and rule 2 holds for every unit.
  SELECT instance, 'selected', NULL, NULL, NULL
  FROM state
  WHERE :whole_project AND +instance NOT IN aside

  UNION -- However many reasons a unit has, the rules follow it once.
  SELECT r.node, 'selected', NULL, NULL, NULL
  FROM reach r
  WHERE r.role IN ('child', 'requested')

  UNION -- Rule 1.
  SELECT p.node, iif(p.node < 0, 'pulled', 'selected'), NULL, p.opens, NULL
  FROM reach r
  CROSS JOIN pull p ON p.cause = r.node
  WHERE r.role IN ('selected', 'pulled') AND +r.node NOT IN held

  UNION -- Rule 2. An open composite brings every unit beneath it.
  SELECT r.node, 'child', r.cause, NULL, NULL
  FROM reach r
  WHERE r.role = 'beneath' AND +r.node NOT IN aside

  -- include beneath_composites.sql
),

-- include selection.sql

placed(place, phase, unit, reason, cause) AS (
  -- Rule 3. Undeployed units are left out unless they are targets.
  SELECT 1, 'destroy', unit, reason, cause
  FROM selection
  CROSS JOIN state s ON s.instance = unit
  WHERE s.condition <> 'undeployed' OR reason = 'requested'

  UNION ALL -- recreate then builds the same selection, with its undeployed units and without its ghosts.
  SELECT 2, 'update', unit, reason, cause
  FROM selection
  CROSS JOIN state s ON s.instance = unit
  WHERE :operation = 'recreate' AND NOT s.ghost
),
