-- What can't be seen of the machines and the units.
WITH unseen AS NOT MATERIALIZED (
  SELECT key, id, machine, host, iif(sight IN ('overdue', 'ahead'), 'quiet', 'unknown') AS kind,
         iif(sight = 'unknown', unknown_since, last_seen) AS since,
    CASE sight WHEN 'unknown' THEN 'unknown' WHEN 'overdue' THEN 'quiet' WHEN 'ahead' THEN 'quiet'
      ELSE 'not yet observed' END AS reason,
    CASE sight
      WHEN 'unknown' THEN detail
      WHEN 'overdue' THEN 'not checked lately'
      WHEN 'recheck' THEN 'not checked since an apply changed what it depends on'
      WHEN 'ahead' THEN 'last checked at a time that is yet to come, so a clock is wrong'
      ELSE coalesce('not checked since its ' || void || ' changed', 'never checked')
    END AS detail
  FROM internal_unit_sight
  WHERE sight <> 'seen'
),
-- The units of a machine that are unseen for one cause. It answers for them where they are many, or none has been
-- looked at lately.
alike AS MATERIALIZED (
  SELECT host, machine, kind, detail, reason, max(since) AS since, json_group_array(key) AS units,
         (SELECT reachable IS 0 FROM host WHERE key = unseen.host) AS is_down,
         count(*) > 3 OR kind = 'quiet' AND NOT EXISTS (
           SELECT 1 FROM internal_unit_sight WHERE host = unseen.host AND sight IN ('seen', 'unknown')) AS is_of_machine
  FROM unseen
  WHERE +host IS NOT NULL
  GROUP BY +host, kind, detail
),
all_quiet AS MATERIALIZED (
  SELECT 'all machines' AS subject, max(since) AS since, min(detail) AS detail
  FROM alike
  WHERE kind = 'quiet' AND is_of_machine AND NOT is_down
  HAVING count(DISTINCT host) > 1 AND NOT EXISTS (
    SELECT 1 FROM internal_unit_sight WHERE host IS NOT NULL AND sight IN ('seen', 'unknown'))
)

-- quiet: nothing looks at the hosts any more.
SELECT 'quiet' AS kind, 'project' AS subject_type, subject, NULL AS machine, NULL AS cluster, since, detail,
       NULL AS caused_by, 'quiet' AS reason
FROM all_quiet

UNION ALL -- unreachable: the last attempt didn't reach a machine on which there is something to see or to do.
SELECT 'unreachable', 'machine', h.name, h.name, NULL, h.down_since, h.detail, NULL, 'unreachable'
FROM host h
WHERE NOT h.reachable AND h.name IN (SELECT name FROM host WHERE NOT retired) AND (
  EXISTS (
    SELECT 1 FROM instance i CROSS JOIN state s ON s.instance = i.key
    WHERE i.host = h.key AND (i.checkable AND i.type <> 'query' OR s.condition <> 'current'))
  OR NOT h.retired AND EXISTS (SELECT 1 FROM internal_fact_sight WHERE machine = h.name AND expected))

UNION ALL -- unknown or quiet: a machine, for its units.
SELECT kind, 'machine', machine, machine, NULL, since, detail, (SELECT subject FROM all_quiet WHERE kind = 'quiet'),
       reason
FROM alike
WHERE is_of_machine AND NOT is_down

UNION ALL -- unknown or quiet: a unit on a machine. A filter on caused_by skips a whole machine's at once.
SELECT u.kind, 'unit', u.id, a.machine, NULL, u.since, u.detail, iif(a.is_down OR a.is_of_machine, a.machine, NULL),
       u.reason
FROM alike a
CROSS JOIN json_each(a.units) member
CROSS JOIN unseen u ON u.key = member.value

UNION ALL -- unknown or quiet: an application.
SELECT u.kind, 'unit', u.id, u.machine, app.cluster, u.since, u.detail,
       iif(NOT c.retired AND (c.failure IS NOT NULL OR c.seen_at IS NULL), c.name, NULL), u.reason
FROM unseen u
CROSS JOIN internal_application_units app ON app.key = u.key
LEFT JOIN cluster c ON c.name = app.cluster
WHERE u.host IS NULL
