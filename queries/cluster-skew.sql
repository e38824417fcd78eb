-- Which applications run different revisions in two clusters.
-- Apps are paired by name, and by namespace too where a cluster has the name more than once.
-- A pair is listed if cluster, project and selector choose either of its apps.
-- param a (cluster, optional): One cluster; by default every pair is compared.
-- param b (cluster, optional): The other.
-- judged by: a, b
-- include chosen-apps
SELECT one.name,
       one.cluster AS cluster_a, one.live_revision AS revision_a,
       other.cluster AS cluster_b, other.live_revision AS revision_b
FROM application one
JOIN application other ON other.name = one.name AND other.cluster <> one.cluster
WHERE one.gone_at IS NULL AND other.gone_at IS NULL AND one.live_revision IS NOT other.live_revision
  AND one.cluster GLOB coalesce(:a, '*') AND other.cluster GLOB coalesce(:b, '*')
  AND (coalesce(:a, :b) IS NOT NULL OR one.cluster < other.cluster)
  AND EXISTS (SELECT 1 FROM chosen WHERE key IN (one.key, other.key))
  AND (one.namespace = other.namespace OR 2 = (
    SELECT count(*) FROM application same
    WHERE same.name = one.name AND same.cluster IN (one.cluster, other.cluster) AND same.gone_at IS NULL))
ORDER BY one.name, cluster_a, cluster_b
