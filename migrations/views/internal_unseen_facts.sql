-- What can't be seen of the facts. A machine's kinds that are unseen for one cause share a row.
SELECT problem AS kind, 'facts' AS subject_type,
       machine || '/' || iif(count(*) > 3, '*', group_concat(kind)) AS subject, machine, NULL AS cluster,
       max(since) AS since, why AS detail, iif(NOT reachable, machine, NULL) AS caused_by
FROM internal_judged_facts
WHERE problem IS NOT NULL
GROUP BY machine, problem, why
