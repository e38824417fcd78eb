-- What changed anywhere in a window, including what was noticed only later.
-- A change is listed when the time in which it can have happened, from not_before to not_after, overlaps the window.
-- param since (time, default 24h): The start of the window.
-- param until (time, default now): Its end.
-- param kind (kind, optional): Only this kind of change.
-- param subject (text, optional): Only subjects that match this glob.
-- param machine (machine, optional): Only changes on machines that match this glob.
SELECT not_before, not_after, seen_at, kind, subject, old, new, detail, actor
FROM changes
WHERE not_after >= :since AND coalesce(not_before, not_after) <= :until
  AND (:kind IS NULL OR kind GLOB :kind)
  AND (:subject IS NULL OR subject GLOB :subject)
  AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY not_after
