-- Syncs that failed, newest first, with revision, message, cause and who started them.
-- CD erases a failed sync at the next request, so polling can miss one; a watch doesn't.
-- param since (time, optional): Only those from then on.
-- param name (app, optional): Only applications that match this glob.
-- include chosen-apps
SELECT s.started_at, a.cluster, a.namespace, a.name, s.phase, s.revision, s.message,
       coalesce(s.initiated_by, iif(s.automated, 'automated', NULL)) AS who, s.retries, s.cause, s.cancelled
FROM sync s
CROSS JOIN chosen a ON a.key = s.application
WHERE s.started_at >= coalesce(:since, '') AND s.phase IN ('Failed', 'Error') AND NOT s.dry_run
  AND (:name IS NULL OR a.name GLOB :name OR instr(:name, '/') AND a.namespace || '/' || a.name GLOB :name)
ORDER BY s.started_at DESC, s.ordinal DESC
