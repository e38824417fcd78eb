-- What we could not look at, or haven't since its machine moved. It is reported even when there are no steps.
WITH unseen(unit, moved, since, detail) AS (
  SELECT instance, void IS 'address', unknown_since, iif(void IS NULL, detail, '')
  FROM verdict INDEXED BY unseen_units
  WHERE (verdict = 'unknown' OR void = 'address') AND coalesce(void, 'address') = 'address'
  UNION ALL
  -- A record that no check has ever confirmed has no verdict to void.
  SELECT i.key, TRUE, NULL, ''
  FROM host h
  CROSS JOIN instance i ON i.host = h.key AND i.checkable
  CROSS JOIN state s ON s.instance = i.key AND s.origin IS NOT NULL AND NOT s.ghost
  WHERE h.readdressed AND h.last_contact IS NULL AND NOT EXISTS (SELECT 1 FROM verdict WHERE instance = i.key)
)
SELECT coalesce(i.machine, 'applications') AS place, moved,
       count(*) AS units, min(since) AS since, min(detail) AS detail
FROM unseen
CROSS JOIN instance i ON i.key = unit
WHERE +i.key NOT IN (SELECT value FROM json_each(:held))
  AND (:machines = '[]' OR i.machine IN (SELECT value FROM json_each(:machines)))
  AND (:tags = '[]' OR EXISTS (
    SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags))))
-- A detail starts with its cause, up to a colon.
GROUP BY 1, 2, substr(unseen.detail, 1, instr(unseen.detail || ':', ':'))
ORDER BY 1, 2, 5
