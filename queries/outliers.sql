-- What sets a machine apart from the rest of its role.
-- It has another value than more than half of the role have, or has a thing that most lack. NULL means that it isn't there.
-- That takes three machines. Those without a role are compared with each other.
-- What a machine wasn't allowed to see sets no machine apart.
-- param role (role, optional): Only this role, or those that match a glob.
-- param machine (machine, optional): Only this machine, or those that match a glob.
-- param kind (kind, optional): Only this kind of fact.
-- judged by: role
WITH placed AS MATERIALIZED (
  SELECT m.name AS machine, coalesce(r.value, '') AS role FROM machines m LEFT JOIN json_each(m.roles) r
),
member AS MATERIALIZED (
  SELECT role, machine, s.kind, iif(s.outcome <> 'ok', s.gaps, NULL) AS gaps,
         count(*) OVER (PARTITION BY role, s.kind) AS members
  FROM placed JOIN internal_fact_sight s USING (machine)
  WHERE s.seen_at IS NOT NULL AND s.kind GLOB coalesce(:kind, '*') AND role GLOB coalesce(:role, '*')
    AND role IN (SELECT role FROM placed WHERE machine GLOB coalesce(:machine, '*'))
),
-- What a partial look missed: a column, or else the rows whose keys have a prefix.
missed AS MATERIALIZED (
  SELECT role, machine, kind, gap.value ->> 'column' AS col, coalesce(gap.value ->> 'prefix', '') AS prefix
  FROM member, json_each(gaps) gap
  WHERE gap.value ->> 'why' <> ''
),
missed_column AS MATERIALIZED (SELECT DISTINCT role, kind, col FROM missed WHERE col IS NOT NULL),
held AS MATERIALIZED (
  SELECT role, members, machine, kind, key, group_concat(value, '; ') AS value
  FROM member JOIN fact_history USING (machine, kind)
  WHERE ended_at IS NULL AND members >= 3
  GROUP BY role, kind, key, machine
),
tally AS MATERIALIZED (
  SELECT role, members, kind, key, value, count(*) AS holders FROM held GROUP BY role, kind, key, value
),
-- The machines that may have a thing although they didn't list it.
blind AS MATERIALIZED (
  SELECT DISTINCT m.role, m.machine, m.kind, t.key
  FROM missed m
  JOIN tally t ON t.role = m.role AND t.kind = m.kind AND instr(t.key, m.prefix) = 1
  LEFT JOIN held h ON h.role = m.role AND h.kind = m.kind AND h.key = t.key AND h.machine = m.machine
  WHERE m.col IS NULL AND h.machine IS NULL
),
usual AS MATERIALIZED (
  SELECT role, members, kind, key, value, holders FROM tally WHERE holders * 2 > members AND holders < members
  UNION ALL
  SELECT role, members, kind, key, NULL, members - sum(holders) - coalesce(machines, 0) AS lacking
  FROM tally
  LEFT JOIN (SELECT role, kind, key, count(*) AS machines FROM blind GROUP BY role, kind, key) USING (role, kind, key)
  GROUP BY role, kind, key HAVING lacking * 2 > members
)
SELECT m.machine, nullif(u.role, '') AS role, u.kind, u.key, h.value, u.value AS usual,
       u.holders || ' of ' || u.members AS usual_on
FROM usual u
JOIN member m ON m.role = u.role AND m.kind = u.kind
LEFT JOIN held h ON h.role = u.role AND h.kind = u.kind AND h.key = u.key AND h.machine = m.machine
WHERE h.value IS NOT u.value AND m.machine GLOB coalesce(:machine, '*')
  AND (h.value IS NOT NULL OR (u.role, m.machine, u.kind, u.key) NOT IN blind)
  -- A value reads "column value, column value". Some part must differ, other than by the lack of a missed column.
  AND (h.value IS NULL OR u.value IS NULL OR (u.role, u.kind) NOT IN (SELECT role, kind FROM missed_column) OR EXISTS (
    SELECT 1
    FROM (SELECT h.value AS own, u.value AS other UNION ALL SELECT u.value, h.value),
         json_each('[' || replace(json_quote(other), ', ', '","') || ']') part
    WHERE NOT instr(', ' || own || ', ', ', ' || part.value || ', ') AND NOT EXISTS (
      SELECT 1 FROM missed_column c
      WHERE c.role = u.role AND c.kind = u.kind AND instr(part.value, col || ' ') = 1
        AND NOT instr(', ' || own, ', ' || col || ' '))))
ORDER BY 1, 2, 3, 4
