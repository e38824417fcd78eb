-- The certificates that have expired, or will soon.
-- param within (duration, default 30d): How far to look ahead.
-- param machine (machine, optional): Only this machine, or those that match a glob.
SELECT machine, path, not_after, (unixepoch(not_after) - now) / 86400 AS days_left, subject, names
FROM certificates, internal_clock
WHERE unixepoch(not_after) <= now + :within AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY not_after, machine, path
