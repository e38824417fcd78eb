-- For a store that has none. SQLite copies all the rules for each mention of reach, which is most of a small plan's
-- cost, and junctions.sql mentions it three times.
junction_pulled(node, cause) AS (SELECT NULL, NULL WHERE FALSE),
junction_brought(node, cause) AS (SELECT NULL, NULL WHERE FALSE),
