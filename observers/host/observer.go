// Package host runs the checks of a store's units, many machines at once, and stores the verdicts.
package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers"
)

const kind = "hosts"

// Observer is the observer of hosts. Its zero value checks every unit.
type Observer struct {
	observers.Base

	// These select units, as a user names them.
	Targets  []string
	Machines []string
	Tags     []string

	// Keys, unless it is nil, selects those units in place of Targets.
	Keys    []int64
	Subject string // what the runs view calls them

	// FindsStrays also reads the journals of machines on which nothing is managed.
	FindsStrays bool
	// RefreshesLists has each upgrade read the repositories anew before its check, unless it is held or aside.
	RefreshesLists bool
	// Aside are the units that the plan, for which this run is made, leaves out whatever it finds.
	Aside map[int64]bool
	// Pool, if set, keeps the connections of a few machines open.
	Pool *transport.Pool
}

func (o Observer) subject() string {
	words := slices.Sorted(slices.Values(o.Targets))
	for _, machine := range slices.Sorted(slices.Values(o.Machines)) {
		words = append(words, "--machine "+machine)
	}
	for _, tag := range slices.Sorted(slices.Values(o.Tags)) {
		words = append(words, "--tag "+tag)
	}
	return cmp.Or(o.Subject, strings.Join(words, " "), observers.Everything)
}

func (o Observer) selectsAll() bool {
	return len(o.Targets)+len(o.Machines)+len(o.Tags) == 0 && o.Keys == nil
}

// Units reads the selected units that have a check.
func (o Observer) Units(tx *db.Tx) ([]*ledger.Unit, error) {
	named, unmatched := ledger.Resolve(tx, o.Targets)
	machines, unknown := ledger.SelectMachines(tx, o.Machines)
	if err := errors.Join(unmatched, unknown, ledger.CheckTags(tx, o.Tags)); err != nil {
		return nil, err
	}
	keys := o.Keys
	if len(named) > 0 {
		keys = ledger.Beneath(tx, named)
	}
	return ledger.Checkable(tx, keys, machines, o.Tags), nil
}

// Traits says that the hosts are one subject, whatever each run selects.
func (Observer) Traits() observers.Traits { return observers.Traits{Kind: kind, Noun: "host"} }

// Jobs returns one for all the checks, if there is a manifest to have any.
func (o Observer) Jobs(ctx context.Context, store *db.Store, request observers.Request) ([]observers.Job, error) {
	if !request.HasManifest {
		return nil, nil
	}
	poll := func(ctx context.Context) (observers.Report, error) {
		if request.Scheduled {
			hasWork, err := db.Get(ctx, store, hasChecks)
			if err != nil || !hasWork {
				return nil, err
			}
		}
		report, err := o.Observe(ctx, store, request.ForRound())
		if err != nil {
			return nil, err
		}
		return report, nil
	}
	hasQueries, err := db.Get(ctx, store, ledger.HasQueries)
	job := observers.Job{Subject: o.subject(), Poll: poll, AfterEdit: true, MayOverlap: true}
	if hasQueries {
		job.Stage = observers.Last
	}
	return []observers.Job{job}, err
}

func hasChecks(tx *db.Tx) bool { return tx.Query(`SELECT 1 FROM instance WHERE checkable`).Exists() }

// Subjects returns observers.Everything, if there is a check to run.
func (Observer) Subjects(tx *db.Tx) (subjects []string) {
	if hasChecks(tx) {
		subjects = []string{observers.Everything}
	}
	return subjects
}

// Prune drops closed spans of verdicts.
func (Observer) Prune(tx *db.Tx, options observers.PruneOptions) (pruned observers.Pruned) {
	pruned.Spans = tx.DeleteSome(options.MaxSpans, "verdict_span", "ended_at < ?", options.Before)
	return pruned
}

// Log writes a line for every round.
func (Observer) Log(log *slog.Logger, round observers.Round) {
	report, checked := round.Report.(*Report)
	switch {
	case checked:
		log.Info("checked the hosts", "run", report.Run,
			"pass", report.Pass, "fail", report.Fail, "unknown", report.Unknown,
			"took", round.Took.Round(time.Millisecond))
	case errors.Is(round.Err, observers.ErrBusy):
		log.Info("another run is checking the hosts")
	default:
		log.Error("could not check the hosts", "error", round.Err)
	}
}
