-- An app's deploys in order, and between them the revisions that went live without one, as a commit does that
-- changes nothing of the app. A hydrated commit stands for the one that people wrote.
WITH arrival AS (
  SELECT deployed_at AS at, revision, TRUE AS is_deploy, history_id AS id, traced,
         history_id <= 0 OR history_id - 1 = max(history_id) OVER (
           ORDER BY deployed_at, history_id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS follows_known
  FROM deploy
  WHERE application = ?1
  UNION ALL
  SELECT first_seen, value, FALSE, 0, FALSE, FALSE
  FROM application_span
  WHERE application = ?1 AND field = 'live_revision'
    AND NOT EXISTS (SELECT 1 FROM sync WHERE application = ?1 AND revision = value AND (NOT partial OR brings_news))
    AND NOT EXISTS (SELECT 1 FROM deploy WHERE application = ?1 AND revision = value)
)
SELECT at, is_deploy, id, traced, follows_known,
       coalesce((SELECT dry FROM hydration LEFT JOIN git_commit c ON c.revision = dry
                 WHERE application = ?1 AND hydrated = arrival.revision
                 ORDER BY c.committed_at NULLS LAST LIMIT 1), revision) AS revision
FROM arrival
ORDER BY at, id < 0, id
