-- What to upgrade: each package that an advisory affects, with its machines, worst first.
-- fixed_version is the latest that its advisories name, as a version of its source. A kernel stays here until the reboot.
-- severity is the worst of those that are rated.
-- param severity (critical|high|medium|low|negligible, optional): Only advisories rated so or worse.
-- param machine (machine, optional): Only this machine, or those that match a glob.
-- param fixable (true|false|any, default true): Only advisories that have a fix, only those without one, or any.
WITH level(severity, rank) AS (VALUES ('critical', 5), ('high', 4), ('medium', 3), ('low', 2), ('negligible', 1)),
installed AS MATERIALIZED (
  SELECT p.build, p.item, json_group_array(m.name) AS machines
  FROM internal_present_installations p JOIN fact_machine m ON m.key = p.machine
  WHERE (:machine IS NULL OR m.name GLOB :machine) AND p.build IN (SELECT build FROM build_match)
  GROUP BY p.build, p.item
),
hit AS MATERIALIZED (
  SELECT i.name AS package, b.release, i.columns ->> 'manager' AS manager, installed.item, installed.build,
         x.advisory, x.fixed_version, level.rank
  FROM installed
  CROSS JOIN build_item b ON b.item = installed.item AND b.build = installed.build
  CROSS JOIN fact_item i ON i.item = installed.item
  CROSS JOIN build_match x ON x.build = installed.build
  LEFT JOIN level USING (severity)
  WHERE (:severity IS NULL OR level.rank >= (SELECT rank FROM level WHERE severity = :severity))
    AND (:fixable = 'any' OR (x.fixed_version IS NOT NULL) = (:fixable = 'true'))
),
fix AS MATERIALIZED (SELECT DISTINCT package, release, manager, fixed_version FROM hit WHERE fixed_version IS NOT NULL),
place AS MATERIALIZED (
  SELECT package, release, count(*) AS machine_count, group_concat(machine, ' ' ORDER BY machine) AS machines
  FROM (
    SELECT DISTINCT package, release, machine.value AS machine
    FROM (SELECT DISTINCT package, release, item, build FROM hit) JOIN installed USING (item, build), json_each(machines) machine)
  GROUP BY package, release
),
total AS (SELECT package, release, max(rank) AS rank, count(DISTINCT advisory) AS advisories FROM hit GROUP BY package, release)
SELECT package, release, level.severity, advisories,
       (SELECT fixed_version FROM fix
        WHERE (package, release) = (total.package, total.release) AND NOT EXISTS (
          SELECT 1 FROM fix later
          WHERE (later.package, later.release) = (fix.package, fix.release)
            AND version_cmp(later.fixed_version, fix.fixed_version, fix.manager) > 0)) AS fixed_version,
       machine_count, machines
FROM total
JOIN place USING (package, release)
LEFT JOIN level USING (rank)
ORDER BY rank DESC, package, release
