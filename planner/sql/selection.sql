-- include reached.sql

selected(node) AS NOT MATERIALIZED (SELECT node FROM reached WHERE +role = 'selected'),

-- include junctions.sql

-- Where several reasons fit, the first holds, and among its causes the least id. So each is encoded as its rank and
-- then its cause.
ranked_reason(unit, is_ghost, least) AS NOT MATERIALIZED (
  SELECT r.node, r.role IN ('ghost', 'requested ghost'), min(CASE r.role
    WHEN 'selected' THEN coalesce(
      '2' || iif(p.cause < 0, (SELECT cause FROM junction_pulled WHERE node = p.cause), c.id),
      '3' || (SELECT min(iif(b.cause < 0, (SELECT cause FROM junction_brought WHERE node = b.cause),
                                          (SELECT id FROM instance WHERE key = b.cause)))
              FROM bring b WHERE b.node = r.node AND (b.cause < 0 OR +b.cause IN selected)),
      '5') -- a child of the project
    WHEN 'triggered' THEN '3' || c.id
    WHEN 'child' THEN '4' || c.id
    WHEN 'ghost' THEN '4' || coalesce(c.id, '')
    ELSE '1' END)
  FROM reached r
  LEFT JOIN pull p ON r.role = 'selected' AND p.node = r.node
    AND (p.cause < 0 OR iif(:reaches_all, +p.cause NOT IN aside, +p.cause IN selected)) -- the shorter list
  LEFT JOIN instance c ON c.key = coalesce(p.cause, r.cause)
  WHERE r.role IN ('selected', 'requested', 'child', 'triggered', 'ghost', 'requested ghost')
  GROUP BY r.node
),

selection(unit, is_ghost, reason, cause) AS NOT MATERIALIZED (
  SELECT unit, is_ghost,
         CASE substr(least, 1, 1)
           WHEN '1' THEN 'requested'
           WHEN '2' THEN iif(:operation IN ('destroy', 'recreate'), 'dependent', 'dependency')
           WHEN '3' THEN 'triggered'
           ELSE iif(is_ghost, 'ghost', 'child')
         END,
         nullif(substr(least, 2), '')
  FROM ranked_reason
),
