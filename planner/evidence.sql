-- Every reason that the rules found, not only the one that holds.
SELECT i.id, coalesce(i.machine, ''), iif(r.role = 'requested ghost', 'requested', r.role), c.id,
       r.cause IN (SELECT key FROM target WHERE NOT is_unit),
       iif(r.node IN (SELECT key FROM target), NULL, opened.id)
FROM reach r
CROSS JOIN instance i ON i.key = r.node
LEFT JOIN instance c ON c.key = r.cause
LEFT JOIN instance opened ON opened.key = r.opens
WHERE r.role NOT IN ('selected', 'beneath', 'open', 'ajar')
ORDER BY c.id, i.id, r.role
