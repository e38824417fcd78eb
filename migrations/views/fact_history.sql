SELECT machine, kind, key, value, first_seen, last_seen, ended_at FROM internal_closed_fact_spans
UNION ALL
SELECT machine, kind, key, value, first_seen, last_seen, strftime('%Y-%m-%dT%H:%M:%SZ', retired_at, 'unixepoch')
FROM internal_fact_spans WHERE NOT fleeting
