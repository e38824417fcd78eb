SELECT machine, name, CAST(columns ->> 'uid' AS INT) AS uid, CAST(columns ->> 'gid' AS INT) AS gid,
       columns ->> 'home' AS home, columns ->> 'shell' AS shell, columns ->> 'groups' AS groups,
       columns ->> 'locked' AS locked, columns ->> 'expired' AS expired, first_seen, last_seen
FROM internal_facts WHERE kind = 'users'
