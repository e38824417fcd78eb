-- The live, deployed units that depend on some steps (:changes), directly or not, and that aren't steps (:steps).
WITH RECURSIVE above(key) AS (
  SELECT i.key FROM json_each(:changes) named CROSS JOIN instance i ON i.id = named.value AND i.is_unit
  UNION
  SELECT d.unit
  FROM above
  CROSS JOIN dependency d ON d.needs = above.key
  LEFT JOIN state s ON s.instance = d.unit
  WHERE d.unit < 0 OR NOT s.ghost AND s.origin IS NOT NULL
)
SELECT i.key, i.id, i.type, i.checkable, i.assertion, i.host, s.wanted_spec AS hash, s.condition = 'current' AS is_current
FROM above
CROSS JOIN instance i ON i.key = above.key
CROSS JOIN state s ON s.instance = above.key
WHERE i.host IS NOT NULL AND i.unsupported IS NULL AND NOT s.ghost
  AND i.id NOT IN (SELECT value FROM json_each(:steps)) AND +i.key NOT IN (SELECT value FROM json_each(:held))
  -- Without a check, only a trigger can give it something to do.
  AND (i.checkable OR s.wanted_triggers IS NOT NULL)
ORDER BY i.id
