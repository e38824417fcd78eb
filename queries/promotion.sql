-- Applications paired across a label such as env: the version in each, and how long each change took between them.
-- Apps are paired by their name without the label's value, as web-staging and web-prod are. Where the name lacks it,
-- they are paired by the label app.kubernetes.io/name or app, or else by name.
-- A change is an image, or the revision of a deploy that brought no new image. arrived_at is NULL until the next
-- stage deploys it, and minutes also if that had it first. A version is an app's images, or else its live revision.
-- An image arrives by the last part of its name and its tag, so each stage may have its own registry.
-- A pair is listed if cluster, project and selector choose either of its apps.
-- param label (text, default env): The label that tells the stages apart.
-- param order (text, default dev,test,qa,stag,pre,prod): How the stages' values begin, in order. Others follow by name.
-- param since (time, optional): Only the changes from then on.
-- param name (staged-app, optional): Only applications that match this glob.
-- judged by: everything
-- include chosen-apps
, labelled AS (
  SELECT a.*, l.value AS stage, '-' || a.name || '-' AS words, '-' || l.value || '-' AS stage_word
  FROM application a
  CROSS JOIN json_each(a.labels) l ON l.key = :label
  WHERE a.gone_at IS NULL
), named AS (
  SELECT key, cluster, name, stage,
         coalesce((SELECT group_concat(value, ', ') FROM json_each(images)), live_revision) AS version,
         iif(instr(words, stage_word), trim(replace(words, stage_word, '-'), '-'),
           coalesce(labels ->> '$."app.kubernetes.io/name"', labels ->> '$.app', name)) AS app,
         coalesce((
           SELECT o.key FROM json_each('[' || replace(json_quote(:order), ',', '","') || ']') o
           WHERE instr(stage, trim(o.value)) = 1
           ORDER BY length(trim(o.value)) DESC), 1e9) AS rank
  FROM labelled
), staged AS MATERIALIZED (
  SELECT *, dense_rank() OVER (PARTITION BY app ORDER BY rank, stage) AS place FROM named
), debut AS MATERIALIZED (
  SELECT d.application, i.value AS image, min(d.deployed_at) AS at,
         substr(i.value, length(rtrim(i.value, replace(i.value, '/', ''))) + 1) AS short_image
  FROM staged CROSS JOIN deploy d ON d.application = staged.key CROSS JOIN json_each(d.images) i
  GROUP BY 1, 2
), change AS MATERIALIZED (
  -- With one type for the column, SQLite makes an index on it.
  SELECT CAST(application AS INTEGER) AS application, image AS change, short_image, at FROM debut
  UNION ALL
  SELECT CAST(application AS INTEGER), revision, NULL, at
  FROM (
    SELECT d.application, d.revision, min(d.deployed_at) AS at
    FROM staged CROSS JOIN deploy d ON d.application = staged.key
    WHERE d.revision IS NOT NULL
    GROUP BY 1, 2) first
  WHERE NOT EXISTS (SELECT 1 FROM debut WHERE application = first.application AND at = first.at)
), journey AS MATERIALIZED (
  SELECT one.app, one.stage AS from_stage, next.stage AS to_stage, one.place,
         one.cluster AS from_cluster, next.cluster AS to_cluster, one.version AS from_version, next.version AS to_version,
         c.change, c.at AS left_at, coalesce(
           (SELECT min(at) FROM debut WHERE application = next.key AND short_image = c.short_image),
           (SELECT min(deployed_at) FROM deploy WHERE application = next.key AND revision = c.change),
           (SELECT min(deployed_at) FROM shipment WHERE application = next.key AND revision = c.change)) AS arrived_at
  FROM staged one
  JOIN staged next ON next.app = one.app AND next.place = one.place + 1
  LEFT JOIN change c ON c.application = one.key AND c.at >= coalesce(:since, '')
  WHERE EXISTS (SELECT 1 FROM chosen WHERE key IN (one.key, next.key))
    AND (:name IS NULL OR one.app GLOB :name OR one.name GLOB :name OR next.name GLOB :name)
)
SELECT app, from_stage, to_stage, from_version, to_version, change, left_at AS deployed_at, arrived_at,
       iif(arrived_at >= left_at, round((unixepoch(arrived_at) - unixepoch(left_at)) / 60.0, 2), NULL) AS minutes,
       from_cluster, to_cluster
FROM journey
ORDER BY app, place, from_cluster, to_cluster, left_at DESC, change
