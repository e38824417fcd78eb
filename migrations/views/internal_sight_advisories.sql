SELECT 'advisories' AS kind, subject, machine, NULL AS cluster, reason IS NULL AS seen, reason, detail, NULL AS missed,
       expected, iif(reason IS NULL, coalesce(dated_at, (SELECT tried_at FROM advisory_poll)), since) AS at, max_age,
       unixepoch(dated_at) + max_age AS expires_at
FROM internal_unseen_advisories
