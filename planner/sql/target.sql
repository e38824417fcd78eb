-- The instances that were named. With none, the whole project is open.
target(key, is_unit) AS MATERIALIZED (
  SELECT i.key, i.is_unit
  FROM json_each(:targets) named
  CROSS JOIN instance i ON i.id = named.value
),

-- The units that a hold keeps out. They are selected like any other, and then bring nothing and are no steps.
held(key) AS MATERIALIZED (SELECT value FROM json_each(:held) held),

-- Those that no rule may select: the rows of aside.sql. Order still holds through them.
aside(key) AS MATERIALIZED (SELECT value FROM json_each(:aside) aside),
