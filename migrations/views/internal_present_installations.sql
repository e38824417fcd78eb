-- Those of internal_installations that last, but for most that nothing affects. A reader of the past replaces this view.
SELECT f.machine, b.build, b.item, f.first_seen AS since
FROM build_item b
JOIN fact f ON f.item = b.item
JOIN machine_release r ON r.machine = f.machine AND r.release = b.release AND r.until IS NULL
JOIN fact_machine m ON m.key = f.machine AND m.retired_at IS NULL
WHERE NOT b.is_kernel AND b.build IN (SELECT build FROM build_match)
UNION ALL
SELECT k.machine, b.build, b.item, k.since
FROM running_kernel k
JOIN build_item b ON b.item = k.item AND b.release = k.release
JOIN fact_machine m ON m.key = k.machine AND m.retired_at IS NULL
WHERE k.until IS NULL
