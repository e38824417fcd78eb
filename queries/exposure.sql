-- Which machines were exposed to a CVE, and for how long: a row for each version that each had. Retired ones too.
-- It was first seen at exposed_from, and first seen to have gone at exposed_until, which is NULL while it lasts.
-- days_after_publication is the part of that after the first advisory was published.
-- unwatched_days is the part in which the machine's packages weren't seen.
-- param cve (text): A CVE, or an advisory's id.
-- param machine (machine, optional): Only this machine, or those that match a glob.
-- param since (time, optional): Only what lasted beyond this time.
WITH named AS MATERIALIZED (
  SELECT key, unixepoch(published_at) AS published FROM advisory
  WHERE id = :cve COLLATE NOCASE OR instr(cves, json_quote(upper(:cve)))
),
affected AS MATERIALIZED (
  SELECT x.build, min(published) AS published
  FROM build CROSS JOIN named CROSS JOIN build_match x ON x.build = build.key AND x.advisory = named.key
  GROUP BY x.build
),
span AS MATERIALIZED (
  SELECT m.name AS machine, i.name AS package, i.value AS version, p.since, published,
         coalesce(p.until, m.retired_at, 9e18) AS until
  FROM (SELECT * FROM internal_installations WHERE build IN (SELECT build FROM affected)) p
  CROSS JOIN affected USING (build)
  CROSS JOIN fact_machine m ON m.key = p.machine
  CROSS JOIN fact_item i ON i.item = p.item
  WHERE :machine IS NULL OR m.name GLOB :machine
),
-- Spans of one version that touch are one stretch.
stretch AS (
  SELECT machine, package, version, min(since) AS since, nullif(max(until), 9e18) AS until, min(published) AS published,
         min(max(until), (SELECT now FROM internal_clock)) AS so_far
  FROM (
    SELECT *, sum(is_first) OVER (PARTITION BY machine, package, version ORDER BY since, until) AS number
    FROM (
      SELECT *, since > coalesce(max(until) OVER (
        PARTITION BY machine, package, version ORDER BY since, until
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), -1) AS is_first
      FROM span))
  GROUP BY machine, package, version, number
),
unwatched AS MATERIALIZED (
  SELECT machine, coalesce(unixepoch(since), 0) AS since, coalesce(unixepoch(until), 9e18) AS until
  FROM coverage
  WHERE kind = 'facts' AND subject = machine || '/packages' AND NOT seen AND reason <> 'partial'
)
SELECT machine, package, version, strftime('%Y-%m-%dT%H:%M:%SZ', since, 'unixepoch') AS exposed_from,
       strftime('%Y-%m-%dT%H:%M:%SZ', until, 'unixepoch') AS exposed_until,
       round(max(0, so_far - max(since, published)) / 86400.0, 2) AS days_after_publication,
       (SELECT round(total(max(0, min(u.until, so_far) - max(u.since, stretch.since))) / 86400, 2)
        FROM unwatched u WHERE u.machine = stretch.machine) AS unwatched_days
FROM stretch
WHERE :since IS NULL OR so_far >= unixepoch(:since)
ORDER BY machine, package, since, until IS NULL
