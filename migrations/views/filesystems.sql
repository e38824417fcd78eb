SELECT machine, name AS path, columns ->> 'source' AS source, columns ->> 'type' AS type,
       coalesce(columns ->> 'size_bytes', moving ->> 'size_bytes') AS size_bytes,
       moving ->> 'used_percent' AS used_percent, first_seen, last_seen
FROM internal_facts WHERE kind = 'filesystems'
