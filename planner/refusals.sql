-- Units for whose sake the whole plan is refused.
SELECT i.id, 'it has prevent_destroy'
FROM json_each(:ending) named
CROSS JOIN instance i ON i.id = named.value AND i.is_unit
WHERE i.prevent_destroy

UNION ALL
SELECT id, 'it could not be built again: ' || obstacle
FROM (
  SELECT i.id, CASE
    WHEN i.unsupported IS NOT NULL THEN 'unsupported: ' || i.unsupported
    WHEN i.assertion THEN 'it has no command'
    WHEN wanted.body ->> '$.fields.state' = 'file' AND wanted.body ->> '$.fields.content' IS NULL
     AND wanted.body ->> '$.fields.source_sha256' IS NULL THEN 'the manifest doesn''t have its content'
    WHEN i.type = 'mount' AND wanted.body ->> '$.fields.source' IS NULL THEN 'the manifest doesn''t have its source'
  END AS obstacle
  FROM json_each(:destroyed) named
  CROSS JOIN instance i ON i.id = named.value AND i.is_unit
  CROSS JOIN state s ON s.instance = i.key
  CROSS JOIN spec wanted ON wanted.hash = s.wanted_spec
  WHERE :operation = 'recreate' AND NOT s.ghost)
WHERE obstacle IS NOT NULL
ORDER BY 1
