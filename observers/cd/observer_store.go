package cd

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/observers"
)

// Subjects names the clusters that aren't retired.
func (Observer) Subjects(tx *db.Tx) []string {
	return db.All[string](tx.Query(`SELECT name FROM cluster WHERE NOT retired ORDER BY name`))
}

// Gauges counts the applications of each cluster and each project, and what they have deployed.
func (Observer) Gauges(tx *db.Tx) []observers.Gauge {
	return slices.Concat(clusterGauges(tx), projectGauges(tx))
}

func clusterGauges(tx *db.Tx) []observers.Gauge {
	type count struct {
		Cluster, Sync, Health string
		Applications          int64
	}
	all := observers.Gauge{Name: "applications", Help: "Applications that aren't gone, by cluster, sync and health."}
	behind := observers.Gauge{
		Name: "applications_behind",
		Help: "Applications whose live revision isn't the wanted one.",
	}
	const applicationsGaugeSQL = `
		SELECT cluster, sync, health, count(*) AS applications
		FROM application
		WHERE gone_at IS NULL
		GROUP BY cluster, sync, health`
	for row := range db.Rows[count](tx.Query(applicationsGaugeSQL)) {
		all.Add(row.Applications, "cluster", row.Cluster, "sync", row.Sync, "health", row.Health)
	}
	// How many applications of each cluster are behind. A cluster with none has a row too, so that an alert can end.
	const behindGaugeSQL = `
		SELECT c.name AS cluster,
		       (SELECT count(*) FROM application WHERE cluster = c.name AND behind AND gone_at IS NULL) AS applications
		FROM cluster c`
	for row := range db.Rows[count](tx.Query(behindGaugeSQL)) {
		behind.Add(row.Applications, "cluster", row.Cluster)
	}
	return []observers.Gauge{all, behind}
}

func projectGauges(tx *db.Tx) []observers.Gauge {
	type count struct {
		Cluster, Project, Sync, Health             string
		Applications, Behind, Deploys, FailedSyncs int64
	}
	all := observers.Gauge{Name: "project_applications", Help: "Applications that aren't gone, by project too."}
	behind := observers.Gauge{Name: "project_applications_behind", Help: "Applications that are behind, by project."}
	deploys := observers.Gauge{Name: "deploys_total", Help: "Deploys that were ever stored.", Counter: true}
	failures := observers.Gauge{Name: "failed_syncs_total", Help: "Real syncs that were seen to fail.", Counter: true}
	for row := range db.Rows[count](tx.Query(`
		SELECT cluster, project, sync, health, count(*) AS applications
		FROM application WHERE gone_at IS NULL GROUP BY 1, 2, 3, 4`)) {
		all.Add(row.Applications,
			"cluster", row.Cluster, "project", row.Project, "sync", row.Sync, "health", row.Health)
	}
	// Each project's figures. The counts include apps that are gone and rows that were pruned, so that they never fall.
	const projectsGaugeSQL = `
		SELECT cluster, project,
		       count(*) FILTER (WHERE behind AND gone_at IS NULL) AS behind,
		       sum(pruned_deploys + (SELECT count(*) FROM deploy WHERE application = a.key)) AS deploys,
		       sum(pruned_failures + (
		         SELECT count(*) FROM sync
		         WHERE application = a.key AND phase IN ('Failed', 'Error')
		           AND NOT dry_run AND NOT cancelled)) AS failed_syncs
		FROM application a
		GROUP BY cluster, project`
	for row := range db.Rows[count](tx.Query(projectsGaugeSQL)) {
		labels := []string{"cluster", row.Cluster, "project", row.Project}
		behind.Add(row.Behind, labels...)
		deploys.Add(row.Deploys, labels...)
		failures.Add(row.FailedSyncs, labels...)
	}
	return []observers.Gauge{all, behind, deploys, failures}
}

// Prune drops closed spans, and deploys, syncs and commits if it is asked to.
func (Observer) Prune(tx *db.Tx, options observers.PruneOptions) (pruned observers.Pruned) {
	keepRates(tx, options.Before)
	pruned.Spans = tx.DeleteSome(options.MaxSpans, "application_span", "ended_at < ?", options.Before)
	pruned.Spans += tx.DeleteSome(options.MaxSpans, "former_spec", "ended_at < ?", options.Before)
	if !options.Deploys {
		return pruned
	}
	// Count what is about to be pruned. The cluster may still list it, and it mustn't be stored again.
	const notePrunedSQL = `
		UPDATE application AS a
		SET pruned_before   = max(coalesce(pruned_before, ''), ?1),
		    pruned_deploys  = pruned_deploys + (
		      SELECT count(*) FROM deploy WHERE application = a.key AND deployed_at < ?1),
		    pruned_failures = pruned_failures + (
		      SELECT count(*) FROM sync
		      WHERE application = a.key AND started_at < ?1 AND started_at IS NOT a.last_sync
		        AND phase IN ('Failed', 'Error') AND NOT dry_run AND NOT cancelled)`
	tx.Exec(notePrunedSQL, options.Before)
	pruned.Deploys = tx.Exec(`DELETE FROM deploy WHERE deployed_at < ?`, options.Before)
	// An app's condition depends on its last real sync, so that one stays.
	const pruneSyncsSQL = `
		DELETE FROM sync
		WHERE started_at < ?
		  AND started_at IS NOT (SELECT last_sync FROM application WHERE key = sync.application)`
	pruned.Syncs = tx.Exec(pruneSyncsSQL, options.Before)
	tx.Exec(`DELETE FROM shipment WHERE deployed_at < ?`, options.Before)
	tx.Exec(`DELETE FROM git_commit WHERE committed_at < ? AND revision NOT IN (
			SELECT revision FROM shipment
			UNION SELECT live_revision FROM application_source WHERE live_revision NOTNULL)`,
		options.Before)
	return pruned
}
