-- The recorded problems, brought up to date: time alone, or a load, may have begun or ended some since.
WITH present AS MATERIALIZED (SELECT * FROM problems),
moment(at) AS (SELECT strftime('%Y-%m-%dT%H:%M:%SZ', now, 'unixepoch') FROM internal_clock)
SELECT kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type, held_until,
       began_at, coalesce(ended_at, at) AS ended_at
FROM problem_span, moment
WHERE ended_at IS NOT NULL OR (kind, subject_type, subject) NOT IN (SELECT kind, subject_type, subject FROM present)
UNION ALL
SELECT p.kind, p.subject, p.machine, p.cluster, coalesce(s.since, p.since), p.detail, p.caused_by, p.unseen,
       p.subject_type, p.held_until, coalesce(s.began_at, p.since, at), NULL
FROM moment
CROSS JOIN present p
LEFT JOIN problem_span s INDEXED BY problem_span_by_subject
  ON (s.subject, s.kind, s.subject_type) = (p.subject, p.kind, p.subject_type) AND s.ended_at IS NULL
