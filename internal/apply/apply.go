// Package apply carries out a plan: it checks first, runs steps as their dependencies finish, waits
// for applications, and records each outcome so that no crash loses a restart.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
	"github.com/state/state/observers"
	"github.com/state/state/planner"
)

// Options say what to apply, and how.
type Options struct {
	Plan     planner.Options
	Force    bool   // run steps without checking first
	Serial   string // how many machines at a time, each batch to its end, as --serial takes it
	Parallel int    // how many steps at once; the default when zero
	Secrets  secret.Values
	Pool     *transport.Pool // has the connections of the refresh

	Checkout     checkout.Checkout // of the manifest
	ManifestName string            // its file's
	Reason       string
	AllowOlder   bool // than the commit that a machine's journal is stamped with

	// Notice, if set, is given why the apply is held up. It is never called at the same time as progress.
	Notice func(text string)
}

// Work is a plan with all that it takes to run, as one snapshot of the store had it.
type Work struct {
	Plan *planner.Plan

	store           *db.Store
	options         Options
	poller          *poller
	storeID         string
	loadMark        string
	journalSettings *ledger.JournalSettings

	phases  []*phase
	stages  []*stage
	lanes   *laneSet
	batches [][]*lane

	aroundHosts sync.Map // of *sync.Mutex, by the key of a machine that arounds run on

	lanesWithSteps int // which come first; the others have only follow-ups
}

// Lock makes this the store's one apply, until the lock is released.
func Lock(store *db.Store) (*db.Lock, error) {
	lock, err := observers.Lock(store, "apply", "")
	if errors.Is(err, observers.ErrBusy) {
		return nil, errors.New("another apply is running on this store: wait for it to end")
	}
	return lock, err
}

// Prepare plans, and refuses what can be refused before anything runs.
func Prepare(ctx context.Context, store *db.Store, options Options) (*Work, error) {
	w := &Work{store: store, options: options, lanes: newLaneSet()}
	w.poller = &poller{store: store, request: observers.Request{Parallel: options.Parallel, Secrets: options.Secrets}}
	if err := store.Read(ctx, w.read); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.checkRebuild(), w.checkDrained()); err != nil {
		return nil, err
	}
	w.stages = stagesOf(w.phases)
	return w, w.makeBatches()
}

func (w *Work) read(tx *db.Tx) (err error) {
	w.Plan, err = planner.Build(tx, w.options.Plan)
	if err != nil {
		return err
	}
	w.storeID = db.One[string](tx.Query(`SELECT store_id FROM project`))
	w.loadMark = ledger.LoadMark(tx)
	w.journalSettings = ledger.ReadJournalSettings(tx)
	for _, planned := range w.Plan.Phases {
		p := readPhase(tx, planned, w.Plan.Operation, w.lanes)
		w.phases = append(w.phases, p)
	}
	w.lanesWithSteps = len(w.lanes.all)
	updates := w.updates()
	if updates != nil {
		updates.readFollowUps(tx, w.Plan.Dependents, w.lanes)
	}
	w.readArounds(tx, updates)
	if updates != nil {
		updates.readGates(tx)
		updates.watchers = readWatchers(tx, updates.scope.Leaving)
	}
	if updates != nil && w.isRollout() {
		updates.readGuards(tx)
	}
	return nil
}

// updates is nil for a plan without that phase.
func (w *Work) updates() *phase {
	for _, p := range w.phases {
		if p.name == planner.Update {
			return p
		}
	}
	return nil
}

func (w *Work) checkRebuild() error {
	for _, p := range w.phases {
		if w.Plan.Operation != planner.Recreate || p.destroys() {
			continue
		}
		for _, n := range p.steps {
			if err := n.unit.Spec.MissingSecret(w.options.Secrets); err != nil {
				return fmt.Errorf("the plan is refused, because %s could not be built again: %w", n.step.ID, err)
			}
		}
	}
	return nil
}

// Run carries the plan out. progress is called, one call at a time, as each step starts and ends.
// A step that fails is in the summary, and is no error.
func (w *Work) Run(ctx context.Context, progress func(Result)) (*Summary, error) {
	summary := &Summary{Operation: w.Plan.Operation, Steps: []Result{}, Warnings: slices.Clone(w.Plan.Warnings)}
	if len(w.phases) == 0 {
		if journals := newJournals(ctx, w); journals != nil {
			journals.syncDue(ctx)
			summary.Warnings = append(summary.Warnings, journals.warnings...)
		}
		return summary, nil
	}
	options := ledger.RunOptions{
		Kind:     "apply",
		Subject:  w.subject(),
		Checkout: w.options.Checkout,
		Reason:   w.options.Reason,
	}
	err := ledger.WithRun(ctx, w.store, options, func(run *ledger.Run) error {
		summary.Run = &run.ID
		r := newRunner(ctx, w, run.ID, progress)
		err := r.runAll(ctx, summary)
		for _, p := range w.phases {
			for _, n := range p.steps {
				summary.add(n)
			}
		}
		for _, n := range r.rechecks {
			summary.addUnplanned(n)
		}
		run.Outcome = summary.Outcome()
		run.Detail = summary.Counts()
		return err
	})
	if summary.Run == nil {
		return nil, err
	}
	return summary, err
}

// runAll runs the steps, and adds to the summary what they have left to warn of.
func (r *runner) runAll(ctx context.Context, summary *Summary) (err error) {
	if r.Plan.Operation == planner.Refresh {
		err = r.refresh(ctx)
	} else {
		err = r.runBatches(ctx)
	}
	r.connections.close()
	if err == nil {
		err = r.checkAfterDestroy(ctx)
	}
	if r.journals != nil {
		err = cmp.Or(err, r.store.Write(ctx, r.debts.renew))
		r.journals.syncDue(ctx)
		summary.Warnings = append(summary.Warnings, r.journals.warnings...)
	}
	if err != nil {
		return err
	}
	return r.store.Write(ctx, func(tx *db.Tx) error {
		ledger.EndMaintenance(tx)
		ledger.Sweep(tx)
		summary.warnOfDebts(tx, slices.Collect(maps.Keys(r.formerlyTriggered)))
		if r.journals != nil {
			summary.addOvertaken(tx, r.journals.outdated)
		}
		return nil
	})
}

// subject is what the runs view calls this apply.
func (w *Work) subject() string {
	return w.oneLine(strings.Join(append([]string{w.Plan.Operation}, w.Plan.Targets...), " "))
}

// oneLine makes a detail fit to store and to show.
func (w *Work) oneLine(detail string) string { return resource.OneLine(w.options.Secrets.Mask(detail)) }

// LoadMark tells apart the loads of the manifest that plans were made from.
func (w *Work) LoadMark() string { return w.loadMark }
