SELECT 'facts' AS kind, machine || '/' || kind AS subject, machine, NULL AS cluster, reason IS NULL AS seen, reason,
       why AS detail, iif(reason = 'partial' AND NOT overdue, gaps, NULL) AS missed, problem IS NOT NULL AS expected,
       iif(reason IS NULL, seen_at, since) AS at, max_age, unixepoch(tried_at) + max_age AS expires_at
FROM internal_judged_facts
