SELECT machine, name, columns ->> 'value' AS value, first_seen, last_seen
FROM internal_facts WHERE kind = 'facts'
