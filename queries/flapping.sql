-- Which checks keep changing their verdict.
-- Only a move between pass and fail counts: an unknown is not a change.
-- param since (time, default 7d): The start of the window.
-- param at_least (int, default 2): How many changes make a check flap.
SELECT id, count(*) AS changes, min(first_seen) AS first_change, max(first_seen) AS last_change
FROM (
  -- Closed spans and open ones are asked for apart, so that each side has its index.
  SELECT id, verdict, previous, first_seen FROM check_history WHERE ended_at >= :since
  UNION ALL
  SELECT id, verdict, previous, first_seen FROM check_history WHERE ended_at IS NULL
)
WHERE first_seen >= :since AND verdict <> 'unknown' AND verdict <> previous
GROUP BY +id
HAVING count(*) >= :at_least
ORDER BY changes DESC, id
