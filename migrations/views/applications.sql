SELECT cluster, api_group, namespace, name, uid, project, repo_url, path, target_revision, head_revision,
       compared_revision, applied_revision, live_revision, behind, iif(behind, behind_since, NULL) AS behind_since,
       sync, health, automated, self_heal, resources, labels, images,
       (SELECT coalesce(sum(missed), 0) FROM deploy_gap WHERE application = a.key) AS missed_deploys,
       reconciled_at, observed_at, gone_at, message,
       (SELECT phase FROM sync s
        WHERE s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
       ) AS operation_phase,
       condition_type, mixed, deleting, health_message, destination_server, destination_namespace, prune, owner
FROM application a
