-- A junction is no cause: the least of the units that reach it is. These are two clauses, since SQLite copies one for
-- each mention, and refuses a statement that comes to more than 1,000 tables.
junction_pulled(node, cause) AS MATERIALIZED (
  SELECT j.key, (SELECT min(c.id) FROM pull p CROSS JOIN instance c ON c.key = p.cause
                 WHERE p.node = j.key AND +p.cause IN selected)
  FROM instance j
  WHERE j.key < 0 AND (:whole_project OR +j.key IN (SELECT node FROM reached WHERE node < 0))
),
junction_brought(node, cause) AS MATERIALIZED (
  SELECT b.node, min(c.id)
  FROM selected s
  CROSS JOIN bring b ON b.cause = s.node AND b.node < 0
  CROSS JOIN instance c ON c.key = s.node
  GROUP BY b.node
),
