-- Each stretch in which a machine had a build, in Unix seconds. One that has lasted until the machine was retired has
-- no end here. A span within one second counts too.
SELECT f.machine, b.build, b.item, max(f.first_seen, r.since) AS since, r.until
FROM build_item b
JOIN fact f ON f.item = b.item
JOIN machine_release r ON r.machine = f.machine AND r.release = b.release
WHERE NOT b.is_kernel AND (r.until IS NULL OR f.first_seen < r.until)
UNION ALL
SELECT s.machine, b.build, b.item, max(s.first_seen, r.since), min(s.ended_at, coalesce(r.until, s.ended_at))
FROM fact_span s
JOIN build_item b ON b.item = s.item
JOIN machine_release r ON r.machine = s.machine AND r.release = b.release
WHERE NOT b.is_kernel AND (r.until IS NULL OR s.first_seen < r.until) AND (s.ended_at > r.since OR s.first_seen >= r.since)
UNION ALL
SELECT k.machine, b.build, b.item, k.since, k.until
FROM running_kernel k
JOIN build_item b ON b.item = k.item AND b.release = k.release
