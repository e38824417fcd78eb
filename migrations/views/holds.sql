SELECT subject, reason, actor, since, until,
       coalesce(ended_at, iif(unixepoch(until) <= now, until, NULL)) AS ended_at
FROM hold, internal_clock
