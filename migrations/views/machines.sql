-- localhost always exists, but shows only when something is on it or known of it.
SELECT h.name, h.endpoint ->> 'addr' AS addr, h.reachable, h.last_contact, h.detail,
       h.endpoint ->> 'kind' AS transport, h.roles, h.retired
FROM host h
WHERE h.key = (SELECT key FROM host WHERE name = h.name ORDER BY retired, key DESC LIMIT 1)
  AND (h.name <> 'localhost' OR EXISTS (SELECT 1 FROM instance WHERE host = h.key)
       OR EXISTS (SELECT 1 FROM fact_machine WHERE name = h.name AND retired_at IS NULL))
