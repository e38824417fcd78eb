-- What can't be seen of the project as a whole.
--
-- manifest: the one on disk has yet to be loaded.
SELECT 'manifest' AS kind, coalesce(manifest, 'manifest') AS subject, manifest_fault_since AS since,
       manifest_fault AS detail, 'not loaded' AS reason
FROM project
WHERE manifest_fault IS NOT NULL AND NOT manifest_broken

UNION ALL -- unknown: there is nothing to go by.
SELECT 'unknown', 'everything', NULL, 'nothing has been loaded or observed yet', 'not yet observed'
FROM project
WHERE manifest IS NULL AND NOT EXISTS (SELECT 1 FROM cluster) AND NOT EXISTS (SELECT 1 FROM fact_poll WHERE expected)
