SELECT machine, name AS user, columns ->> 'type' AS type, columns ->> 'fingerprint' AS fingerprint,
       columns ->> 'comment' AS comment, first_seen, last_seen, columns ->> 'options' AS options
FROM internal_facts WHERE kind = 'authorized_keys'
