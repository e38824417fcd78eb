SELECT i.id, i.machine, h.part AS claim, nullif(h.place, '') AS place,
       iif(h.standing = 'begun', 'unsure', h.standing) AS standing
FROM claim h
JOIN instance i ON i.key = h.instance
WHERE h.standing <> 'absent'
