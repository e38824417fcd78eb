SELECT i.id, p.id AS parent, i.machine, i.type, i.tags, shown.condition, s.origin, s.applied_at,
       v.verdict, v.detail, v.last_seen AS checked_at,
       coalesce(v.unknown_since, v.since) AS verdict_since,
       s.owes > 0 AS owes_run, s.wanted_spec AS spec_hash, i.description, i.manual
FROM state s
JOIN instance i ON i.key = s.instance
JOIN internal_shown_state shown ON shown.instance = s.instance
LEFT JOIN instance p ON p.key = i.parent
LEFT JOIN verdict v ON v.instance = s.instance AND v.void IS NULL
