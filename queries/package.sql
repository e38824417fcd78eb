-- Which machines have a package, and in which version.
-- param name (text, default *): Its name, or a glob.
-- param below (version, optional): Only versions older than this one, by the rules of each machine's package manager. Without an epoch, it ignores theirs.
-- param machine (machine, optional): Only this machine, or those that match a glob.
SELECT machine, name, arch, version, available, last_seen
FROM packages
WHERE name GLOB :name
  AND (nullif(:below, '') IS NULL OR
       version_cmp(iif(instr(:below, ':'), version, substr(version, instr(version, ':') + 1)), :below, manager) < 0)
  AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY name, machine, arch
