-- The gaps of a :kind between :since and :until. An empty :since leaves out the time before the first look.
WITH recent AS MATERIALIZED (
-- recent
)
SELECT subject, machine, cluster, since, until, reason, detail, missed
FROM coverage_span
WHERE kind = :kind AND until >= :since AND seen = 0 AND coalesce(since, '') <= :until
  AND (until > :since OR since = :since AND :since < :until)
UNION ALL
SELECT subject, machine, cluster, since, until, reason, detail, missed
FROM recent
WHERE NOT seen AND coalesce(since, '') <= :until AND coalesce(until, '9999') > :since
UNION ALL -- The time before the first look at a machine, its facts or a cluster.
SELECT subject, machine, cluster, NULL, began, 'not yet observed', NULL, NULL
FROM (
  SELECT subject, machine, cluster, min(min(since), coalesce(
    (SELECT min(since) FROM coverage_span WHERE kind = :kind AND subject = recent.subject), '9999')) AS began
  FROM recent
  WHERE :since <> '' AND (:kind = 'facts' OR subject IN (machine, cluster))
  GROUP BY subject)
WHERE began > :since
