-- The views as they were at the time of internal_clock. Each hides the store's view of its name, and has only the
-- columns that have history. Each row is what had last been seen by then.

CREATE TEMP VIEW internal_then AS SELECT now, strftime('%Y-%m-%dT%H:%M:%SZ', now, 'unixepoch') AS at FROM internal_clock;

CREATE TEMP VIEW internal_facts AS
SELECT machine, kind, name, columns, key, value, NULL AS moving, first_seen, last_seen
FROM main.internal_closed_fact_spans
WHERE first_seen <= (SELECT at FROM internal_then) AND ended_at > (SELECT at FROM internal_then)
  AND machine NOT IN (SELECT name FROM fact_machine WHERE retired_at <= (SELECT now FROM internal_then))
UNION ALL
SELECT machine, kind, name, columns, key, value, NULL, first_seen, last_seen
FROM main.internal_fact_spans
WHERE first_seen <= (SELECT at FROM internal_then) AND NOT fleeting
  AND (retired_at IS NULL OR retired_at > (SELECT now FROM internal_then));

CREATE TEMP VIEW fact_history AS
SELECT machine, kind, key, value, first_seen, last_seen,
       iif(ended_at <= (SELECT at FROM internal_then), ended_at, NULL) AS ended_at
FROM main.fact_history
WHERE first_seen <= (SELECT at FROM internal_then);

-- How single polls went has no history. This knows only when they began and ended, and since when they go as now.
CREATE TEMP VIEW internal_fact_sight AS
SELECT m.name AS machine, l.kind, iif(l.since <= t.at, l.outcome, 'ok') AS outcome,
       iif(l.since <= t.at, l.detail, NULL) AS detail, l.gaps, l.seen_at,
       t.now - unixepoch(l.seen_at) > coalesce(l.max_age, f.default_max_age) AS overdue
FROM internal_then t, main.internal_freshness f, fact_machine m
JOIN fact_poll l ON l.machine = m.key
WHERE l.first_at <= t.at AND (m.retired_at IS NULL OR m.retired_at > t.now);

CREATE TEMP VIEW units AS SELECT id, machine, verdict, detail FROM internal_units_then;

CREATE TEMP VIEW applications AS
SELECT cluster, api_group, namespace, name, live_revision, sync, health, NULL AS gone_at, automated, self_heal, prune,
       target_revision, repo_url, path, destination_server, destination_namespace, project, labels, images
FROM internal_applications_then;

CREATE TEMP VIEW problems AS
SELECT kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type, (
  SELECT max(h.until) FROM held t JOIN hold h ON h.key = t.hold
  WHERE h.since <= at AND coalesce(h.ended_at, h.until) > at
    AND (t.subject_type, t.subject) IN (
      VALUES (p.subject_type, p.subject), ('machine', p.machine), ('cluster', p.cluster))) AS held_until
FROM internal_then, main.internal_problem_spans p
WHERE began_at <= at AND (ended_at IS NULL OR ended_at > at);

-- Advisories count whenever they were published.
CREATE TEMP VIEW advisories AS SELECT * FROM main.advisories;

CREATE TEMP VIEW internal_present_installations AS
SELECT i.machine, i.build, i.item, i.since
FROM main.internal_installations i
JOIN fact_machine m ON m.key = i.machine
WHERE i.since <= (SELECT now FROM internal_then)
  AND coalesce(i.until, m.retired_at, 9e18) > (SELECT now FROM internal_then);
