SELECT machine, name, coalesce(columns ->> 'active', moving ->> 'active') AS active, columns ->> 'enabled' AS enabled,
       first_seen, last_seen
FROM internal_facts WHERE kind = 'services'
