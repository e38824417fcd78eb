-- Every kind of fact on every machine, and how that stands.
SELECT m.name AS machine, l.kind, l.outcome, l.detail, l.since, l.seen_at, l.tried_at, l.gaps, l.expected,
       coalesce(l.max_age, f.default_max_age) AS max_age,
       l.declared OR l.max_age IS NOT NULL AS is_regular,
       f.now - unixepoch(l.tried_at) NOT BETWEEN f.min_age AND coalesce(l.max_age, f.default_max_age) AS overdue
FROM internal_freshness f
CROSS JOIN fact_machine m
CROSS JOIN fact_poll l ON l.machine = m.key
WHERE m.retired_at IS NULL AND (l.expected OR l.seen_at IS NOT NULL)
