-- When the fleet's history began, if that was after the first advisory for a :cve was published.
SELECT began
FROM (SELECT strftime('%Y-%m-%dT%H:%M:%SZ', min(since), 'unixepoch') AS began FROM machine_release)
WHERE unixepoch(began) > (
  SELECT min(unixepoch(published_at)) FROM advisory
  WHERE id = :cve COLLATE NOCASE OR instr(cves, json_quote(upper(:cve))))
