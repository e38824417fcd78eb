-- What those hold.
SELECT t.subject_type, t.subject, t.hold, h.until
FROM held t
JOIN internal_holds h ON h.key = t.hold
