SELECT id, machine, verdict, detail, first_seen, last_seen
FROM (
  SELECT * FROM check_history WHERE ended_at > (SELECT at FROM internal_then)
  UNION ALL
  SELECT * FROM check_history WHERE ended_at IS NULL)
WHERE first_seen <= (SELECT at FROM internal_then)
