SELECT kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type, held_until, ended_at
FROM internal_problem_spans
