-- The units that an assertion (?1) depends on, directly or not, and that were changed since it has needed a recheck.
WITH RECURSIVE below(key) AS (
  SELECT needs FROM dependency WHERE unit = ?1
  UNION
  SELECT needs FROM below CROSS JOIN dependency ON unit = key
)
SELECT i.id
FROM below
CROSS JOIN instance i ON i.key = below.key
WHERE EXISTS (
  SELECT 1 FROM step INDEXED BY step_by_id
  WHERE step.id = i.id AND step.action IN ('create', 'update')
    AND step.run >= (SELECT recheck_since_run FROM state WHERE instance = ?1))
