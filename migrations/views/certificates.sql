SELECT machine, name AS path, columns ->> 'subject' AS subject, columns ->> 'names' AS names,
       columns ->> 'issuer' AS issuer, columns ->> 'not_after' AS not_after, columns ->> 'fingerprint' AS fingerprint,
       first_seen, last_seen
FROM internal_facts WHERE kind = 'certificates'
