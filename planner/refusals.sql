-- Units for whose sake the whole plan is refused.
SELECT i.id, 'it has prevent_destroy'
FROM json_each(:ending) named
CROSS JOIN instance i ON i.id = named.value AND i.is_unit
WHERE i.prevent_destroy

UNION ALL
SELECT i.id, 'it could not be built again: ' || iif(i.assertion, 'it has no command', 'unsupported: ' || i.unsupported)
FROM json_each(:destroyed) named
CROSS JOIN instance i ON i.id = named.value AND i.is_unit
CROSS JOIN state s ON s.instance = i.key
WHERE :operation = 'recreate' AND NOT s.ghost AND (i.assertion OR i.unsupported IS NOT NULL)
ORDER BY 1
