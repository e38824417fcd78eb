-- Whether each watched app's health, its sync status and its being behind are still within its cluster's grace.
SELECT a.key, w.subject, w.cluster_failure, w.grace, w.as_of,
       coalesce(h.began_at, h.first_seen, a.arrived_at) AS health_since, s.first_seen AS sync_since,
       -- CD's own times can show that it began before we first saw it.
       (max(as_of - unixepoch(coalesce(h.first_seen, a.arrived_at)),
            coalesce(unixepoch(a.reconciled_at) - unixepoch(h.began_at), 0)) < grace) IS 1 AS health_in_grace,
       (as_of - unixepoch(coalesce(s.first_seen, a.arrived_at)) < grace) IS 1 AS sync_in_grace,
       (as_of - unixepoch(a.behind_since) < grace) IS 1 AS behind_in_grace
FROM internal_watched_applications w
CROSS JOIN application a ON a.key = w.key
LEFT JOIN application_span h INDEXED BY application_span_by_field
  ON h.application = a.key AND h.field = 'health' AND h.ended_at IS NULL
LEFT JOIN application_span s INDEXED BY application_span_by_field
  ON s.application = a.key AND s.field = 'sync' AND s.ended_at IS NULL
