-- What changed just before a subject's newest problem began, likeliest first. That shows no cause, only where to look.
-- relation is itself; dependency, nearer first; same machine or same destination; same commit or image; or elsewhere.
-- Within one, the later change comes first. One change on many machines is one row.
-- A row of the kind gap is a related subject that wasn't watched, and so may have changed unseen.
-- Left out are the problem's own symptoms, recoveries, and that something was first loaded or seen.
-- param subject (subject): An application as cluster/namespace/name, a unit's id, or a machine.
-- param within (duration, default 1h): How far to look back.
-- param at (time, optional): The time to look back from; by default when its newest problem began, or else now.
-- rests on: nothing
WITH RECURSIVE
-- The subject's app, if it is one or stands for one. Its units are those that stand for it, or that are on it.
app AS MATERIALIZED (
  SELECT key, cluster || '/' || namespace || '/' || name AS subject, cluster, destination_server AS server,
         destination_namespace AS namespace, live_revision AS revision, images
  FROM application
  WHERE name = substr(:subject, length(rtrim(:subject, replace(:subject, '/', ''))) + 1)
    AND :subject IN (name, cluster || '/' || namespace || '/' || name)
     OR key IN (SELECT application FROM app_unit CROSS JOIN instance USING (key) WHERE id = :subject)
),
app_unit AS MATERIALIZED (SELECT key, application, app FROM internal_application_units),
own(key, id, machine) AS MATERIALIZED (
  SELECT key, id, machine FROM instance
  WHERE is_unit AND (id = :subject OR machine = :subject OR key IN (SELECT key FROM app_unit WHERE app IN (SELECT subject FROM app)))
),
period AS MATERIALIZED (
  SELECT strftime('%Y-%m-%dT%H:%M:%SZ', onset, -:within || ' seconds') AS start, onset,
         strftime('%Y-%m-%dT%H:%M:%SZ', onset, '1 day') AS day_after
  FROM (SELECT coalesce(:at, max(since), (SELECT strftime('%Y-%m-%dT%H:%M:%SZ', now, 'unixepoch') FROM internal_clock))
          AS onset
        FROM problem_span
        WHERE subject IN (SELECT :subject UNION ALL SELECT subject FROM app UNION ALL SELECT id FROM own))
),

-- A negative key is a junction, which is no hop. Beyond 20 hops, nothing is much nearer than the rest.
needed(key, hops) AS (
  SELECT key, 0 FROM own
  UNION
  SELECT d.needs, min(hops + (d.needs > 0), 20) FROM needed CROSS JOIN dependency d ON d.unit = needed.key
),
needing(key) AS (
  SELECT key FROM own
  UNION
  SELECT d.unit FROM needing CROSS JOIN dependency d ON d.needs = needing.key
),
dependency_unit AS MATERIALIZED (
  SELECT i.id, i.machine, app_unit.app, min(hops) AS hops
  FROM needed CROSS JOIN instance i USING (key) LEFT JOIN app_unit USING (key)
  WHERE i.is_unit GROUP BY i.key HAVING min(hops) > 0
),

-- Each related subject, by name. A machine's name stands for its facts and its reach, and with "@" for its units too.
related(name, tier, hops, relation) AS MATERIALIZED (
  SELECT name, tier, min(tier * 100 + hops) % 100, relation FROM (
    SELECT :subject AS name, 1 AS tier, 0 AS hops, 'itself' AS relation
    UNION ALL SELECT id, 1, 0, 'itself' FROM own
    UNION ALL SELECT subject, 1, 0, 'itself' FROM app
    UNION ALL SELECT coalesce(value, ''), 2, hops, 'dependency'
              FROM dependency_unit u, json_each(json_array(u.id, u.machine, u.app))
    UNION ALL SELECT value, 3, 0, 'same machine' FROM own, json_each(json_array(machine, '@' || machine))
    UNION ALL SELECT cluster || '/' || namespace || '/' || name, 1, 0, 'itself' FROM application WHERE cluster = :subject
    UNION ALL SELECT cluster, 3, 0, 'same destination' FROM app
    UNION ALL SELECT other.cluster || '/' || other.namespace || '/' || other.name, 3, 0, 'same destination'
              FROM app CROSS JOIN application other
              ON (other.cluster, other.destination_server, other.destination_namespace) = (app.cluster, server, app.namespace))
  GROUP BY name
),

-- An observed change counts if the time in which it can have happened overlaps the period.
recent AS (
  SELECT c.* FROM period CROSS JOIN change c ON c.not_after BETWEEN start AND day_after
  WHERE coalesce(c.not_before, c.not_after) <= onset
  UNION ALL
  SELECT c.* FROM period CROSS JOIN change c INDEXED BY long_changes ON c.not_after > day_after
  WHERE julianday(c.not_after) - julianday(c.not_before) > 1 AND c.not_before <= onset
  UNION ALL -- Its images can change without a deploy.
  SELECT 0, s.last_seen, s.ended_at, s.ended_at, 'images', app.subject,
         (SELECT group_concat(value, ' ') FROM json_each(s.value)),
         (SELECT group_concat(value, ' ') FROM json_each(coalesce(
           (SELECT later.value FROM former_spec later
            WHERE (later.application, later.field) = (s.application, s.field) AND later.rowid > s.rowid ORDER BY later.rowid),
           app.images))),
         NULL, NULL, NULL, NULL, app.cluster
  FROM period, app CROSS JOIN former_spec s ON s.application = app.key AND s.field = 'images'
  WHERE s.ended_at >= start AND s.last_seen <= onset AND (s.last_seen < onset OR s.ended_at = onset)
),
judged AS (
  SELECT c.*, coalesce(r.tier, iif(c.kind IN ('deploy', 'revision', 'spec') AND EXISTS (
           SELECT 1 FROM app WHERE app.revision = c.new OR EXISTS (
             SELECT 1 FROM application other, json_each(other.images) image
             WHERE other.name = substr(c.subject, length(rtrim(c.subject, replace(c.subject, '/', ''))) + 1)
               AND other.cluster = c.cluster AND image.value IN (SELECT value FROM json_each(app.images)))), 4, 5)) AS tier,
         r.hops, r.relation, c.kind = 'spec' AND c.detail IN ('automated', 'self_heal', 'prune') AS is_switch
  FROM recent c
  LEFT JOIN related r ON r.name = coalesce(
    (SELECT name FROM related WHERE name = c.subject),
    (SELECT name FROM related WHERE name = iif(c.kind = 'fact', '', '@') || c.machine))
  WHERE c.kind NOT IN ('adoption', 'problem', 'hold', 'advisory')
    AND NOT (c.old IS NULL AND (c.kind IN ('manifest', 'application', 'verdict') OR c.kind = 'fact' AND c.subject = c.machine))
    AND NOT (c.kind IN ('verdict', 'health', 'reachability', 'sync') AND (
      c.new IN ('pass', 'unknown', 'Healthy', 'Synced', 'reachable')
      -- Its symptoms: how it is doing, and how those are doing that depend on it.
      OR r.tier IS 1 AND c.actor IS NULL
      OR c.subject IN (SELECT coalesce(app, id) FROM needing CROSS JOIN instance USING (key) LEFT JOIN app_unit USING (key))
         AND c.actor IS NULL
      OR c.subject IN (SELECT id FROM app_unit CROSS JOIN instance USING (key)))) -- its app has a row too
    AND NOT (c.kind = 'apply' AND c.new LIKE 'check %')
),
suspect AS (
  SELECT min(tier * 100 + coalesce(hops, 0)) AS distance, FALSE AS is_gap, key, not_after AS at,
         coalesce(relation, iif(tier = 4, 'same commit or image', 'elsewhere')) AS relation, kind, subject,
         CASE kind
           WHEN 'spec' THEN detail || ' '
           WHEN 'fact' THEN CASE WHEN old IS NULL THEN 'added ' WHEN new IS NULL THEN 'removed ' || old ELSE '' END
           ELSE '' END
         || iif(old IS NULL OR new IS NULL, '', iif(length(old) = 40, substr(old, 1, 8), old) || ' → ')
         || coalesce(iif(length(new) = 40, substr(new, 1, 8), new), iif(kind = 'fact', '', 'removed'))
         || iif(kind IN ('spec', 'fact'), '', coalesce(': ' || replace(detail, coalesce(new, '') || ': ', ''), '')) || coalesce(', by ' || actor, '')
         || iif(count(DISTINCT machine) > 1, ' (on ' || count(DISTINCT machine) || ' machines)', '') AS change
  FROM (SELECT key, kind, subject, machine, detail, actor, not_after, tier, hops, relation,
               iif(is_switch, iif(old = '1', 'on', 'off'), old) AS old, iif(is_switch, iif(new = '1', 'on', 'off'), new) AS new
        FROM judged ORDER BY not_after DESC, key DESC)
  GROUP BY kind, iif(machine IS NULL, key, substr(subject, 1, length(subject) - length(machine))), old, new

  UNION ALL
  SELECT min(tier * 100 + hops), TRUE, 0, max(coalesce(iif(seen, last_seen, since), start), start), relation, 'gap',
         g.subject, 'not watched: ' || iif(seen, 'nothing observed it', coalesce(detail, reason))
  FROM period, related
  CROSS JOIN coverage_span g ON g.kind IN ('checks', 'facts', 'cluster')
    AND g.subject BETWEEN name AND name || '0' AND (g.subject = name OR g.kind = 'facts' AND g.machine = name)
  WHERE iif(seen, until IS NULL AND expires_at < unixepoch(onset),
            coalesce(since, '') <= onset AND coalesce(until, onset) > start AND missed IS NULL
              AND (reason <> 'not yet observed' OR until IS NULL)
              AND NOT (tier = 1 AND reason <> 'quiet' AND coalesce(until, onset) >= onset)) -- that is the problem
  GROUP BY g.kind, coalesce(g.machine, g.subject)
)
SELECT row_number() OVER (ORDER BY distance, is_gap, at DESC, key DESC, subject) AS rank,
       at, relation, kind, subject, change
FROM suspect
ORDER BY 1
