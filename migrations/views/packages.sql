SELECT machine, name, columns ->> 'arch' AS arch, CAST(columns ->> 'version' AS TEXT) AS version,
       columns ->> 'source' AS source, columns ->> 'manager' AS manager, columns ->> 'available' AS available,
       first_seen, last_seen
FROM internal_facts WHERE kind = 'packages'
