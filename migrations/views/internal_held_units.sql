-- The units that are held, each with every hold that does so.
SELECT i.key, t.hold, t.until
FROM internal_held t
JOIN instance i ON i.id = t.subject AND i.is_unit
WHERE t.subject_type = 'unit'
UNION ALL
SELECT i.key, t.hold, t.until
FROM internal_held t
JOIN instance i ON i.machine = t.subject AND i.is_unit
WHERE t.subject_type = 'machine'
