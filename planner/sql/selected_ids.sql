-- The selection alone, for --refresh to observe.
SELECT DISTINCT i.id
FROM bounded b
CROSS JOIN instance i ON i.key = b.unit
WHERE b.inside AND +b.unit NOT IN held
