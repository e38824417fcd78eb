-- All that depends on a unit or an app, across hosts and clusters.
-- via is the least of its own dependencies that lies in the radius.
-- param id (unit): A unit's id, a path, a composite, a glob, or a CD Application's name.
WITH RECURSIVE origin(key) AS (
-- include named-units
), radius(key) AS (
  SELECT key FROM origin
  UNION
  SELECT d.unit FROM radius r CROSS JOIN dependency d ON d.needs = r.key
), named(key, id) AS MATERIALIZED (
  -- A negative key is a junction, which stands for the units that it needs.
  SELECT i.key, iif(i.key > 0, i.id, (
    SELECT min(member.id) FROM dependency d CROSS JOIN instance member ON member.key = d.needs
    WHERE d.unit = i.key AND +d.needs IN (SELECT key FROM radius)))
  FROM radius r
  CROSS JOIN instance i ON i.key = r.key
)
SELECT i.id, i.type, i.machine, s.condition, min(via.id) AS via
FROM named via
CROSS JOIN dependency d ON d.needs = via.key
CROSS JOIN instance i ON i.key = d.unit
CROSS JOIN state s ON s.instance = d.unit
WHERE +d.unit NOT IN (SELECT key FROM origin)
GROUP BY i.key
ORDER BY i.depth, i.id
