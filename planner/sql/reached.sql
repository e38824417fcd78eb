-- What the rules have found.
reached(node, role, cause) AS NOT MATERIALIZED (SELECT node, role, cause FROM reach),
