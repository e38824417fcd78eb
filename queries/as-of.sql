-- Every unit's verdict, and every app's live revision and health, at a given time.
-- Each is what had last been seen by then. Where last_seen is earlier than that time, no later observation confirms it.
-- Before the first look at an app, live_revision is that of its last deploy, and health, sync and last_seen are NULL.
-- With cluster, project, selector or owner it lists only apps, which are chosen as they are now.
-- param at (time, default now): The time.
-- include chosen-apps
, internal_then AS (SELECT :at AS at), unit_then AS (
-- include units-then
), app_then AS (
-- include applications-then
)
SELECT 'unit' AS kind, id AS subject, verdict, detail, NULL AS live_revision, NULL AS health, NULL AS sync,
       first_seen AS since, last_seen
FROM unit_then
WHERE coalesce(:cluster, :project, :selector, :owner) IS NULL
UNION ALL
SELECT 'application', cluster || '/' || namespace || '/' || name, NULL, NULL, live_revision, health, sync,
       first_seen, last_seen
FROM app_then
WHERE (cluster, api_group, namespace, name) IN (SELECT cluster, api_group, namespace, name FROM chosen)
ORDER BY 1, 2
