-- The units that can't be seen now, but for the policies.
SELECT s.id AS subject, i.machine, NULL AS cluster, NULL AS since, NULL AS until,
       CASE WHEN s.sight = 'unknown' THEN 'unknown' WHEN s.sight IN ('overdue', 'ahead') THEN 'quiet'
            ELSE 'not yet observed' END AS reason,
       iif(s.sight = 'unknown', s.detail, NULL) AS detail, NULL AS missed
FROM instance i
CROSS JOIN internal_unit_sight s ON s.key = i.key
WHERE s.sight <> 'seen' AND i.type <> 'query'
