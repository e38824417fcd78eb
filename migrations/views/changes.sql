SELECT not_before, seen_at, kind, subject, old, new, actor, run, detail, not_after, machine, cluster FROM change
