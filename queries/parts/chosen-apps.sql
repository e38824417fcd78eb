-- param cluster (cluster, optional): Only this cluster, or those that match a glob.
-- param project (project, optional): Only this CD project, or those that match a glob.
-- param selector (selector, optional): Only applications with these labels, as in team=shop,env!=dev.
-- param owner (owner, optional): Only the applications of this ApplicationSet, or of those that match a glob.
WITH RECURSIVE chosen AS NOT MATERIALIZED (
  SELECT * FROM application a
  WHERE (:cluster IS NULL OR a.cluster GLOB :cluster) AND (:project IS NULL OR a.project GLOB :project)
    AND (:owner IS NULL OR a.owner GLOB :owner)
    AND (:selector IS NULL OR NOT EXISTS (
      SELECT 1 FROM json_each(:selector) term
      WHERE term.value ->> 'not' = EXISTS (
        SELECT 1 FROM json_each(a.labels) label
        WHERE label.key = term.value ->> 'key' AND (
          term.value -> 'values' IS NULL OR label.value IN (SELECT value FROM json_each(term.value, '$.values'))))))
)
