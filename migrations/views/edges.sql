-- An instance with a negative key is a junction. It stands for the units that it needs, which are never junctions.
-- Its edges on both sides have the same triggers. Two units may be joined in several ways, and then triggers wins.
SELECT u.id, n.id AS needs,
       iif(d.triggers OR EXISTS (
         SELECT 1 FROM dependency other CROSS JOIN dependency member
         WHERE other.unit = d.unit AND other.needs < 0 AND other.triggers
           AND member.unit = other.needs AND member.needs = d.needs), 'triggers', 'depends_on') AS kind
FROM dependency d
JOIN instance u ON u.key = d.unit
JOIN instance n ON n.key = d.needs
WHERE u.is_unit AND n.is_unit
UNION ALL
SELECT u.id, n.id, iif(d.triggers, 'triggers', 'depends_on')
FROM dependency d
JOIN dependency m ON m.unit = d.needs
JOIN instance u ON u.key = d.unit
JOIN instance n ON n.key = m.needs
WHERE d.needs < 0 AND m.unit < 0
  AND NOT EXISTS (SELECT 1 FROM dependency direct WHERE direct.unit = d.unit AND direct.needs = m.needs)
  AND NOT EXISTS (
    SELECT 1 FROM dependency other CROSS JOIN dependency member
    WHERE other.unit = d.unit AND other.needs < 0 AND (other.triggers, other.needs) > (d.triggers, d.needs)
      AND member.unit = other.needs AND member.needs = m.needs)
