-- Deploys that CD didn't start by itself, newest first, with revision, message and who.
-- param since (time, optional): Only those from then on.
-- param name (text, optional): Only applications that match this glob.
SELECT d.deployed_at, a.cluster, a.namespace, a.name, d.revision, s.message, d.initiated_by AS who
FROM deploy d
CROSS JOIN application a ON a.key = d.application
LEFT JOIN sync s ON s.application = d.application AND s.started_at = d.started_at
WHERE d.deployed_at >= coalesce(:since, '') AND NOT d.automated AND (:name IS NULL OR a.name GLOB :name)
ORDER BY d.deployed_at DESC
