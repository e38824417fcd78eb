-- An observation is fresh while its age lies between these, in seconds. One from the future shows only that a clock is wrong.
SELECT now, -120 AS min_age, 86400 AS default_max_age FROM internal_clock
