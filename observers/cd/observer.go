package cd

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
)

const runKind = "cd"

// Observer is the observer of clusters.
type Observer struct {
	observers.Base

	// Clusters, if set, says which to observe. By default they are the manifest's, or without a manifest the
	// kubeconfig's current one.
	Clusters func(ctx context.Context) ([]Cluster, error)
}

// Traits says that each cluster has runs of its own.
func (Observer) Traits() observers.Traits {
	return observers.Traits{Kind: runKind, Noun: "cluster", BySubject: true}
}

// Jobs returns one for each cluster.
func (o Observer) Jobs(ctx context.Context, store *db.Store, request observers.Request) ([]observers.Job, error) {
	clusters, err := o.clustersToObserve(ctx, store, request.HasManifest)
	if err != nil {
		return nil, err
	}
	var jobs []observers.Job
	for _, cluster := range clusters {
		cluster.Exclusive = request.Exclusive
		cluster.Every = request.Every
		cluster.InPassing = request.InPassing
		jobs = append(jobs, clusterJob(store, cluster))
	}
	return jobs, nil
}

func (o Observer) clustersToObserve(ctx context.Context, store *db.Store, hasManifest bool) ([]Cluster, error) {
	switch {
	case o.Clusters != nil:
		return o.Clusters(ctx)
	case hasManifest:
		return Configured(ctx, store)
	}
	return []Cluster{{}}, nil
}

func settingsOf(cluster Cluster) string {
	staleAfter := fmt.Sprint(cluster.StaleAfter)
	requiresApps := cluster.requiresApps()
	cluster.StaleAfter, cluster.RequireApps = nil, nil // they would be formatted as addresses
	return fmt.Sprintf("%#v %s %t", cluster, staleAfter, requiresApps)
}

func clusterJob(store *db.Store, cluster Cluster) observers.Job {
	job := observers.Job{Subject: cluster.Name, Settings: settingsOf(cluster), AfterError: 2 * time.Second}
	job.Poll = func(ctx context.Context) (observers.Report, error) {
		report, err := Observe(ctx, store, cluster)
		if err != nil {
			return nil, err
		}
		return report, nil
	}
	if cluster.From == "" { // a saved listing can't be watched
		job.Watch = func(ctx context.Context, report func(observers.Report)) error {
			return Watch(ctx, store, cluster, func(r *Report) { report(r) })
		}
	}
	return job
}

// Summary implements observers.Report.
func (r *Report) Summary() observers.Summary {
	summary := observers.Summary{
		Run:      r.Run,
		Kind:     runKind,
		Outcome:  r.Outcome,
		Detail:   fmt.Sprintf("%d applications", r.Applications),
		Warnings: r.Warnings,
		IsHeld:   r.Held,
	}
	if r.Detail != nil {
		summary.Detail = *r.Detail
	}
	return summary
}

// Log writes each warning, and a line when a cluster comes or goes.
func (Observer) Log(log *slog.Logger, round observers.Round) {
	report, observed := round.Report.(*Report)
	if !observed {
		if round.Changed {
			log.Warn("not watching a cluster", "cluster", round.Subject, "error", round.Err)
		}
		return
	}
	for _, warning := range report.Warnings {
		log.Warn(warning, "cluster", report.Cluster)
	}
	switch {
	case !round.Changed:
	case report.Outcome == ledger.OutcomeUnknown:
		log.Warn("could not observe a cluster", "cluster", report.Cluster, "cause", *report.Detail)
	default:
		log.Info("observing a cluster", "cluster", report.Cluster, "outcome", report.Outcome)
	}
}
