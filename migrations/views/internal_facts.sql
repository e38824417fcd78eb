-- Each kind's view reads only this one, so that a reader of the past has one view to replace.
SELECT machine, kind, name, columns, moving, first_seen, last_seen FROM internal_fact_spans WHERE retired_at IS NULL
