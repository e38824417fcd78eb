  SELECT key FROM instance
  WHERE +key > 0 AND (
        id = :id
     OR id > :id || '@' AND id < :id || 'A'
     OR id > :id || '/' AND id < :id || '0'
     OR family = :id
     OR id GLOB :id)
  UNION
  SELECT i.key
  FROM instance i
  JOIN state s ON s.instance = i.key
  JOIN spec ON spec.hash = s.wanted_spec
  WHERE i.type = 'application'
    AND :id IN (spec.body ->> '$.fields.name',
                (spec.body ->> '$.fields.namespace') || '/' || (spec.body ->> '$.fields.name'))
