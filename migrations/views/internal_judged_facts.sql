-- Each kind of fact on each machine, with the reason why it is out of sight, and the problem if that is one.
SELECT s.machine, s.kind, s.gaps, s.seen_at, s.tried_at, s.max_age, s.overdue, h.reachable,
  CASE
    WHEN NOT s.expected THEN NULL
    -- unknown: the manifest asks for them, and they haven't been gathered.
    WHEN s.outcome IS NULL THEN 'unknown'
    -- quiet: nothing gathers them any more. One poll by hand at a machine of the manifest promises no other.
    WHEN s.overdue AND (s.is_regular OR h.undeclared) THEN 'quiet'
    -- facts: a listing failed, was cut off or was denied.
    WHEN s.outcome <> 'ok' THEN 'facts'
  END AS problem,
  CASE
    WHEN s.outcome IS NULL THEN 'not yet observed'
    WHEN s.overdue THEN 'quiet'
    WHEN s.outcome = 'partial' THEN 'partial'
    WHEN s.outcome = 'unknown' THEN iif(NOT h.reachable, 'unreachable', 'unknown')
  END AS reason,
  CASE
    WHEN s.outcome IS NULL THEN 'not gathered yet'
    WHEN s.overdue THEN 'not gathered lately'
    WHEN s.outcome <> 'ok' THEN s.detail
  END AS why,
  CASE WHEN s.outcome IS NULL THEN NULL WHEN s.overdue THEN s.tried_at ELSE s.since END AS since
FROM internal_fact_sight s
CROSS JOIN host h ON h.name = s.machine AND NOT h.retired
