-- When the fleet's history began, if that was after the first advisory for a :cve was published.
SELECT began
FROM (SELECT min(since) AS began FROM coverage_span WHERE kind = 'facts' AND (seen OR reason = 'partial'))
WHERE unixepoch(began) > (
  SELECT min(unixepoch(published_at)) FROM advisory
  WHERE id = :cve COLLATE NOCASE OR instr(cves, json_quote(upper(:cve))))
