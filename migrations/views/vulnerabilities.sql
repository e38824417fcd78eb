SELECT m.name AS machine, i.name AS package, i.value AS version, a.id AS advisory, a.cves, x.severity, x.fixed_version,
       i.columns ->> 'available' AS available,
       -- A span also ends when only `available` does, so this goes back through those of the same version.
       (WITH RECURSIVE began(at) AS (
          SELECT p.since
          UNION
          SELECT s.first_seen
          FROM began
          CROSS JOIN fact_span s ON s.machine = p.machine AND s.ended_at = began.at
          CROSS JOIN fact_item former ON former.item = s.item
          WHERE (former.kind, former.key, former.value) = (i.kind, i.key, i.value))
        SELECT strftime('%Y-%m-%dT%H:%M:%SZ', min(at), 'unixepoch') FROM began) AS since
FROM internal_present_installations p
JOIN build_match x ON x.build = p.build
JOIN advisory a ON a.key = x.advisory
JOIN fact_item i ON i.item = p.item
JOIN fact_machine m ON m.key = p.machine
