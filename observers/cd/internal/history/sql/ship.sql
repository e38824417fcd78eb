-- Keeps with a deploy the nearest of the :commits that it brought, and that are the app's own.
INSERT OR IGNORE INTO shipment (application, deployed_at, revision, is_own)
SELECT a.key, :deployed_at, c.revision, 1
FROM application a
CROSS JOIN json_each(:commits) brought
CROSS JOIN git_commit c ON c.revision = brought.value
WHERE a.key = :application AND (
  -- A commit without a file belongs to an app that has the repository to itself.
  c.paths = '[]' AND NOT EXISTS (
    SELECT 1 FROM application other WHERE other.repo_url = a.repo_url AND other.own_paths <> a.own_paths)
  OR EXISTS (
    SELECT 1 FROM json_each(a.own_paths) own
    WHERE own.value = '.' OR EXISTS (
      SELECT 1 FROM json_each(c.paths) changed
      WHERE changed.value GLOB own.value OR changed.value || '/' GLOB own.value || '/*')))
ORDER BY brought.key
LIMIT :limit
