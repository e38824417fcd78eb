-- The units that no rule may select. It is a statement of its own, since SQLite compiles a WITH clause again for each
-- use, and refuses a statement that comes to more than 1,000 tables.
WITH target AS MATERIALIZED (
  SELECT i.key, i.id, i.manual AND NOT i.is_unit AS is_manual_composite
  FROM json_each(:targets) named
  CROSS JOIN instance i ON i.id = named.value
),
named_manual_composite AS MATERIALIZED (SELECT id FROM target WHERE is_manual_composite)

-- A manual unit, unless it, a manual composite above it, or one of its tags is named.
SELECT i.key
FROM instance i
WHERE i.manual AND i.is_unit AND +i.key NOT IN (SELECT key FROM target)
  AND NOT EXISTS (SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags)))
  AND NOT EXISTS (SELECT 1 FROM named_manual_composite c WHERE i.id > c.id || '/' AND i.id < c.id || '0')

UNION -- An around, unless an update is to pay its after. An apply runs it when a step needs that.
SELECT i.key
FROM instance i
CROSS JOIN state s ON s.instance = i.key
WHERE i.type = 'around' AND NOT (s.owes AND :operation = 'update')
