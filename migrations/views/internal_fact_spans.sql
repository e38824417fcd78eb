SELECT m.name AS machine, i.kind, i.name, i.columns, i.key, i.value, i.fleeting, f.moving,
       strftime('%Y-%m-%dT%H:%M:%SZ', f.first_seen, 'unixepoch') AS first_seen,
       coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', f.last_seen, 'unixepoch'),
                (SELECT seen_at FROM fact_poll WHERE machine = f.machine AND kind = i.kind)) AS last_seen,
       m.retired_at
FROM fact_item i
JOIN fact f ON f.item = i.item
JOIN fact_machine m ON m.key = f.machine
