-- What we could not look at, or haven't since its machine moved. It is told even when there are no steps.
SELECT coalesce(i.machine, 'applications'), v.void IS 'address', count(*), min(v.first_seen), min(v.detail)
FROM verdict v INDEXED BY unseen_units
CROSS JOIN instance i ON i.key = v.instance
WHERE (v.verdict = 'unknown' OR v.void = 'address') AND coalesce(v.void, 'address') = 'address'
  AND (:machines = '[]' OR i.machine IN (SELECT value FROM json_each(:machines)))
  AND (:tags = '[]' OR EXISTS (SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags))))
-- A detail starts with its cause, up to a colon.
GROUP BY 1, 2, iif(v.void IS NULL, substr(v.detail, 1, instr(v.detail || ':', ':')), '')
ORDER BY 1, 2, 5
