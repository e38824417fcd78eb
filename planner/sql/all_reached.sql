-- For an open project that brings every unit and has no ghost. No rule can add to that, so the graph isn't walked.
reached(node, role, cause) AS NOT MATERIALIZED (
  SELECT instance, 'selected', NULL FROM state WHERE +instance NOT IN aside
),
