-- A :cve that no advisory names may be a slip, or one that the distributions have yet to judge.
SELECT :cve AS subject, NULL AS machine, NULL AS cluster, NULL AS since, NULL AS until, 'unknown' AS reason,
       'no advisory names it' AS detail, NULL AS missed
WHERE NOT EXISTS (SELECT 1 FROM advisory WHERE id = :cve COLLATE NOCASE OR instr(cves, json_quote(upper(:cve))))
