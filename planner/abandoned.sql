-- Paths and packages that an edit leaves behind on the host, with no unit to remove them.
SELECT i.id, claim.value
FROM json_each(:updated) named
CROSS JOIN instance i ON i.id = named.value AND i.is_unit
CROSS JOIN state s ON s.instance = i.key AND s.recorded_spec <> s.wanted_spec
CROSS JOIN spec recorded ON recorded.hash = s.recorded_spec AND recorded.removable
CROSS JOIN spec wanted ON wanted.hash = s.wanted_spec
CROSS JOIN json_each(recorded.claims) claim
WHERE recorded.type IN ('file', 'package', 'mount', 'service', 'user')
  AND claim.value NOT IN (SELECT value FROM json_each(wanted.claims))
ORDER BY i.id, claim.value
