SELECT id, machine, verdict, detail, first_seen, last_seen, observations, previous, ended_at, diff
FROM verdict_span
UNION ALL
SELECT i.id, i.machine, v.verdict, coalesce(v.first_detail, v.detail), v.first_seen, v.last_seen, v.observations,
       v.previous, NULL, v.diff
FROM verdict v
JOIN instance i ON i.key = v.instance
