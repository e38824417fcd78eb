-- A machine answers for its units, but for one that is unseen for a cause of its own.
SELECT 'checks' AS kind, subject, machine, cluster, reason = '' AS seen, nullif(max(reason), '') AS reason, detail,
       NULL AS missed, 1 AS expected, at, max_age, expires_at
FROM (
  SELECT subject, machine, cluster, reason, detail, since AS at, NULL AS max_age, NULL AS expires_at
  FROM internal_unseen_units
  WHERE caused_by IS NULL OR caused_by IS NOT machine
  UNION ALL
  SELECT subject, NULL, NULL, reason, detail, since, NULL, NULL FROM internal_unseen_project
  UNION ALL -- Any of those hides this row of its subject.
  SELECT machine, machine, NULL, '', NULL, max(last_seen), max(max_age), min(unixepoch(last_seen) + max_age)
  FROM internal_unit_sight
  WHERE sight = 'seen' AND host IS NOT NULL
  GROUP BY +machine)
GROUP BY subject
