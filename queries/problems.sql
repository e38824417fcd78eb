-- All that is wrong or can't be seen, root causes first and what is held last.
-- param kind (kind, optional): Only this kind.
-- param subject (text, optional): Only subjects that match this glob.
-- param machine (machine, optional): Only this machine, or those that match a glob.
-- param cluster (cluster, optional): Only this cluster, or those that match a glob.
-- param beneath (text, optional): Only what the problem with this subject explains, directly or not.
WITH RECURSIVE problem AS MATERIALIZED (SELECT subject, caused_by FROM problems),
explained(subject) AS (
  SELECT :beneath
  UNION
  SELECT p.subject FROM explained e JOIN problem p ON p.caused_by = e.subject
)
SELECT kind, subject, since, detail, caused_by, held_until
FROM (SELECT * FROM problems LIMIT -1) -- or SQLite would copy the filters into each term of the view
WHERE (:kind IS NULL OR kind GLOB :kind)
  AND (:subject IS NULL OR subject GLOB :subject)
  AND (:machine IS NULL OR machine GLOB :machine)
  AND (:cluster IS NULL OR cluster GLOB :cluster)
  AND (:beneath IS NULL OR caused_by IN explained)
-- One text sorts much faster than five terms.
ORDER BY char(iif(held_until IS NULL, 1, 2), iif(caused_by IS NULL, 1, 2), iif(unseen, 1, 2)) || kind || ' ' || subject
