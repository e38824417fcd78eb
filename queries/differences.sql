-- What differs between two machines. NULL means that one doesn't have it.
-- unseen means that one wasn't allowed to see it, or to see the columns named, so it may be the same on both.
-- param a (machine): One machine. A glob stands for all that any of its machines has.
-- param b (machine): The other.
-- param kind (kind, optional): Only this kind of fact.
-- judged by: a, b
WITH named AS MATERIALIZED (
  SELECT DISTINCT machine FROM internal_fact_sight WHERE machine GLOB :a OR machine GLOB :b
),
seen AS MATERIALIZED (
  SELECT kind, max(machine GLOB :a) AS on_a, max(machine GLOB :b) AS on_b
  FROM internal_fact_sight
  WHERE machine IN named AND seen_at IS NOT NULL AND kind GLOB coalesce(:kind, '*')
  GROUP BY kind
),
held AS (
  SELECT kind, key, value, max(machine GLOB :a) AS on_a, max(machine GLOB :b) AS on_b
  FROM fact_history
  WHERE machine IN named AND ended_at IS NULL AND kind IN (SELECT kind FROM seen WHERE on_a AND on_b)
  GROUP BY kind, key, value
),
unlike AS MATERIALIZED (
  SELECT kind, key, group_concat(value, '; ') FILTER (WHERE on_a) AS a,
         group_concat(value, '; ') FILTER (WHERE on_b) AS b
  FROM held
  WHERE on_a <> on_b
  GROUP BY kind, key
),
-- What a partial look missed: a column, or else the rows whose keys have a prefix.
missed AS MATERIALIZED (
  SELECT DISTINCT kind, machine GLOB :a AS on_a, machine GLOB :b AS on_b,
         gap.value ->> 'column' AS col, coalesce(gap.value ->> 'prefix', '') AS prefix
  FROM internal_fact_sight, json_each(gaps) gap
  WHERE machine IN named AND outcome <> 'ok' AND gap.value ->> 'why' <> ''
),
-- A value reads "column value, column value". These are the parts that a side lacks, with the column if it missed that.
lacked AS MATERIALIZED (
  SELECT s.kind, s.key, is_a, (
           SELECT col FROM missed m
           WHERE m.kind = s.kind AND iif(is_a, on_a, on_b) AND instr(part.value, col || ' ') = 1
             AND NOT instr(', ' || own, ', ' || col || ' ')) AS missed_column
  FROM (SELECT kind, key, 1 AS is_a, a AS own, b AS other FROM unlike
        UNION ALL SELECT kind, key, 0, b, a FROM unlike) s,
       json_each('[' || replace(json_quote(other), ', ', '","') || ']') part
  WHERE s.kind IN (SELECT kind FROM missed) AND NOT instr(', ' || own || ', ', ', ' || part.value || ', ')
),
unseen AS MATERIALIZED (
  SELECT kind, key, 'unseen: ' || group_concat(missed_column, ', ') FILTER (WHERE is_a) AS a,
         'unseen: ' || group_concat(missed_column, ', ') FILTER (WHERE NOT is_a) AS b
  FROM lacked
  GROUP BY kind, key
  HAVING count(missed_column) = count(*)
)
SELECT kind, key,
       coalesce(unseen.a, u.a, (
         SELECT 'unseen' FROM missed WHERE kind = u.kind AND on_a AND col IS NULL AND instr(u.key, prefix) = 1)) AS a,
       coalesce(unseen.b, u.b, (
         SELECT 'unseen' FROM missed WHERE kind = u.kind AND on_b AND col IS NULL AND instr(u.key, prefix) = 1)) AS b
FROM unlike u
LEFT JOIN unseen USING (kind, key)
UNION ALL -- what wasn't seen is neither the same nor missing
SELECT kind, '*', iif(on_a, 'gathered', 'not gathered'), iif(on_b, 'gathered', 'not gathered')
FROM seen
WHERE on_a <> on_b
UNION ALL
SELECT coalesce(:kind, '*'), '*', 'not gathered', 'not gathered'
WHERE NOT EXISTS (SELECT 1 FROM seen)
ORDER BY 1, 2
