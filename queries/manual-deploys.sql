-- Deploys that CD didn't start by itself, newest first, with revision, message and who.
-- param since (time, optional): Only those from then on.
-- param name (app, optional): Only applications that match this glob.
-- rests on: deploys
-- include chosen-apps
SELECT d.deployed_at, a.cluster, a.namespace, a.name, d.revision,
       (SELECT message FROM sync
        WHERE application = d.application AND started_at = d.started_at AND revision IS d.revision
        ORDER BY ordinal DESC) AS message,
       d.initiated_by AS who
FROM deploy d
CROSS JOIN chosen a ON a.key = d.application
WHERE d.deployed_at >= coalesce(:since, '') AND NOT d.automated
  AND (:name IS NULL OR a.name GLOB :name OR instr(:name, '/') AND a.namespace || '/' || a.name GLOB :name)
ORDER BY d.deployed_at DESC
