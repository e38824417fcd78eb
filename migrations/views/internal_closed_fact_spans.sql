SELECT m.name AS machine, i.kind, i.name, i.columns, i.key, i.value,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.first_seen, 'unixepoch') AS first_seen,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.last_seen, 'unixepoch') AS last_seen,
       strftime('%Y-%m-%dT%H:%M:%SZ', s.ended_at, 'unixepoch') AS ended_at
FROM fact_span s
JOIN fact_item i ON i.item = s.item
JOIN fact_machine m ON m.key = s.machine
