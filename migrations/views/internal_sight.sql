-- How each subject stands now. Those out of sight are the problems that can't be seen.
SELECT * FROM internal_sight_checks
UNION ALL
SELECT * FROM internal_sight_facts
UNION ALL
SELECT * FROM internal_sight_cluster
UNION ALL
SELECT * FROM internal_sight_advisories
