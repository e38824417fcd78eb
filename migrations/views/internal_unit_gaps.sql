-- Every unit that can be looked at, with why its verdict can't be relied on. gap is NULL where it can.
SELECT key, id, is_current, sight, last_seen,
  CASE
    WHEN key IN (
      SELECT i.key FROM host h CROSS JOIN instance i ON i.host = h.key WHERE NOT h.reachable AND i.type <> 'query')
      THEN 'unseen'
    WHEN host IS NULL AND sight <> 'unchecked' AND key IN (
      SELECT app.key
      FROM internal_unseen_clusters c
      CROSS JOIN internal_application_units app ON app.cluster = c.cluster
      WHERE c.subject = app.app OR c.subject_type = 'cluster' AND c.reason <> 'partial')
      THEN 'unseen'
    ELSE CASE sight WHEN 'seen' THEN NULL WHEN 'unchecked' THEN 'unchecked' WHEN 'recheck' THEN 'unchecked'
      ELSE 'unseen' END
  END AS gap
FROM internal_unit_sight
