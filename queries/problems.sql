-- All that is wrong or can't be seen, root causes first and what is held last.
-- param kind (kind, optional): Only this kind.
-- param subject (text, optional): Only subjects that match this glob.
-- param machine (machine, optional): Only this machine, or those that match a glob.
-- param cluster (cluster, optional): Only this cluster, or those that match a glob.
-- param beneath (text, optional): Only what the problem with this subject explains, directly or not.
WITH RECURSIVE problem AS MATERIALIZED (SELECT * FROM problems),
explained(subject) AS (
  SELECT :beneath
  UNION
  SELECT p.subject FROM explained e JOIN problem p ON p.caused_by = e.subject
)
SELECT kind, subject, since, detail, caused_by, held_until
FROM problem
WHERE (:kind IS NULL OR kind GLOB :kind)
  AND (:subject IS NULL OR subject GLOB :subject)
  AND (:machine IS NULL OR machine GLOB :machine)
  AND (:cluster IS NULL OR cluster GLOB :cluster)
  AND (:beneath IS NULL OR caused_by IN explained)
ORDER BY held_until IS NOT NULL, caused_by IS NOT NULL, NOT unseen, kind, subject
