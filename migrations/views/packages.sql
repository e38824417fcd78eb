SELECT machine, name, columns ->> 'arch' AS arch, CAST(columns ->> 'version' AS TEXT) AS version,
       columns ->> 'source' AS source, columns ->> 'manager' AS manager, columns ->> 'available' AS available,
       first_seen, last_seen, columns ->> 'source_version' AS source_version, columns ->> 'module' AS module
FROM internal_facts WHERE kind = 'packages'
