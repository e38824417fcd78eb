-- The units with some keys, each with its record, its latest verdict and its wanted spec.
SELECT i.key, i.id, i.machine, i.host AS host_key, i.timeout_ms, i.settle_ms,
       i.ignore_drift AS ignored, i.keep_diffs, i.manual, i.latest, s.boot,
       i.destroy AS destroy_command, i.kept IS NOT NULL AS renamed,
       s.condition, s.version, s.owes, s.recheck_since_run IS NOT NULL AS needs_recheck,
       s.wanted_spec AS "wanted.spec", s.wanted_triggers AS "wanted.triggers",
       s.origin AS "record.origin", s.applied_at AS "record.applied_at",
       s.failed AS "record.failed", s.drifted AS "record.drifted",
       -- Nearly all records have the wanted hash, which need not be copied twice.
       nullif(s.recorded_spec, s.wanted_spec) AS "record.spec", s.recorded_triggers AS "record.triggers",
       v.verdict AS "last.verdict", v.detail AS "last.detail", v.void AS "last.void", v.churn AS "last.churn",
       p.type AS "stored.type", p.body AS "stored.body", p.content AS "stored.content",
       i.unsupported
FROM json_each(?) named
CROSS JOIN instance i ON i.key = named.value
CROSS JOIN state s ON s.instance = i.key
CROSS JOIN spec p ON p.hash = s.wanted_spec
LEFT JOIN verdict v ON v.instance = i.key
