-- What fails now, why, and since when.
-- A failed apply is listed until its unit is current again. So is a unit that failed and can't be checked now.
-- param machine (machine, optional): Only this machine, or those that match a glob.
SELECT u.id, u.condition, u.verdict,
       iif(p.kind = 'failed-apply', 'apply failed: ' || p.detail, coalesce(u.detail, p.detail)) AS detail,
       iif(p.kind = 'failed-apply', p.since, coalesce(u.verdict_since, p.since)) AS since,
       u.checked_at
FROM internal_wrong_units p
CROSS JOIN units u ON u.id = p.subject
WHERE p.kind <> 'owed-run' AND (:machine IS NULL OR p.machine GLOB :machine)
ORDER BY 5, u.id
