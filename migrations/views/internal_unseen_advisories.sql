-- Why vulnerabilities may be missing: of all machines, which is the subject "advisories", or of one.
WITH machine AS MATERIALIZED (
  SELECT m.key, m.name, r.release, l.expected, strftime('%Y-%m-%dT%H:%M:%SZ', nullif(r.since, 0), 'unixepoch') AS since,
         l.first_at, (SELECT max(dated_at) FROM advisory_release a JOIN advisory_feed f ON f.key = a.feed
                      WHERE a.release = r.release) AS dated_at
  FROM advisory_poll
  CROSS JOIN fact_machine m
  CROSS JOIN fact_poll l ON l.machine = m.key AND l.kind = 'packages' AND l.seen_at IS NOT NULL
  LEFT JOIN machine_release r ON r.machine = m.key AND r.until IS NULL
  WHERE m.retired_at IS NULL
)
SELECT 'advisories' AS subject, NULL AS machine, 1 AS expected, dated_at, max_age,
  CASE WHEN tried_at IS NULL THEN 'not yet observed' WHEN failure IS NOT NULL THEN 'unknown' WHEN is_old THEN 'quiet' END
    AS reason,
  CASE WHEN tried_at IS NULL THEN 'not read yet' WHEN failure IS NOT NULL THEN failure
       WHEN is_old THEN 'they are over three days old' END AS detail,
  coalesce(failing_since, strftime('%Y-%m-%dT%H:%M:%SZ', dated_at, max_age || ' seconds')) AS since
FROM (
  SELECT *, unixepoch(dated_at) + max_age < (SELECT now FROM internal_clock) AS is_old
  FROM advisory_poll, (
    SELECT coalesce(min(dated_at), (SELECT max(dated_at) FROM advisory_feed)) AS dated_at, 3 * 86400 AS max_age
    FROM machine))

UNION ALL
SELECT name || '/advisories', name, expected, NULL, NULL, iif(dated_at IS NULL, 'unknown', 'partial'),
  CASE
    WHEN release IS NULL THEN 'its distribution is not known: gather the kind facts too'
    WHEN dated_at IS NULL THEN 'there are none for ' || release
    ELSE 'its running kernel is of no package that was seen'
  END, coalesce(since, first_at)
FROM machine
WHERE (SELECT tried_at IS NOT NULL AND (failure IS NULL OR EXISTS (SELECT 1 FROM advisory_feed)) FROM advisory_poll)
  AND (dated_at IS NULL OR key IN (SELECT machine FROM running_kernel WHERE item IS NULL AND until IS NULL))
