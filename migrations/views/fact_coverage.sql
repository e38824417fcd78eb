SELECT m.name AS machine, l.kind, coalesce(l.outcome, 'unknown') AS outcome,
       iif(l.outcome IS NULL, 'not gathered yet', l.detail) AS detail,
       l.since AS first_seen, l.tried_at AS last_seen, l.whole_at AS last_ok
FROM fact_poll l
JOIN fact_machine m ON m.key = l.machine
WHERE m.retired_at IS NULL AND (l.expected OR l.seen_at IS NOT NULL)
