-- The one definition of "something is wrong". Each kind of problem is one commented term, here or in the internal_
-- views that are its parts.
SELECT *, CASE WHEN EXISTS (SELECT 1 FROM internal_holds) THEN (
  SELECT max(until) FROM internal_held h
  WHERE h.subject_type = p.subject_type AND h.subject = p.subject
     OR h.subject_type = 'machine' AND h.subject = p.machine
     OR h.subject_type = 'cluster' AND h.subject = p.cluster) END AS held_until
FROM (
  -- manifest: the one on disk can't be loaded.
  SELECT 'manifest' AS kind, coalesce(manifest, 'manifest') AS subject, NULL AS machine, NULL AS cluster,
         manifest_fault_since AS since, manifest_fault AS detail, NULL AS caused_by,
         0 AS unseen, 'project' AS subject_type
  FROM project
  WHERE manifest_fault IS NOT NULL AND manifest_broken

  UNION ALL -- notify: a receiver has taken no message three times in a row, or for a quarter of an hour.
  SELECT 'notify', name, NULL, NULL, failing_since, failure, NULL, 0, 'receiver'
  FROM receiver, internal_clock
  WHERE failures >= 3 OR unixepoch(failing_since) <= now - 900

  UNION ALL
  SELECT kind, subject, NULL, NULL, since, detail, NULL, 1, 'project' FROM internal_unseen_project
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_units
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_facts
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 1, subject_type FROM internal_unseen_clusters
  UNION ALL -- advisories: they couldn't be read, are old, or have nothing on a machine.
  SELECT 'advisories', subject, machine, NULL, since, detail, NULL, 1, 'advisories'
  FROM internal_unseen_advisories WHERE reason IS NOT NULL AND expected
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 0, subject_type FROM internal_wrong_units
  UNION ALL
  SELECT kind, subject, machine, cluster, since, detail, caused_by, 0, subject_type FROM internal_wrong_applications
) p
-- What begins on a machine while an apply has it drained, or reboots it, is that apply's work.
WHERE NOT EXISTS (SELECT 1 FROM host WHERE maintenance_until IS NOT NULL) OR NOT EXISTS (
  SELECT 1 FROM host INDEXED BY hosts_in_maintenance
  WHERE name = p.machine AND maintenance_until > (SELECT now FROM internal_clock) AND p.since >= maintenance_since)
