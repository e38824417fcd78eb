SELECT kind, subject, machine, cluster, since, until, seen, reason, detail
FROM coverage_span
WHERE until IS NOT NULL
UNION ALL
SELECT kind, subject, machine, cluster, since, until, seen, reason, detail
FROM internal_recent_coverage
WHERE seen OR expected OR until IS NOT NULL
