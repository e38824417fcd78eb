-- The machines of which some :kinds of fact were never asked for, or without :kinds none at all.
SELECT h.name AS machine, NULL AS cluster, coalesce(k.value, 'facts') AS kind,
       (SELECT facts IS NOT NULL FROM project)
         AND h.name NOT IN (SELECT value FROM project, json_each(project.facts, '$.machines'))
         AND NOT h.undeclared AS is_left_out
FROM host h
LEFT JOIN json_each(:kinds) k
WHERE NOT h.retired
  AND NOT EXISTS (SELECT 1 FROM main.internal_fact_sight WHERE machine = h.name AND kind = coalesce(k.value, kind))
  -- localhost always exists, and counts once something is on it or known of it.
  AND (h.name <> 'localhost' OR h.name IN (SELECT value FROM json_each(:machines))
       OR EXISTS (SELECT 1 FROM instance WHERE host = h.key AND type <> 'query')
       OR EXISTS (SELECT 1 FROM fact_machine WHERE name = h.name AND retired_at IS NULL))
