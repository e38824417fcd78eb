-- What fails now, why, and since when.
-- A unit that had drifted and can't be checked now is listed too, as unknown.
-- param machine (text, optional): Only this machine.
SELECT id, condition, verdict, detail, verdict_since AS since, checked_at
FROM units
WHERE (verdict = 'fail' OR condition = 'drifted') AND (:machine IS NULL OR machine = :machine)
ORDER BY since, id
