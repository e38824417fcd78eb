-- Which applications aren't Healthy, and since when we have seen that.
-- param cluster (text, optional): Only this cluster.
SELECT cluster, namespace, name, health, sync,
       (SELECT first_seen FROM application_span INDEXED BY application_span_by_field
        WHERE application = a.key AND field = 'health' AND ended_at IS NULL) AS since,
       live_revision, message
FROM application a
WHERE health IS NOT 'Healthy' AND gone_at IS NULL AND (:cluster IS NULL OR cluster = :cluster)
ORDER BY since, cluster, namespace, name
