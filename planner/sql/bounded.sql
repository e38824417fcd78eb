-- --machine and --tag are a hard boundary, drawn after the selection. So is a machine that has left the manifest,
-- until it is named. It is stored, so that an ending which reads it twice runs the rules once.
bounded(place, phase, unit, reason, cause, depth, inside) AS MATERIALIZED (
  SELECT p.place, p.phase, p.unit, p.reason, p.cause, i.depth,
         (:machines = '[]' OR coalesce(i.machine IN (SELECT value FROM json_each(:machines)), 0))
         AND (:departed = '[]' OR coalesce(i.machine NOT IN (SELECT value FROM json_each(:departed)), 1))
         AND (:tags = '[]' OR EXISTS (
           SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags))))
  FROM placed p
  CROSS JOIN instance i ON i.key = p.unit
)
