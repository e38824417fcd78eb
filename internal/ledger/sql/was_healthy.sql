-- Whether a revision was ever live and Healthy: itself, as the dry commit of what was, or within a later commit where
-- git has reported those. It takes the first digits of a commit, but only the whole of a version: 1.4.1 is not 1.4.10.
WITH RECURSIVE holder(revision) AS (
  SELECT revision FROM git_commit WHERE revision >= lower(:revision) AND revision < lower(:revision) || 'g'
    AND length(:revision) >= 7
  UNION
  SELECT p.revision FROM holder CROSS JOIN commit_parent p ON p.parent = holder.revision
)
SELECT 1
FROM healthy_revision h
LEFT JOIN hydration d ON d.application = h.application AND d.hydrated = h.revision
WHERE h.application = :application
  AND (h.revision = :revision
       OR length(h.revision) >= 40 AND instr(h.revision, lower(:revision)) = 1
       OR instr(d.dry, lower(:revision)) = 1
       OR coalesce(d.dry, h.revision) IN holder)
