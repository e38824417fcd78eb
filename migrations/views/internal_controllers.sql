-- When each cluster's controller was last known to be at work, and for how many seconds it may rest.
SELECT c.name AS cluster, c.last_contact,
       coalesce(c.stale_after, (c.config ->> 'stale_after') / 1e9, 3600) AS stale_after,
       (SELECT coalesce(max(worked_at), min(created_at)) FROM application
        WHERE cluster = c.name AND gone_at IS NULL) AS worked_at
FROM cluster c
WHERE NOT c.retired
