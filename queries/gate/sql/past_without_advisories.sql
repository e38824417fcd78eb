-- The past stretches between :since and :until in which a machine ran what no advisory could be matched with.
SELECT m.name || '/advisories' AS subject, m.name AS machine, NULL AS cluster, 'unknown' AS reason, detail, NULL AS missed,
       strftime('%Y-%m-%dT%H:%M:%SZ', nullif(s.since, 0), 'unixepoch') AS since,
       strftime('%Y-%m-%dT%H:%M:%SZ', coalesce(s.until, m.retired_at), 'unixepoch') AS until
FROM (
  SELECT machine, since, until, 'there are none for ' || release AS detail FROM machine_release
  WHERE release NOT IN (SELECT release FROM advisory_release)
  UNION ALL
  SELECT machine, since, until, 'its running kernel is of no package that was seen' FROM running_kernel WHERE item IS NULL
  UNION ALL
  SELECT machine, 0, NULL, 'its distribution is not known' FROM fact_poll
  WHERE kind = 'packages' AND first_at IS NOT NULL AND machine NOT IN (SELECT machine FROM machine_release)) s
JOIN fact_machine m ON m.key = s.machine
WHERE coalesce(s.until, m.retired_at) > coalesce(unixepoch(:since), 0) AND s.since <= coalesce(unixepoch(nullif(:until, '9999')), 9e18)
