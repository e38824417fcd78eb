-- The packages of which a machine's own lists know a newer version.
-- The lists are never refreshed, so a machine whose lists are old knows of fewer.
-- param name (text, default *): Only packages that match this glob.
-- param machine (machine, optional): Only this machine, or those that match a glob.
SELECT machine, name, arch, version, available
FROM packages
WHERE available IS NOT NULL AND name GLOB :name AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY machine, name, arch
