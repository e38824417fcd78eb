-- Every edge that leads up from some units (?1), through those, junctions and what is deployed.
WITH RECURSIVE above(key) AS (
  SELECT value FROM json_each(?1)
  UNION
  SELECT d.unit
  FROM above
  CROSS JOIN dependency d ON d.needs = above.key
  LEFT JOIN state s ON s.instance = d.unit
  WHERE d.unit < 0 OR NOT s.ghost AND s.origin IS NOT NULL
)
SELECT d.unit, d.needs, i.checkable AND i.unsupported IS NULL AND s.origin IS NOT NULL AS is_checked
FROM above
CROSS JOIN dependency d ON d.needs = above.key
CROSS JOIN instance i ON i.key = d.unit
LEFT JOIN state s ON s.instance = d.unit
