-- Units with a tag that aren't current.
-- param tag (text, default edge): The tag.
SELECT id, condition, detail
FROM units
WHERE condition <> 'current' AND :tag IN (SELECT value FROM json_each(tags))
ORDER BY id
