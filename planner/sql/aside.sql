-- The units that no rule may select. Order still holds through them.
aside(key) AS MATERIALIZED (
  -- A manual unit, unless it, a manual composite above it, or one of its tags is named.
  SELECT i.key
  FROM instance i
  WHERE i.manual AND i.is_unit AND +i.key NOT IN (SELECT key FROM target)
    AND NOT EXISTS (SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags)))
    AND NOT EXISTS (
      SELECT 1 FROM named_manual_composite c WHERE i.id > c.id || '/' AND i.id < c.id || '0')

  UNION -- An around, unless an update is to pay its after. An apply runs it when a step needs that.
  SELECT i.key
  FROM instance i
  CROSS JOIN state s ON s.instance = i.key
  WHERE i.type = 'around' AND NOT (s.owes AND :operation = 'update')
),

named_manual_composite(id) AS MATERIALIZED (
  SELECT c.id FROM target t CROSS JOIN instance c ON c.key = t.key WHERE NOT t.is_unit AND c.manual
),
