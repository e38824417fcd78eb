SELECT machine, name AS protocol, columns ->> 'address' AS address, CAST(columns ->> 'port' AS INT) AS port,
       columns ->> 'process' AS process, columns ->> 'user' AS user, first_seen, last_seen
FROM internal_facts WHERE kind = 'listeners'
