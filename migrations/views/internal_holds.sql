-- The holds that are in force.
SELECT key, subject, reason, actor, since, until
FROM hold
WHERE ended_at IS NULL AND unixepoch(until) > (SELECT now FROM internal_clock)
