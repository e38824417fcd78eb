package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

const (
	defaultTimeout = 30 * time.Minute
	// maintenanceMargin is for the checks that follow a step, and for the rest of its batch.
	maintenanceMargin = time.Hour
)

// stepName names a unit's steps on its host, across runs and renames.
func stepName(storeID string, u *ledger.Unit) string { return fmt.Sprint(storeID, "-", u.Key) }

func (t *execution) stepName() string { return stepName(t.storeID, t.unit) }

// ready blocks the step, with its record untouched, unless the machine answers and no earlier run is alive there.
func (t *execution) ready(ctx context.Context, spec resource.Spec) bool {
	connection := t.lane.host
	failure := connection.Ready(ctx, spec.UsesSudo(connection.Sudo), t.stepName())
	if failure != nil {
		t.end(Blocked, t.oneLine(failure.Error()))
		t.result.unobserved = failure.Cause != transport.Busy && ctx.Err() == nil
	}
	return failure == nil
}

// execute runs jobs on the host.
func (t *execution) execute(ctx context.Context, spec resource.Spec, jobs []job) error {
	return t.perform(ctx, spec, func() ledger.Ending { return t.runGuarded(ctx, spec, jobs) })
}

// perform changes the host between two transactions: that the step began, and how it ended.
func (t *execution) perform(ctx context.Context, spec resource.Spec, change func() ledger.Ending) error {
	if !t.ready(ctx, spec) || !t.enterJournal(ctx) {
		return t.storeContact(ctx)
	}
	if isDrained, err := t.drain(ctx); err != nil || !isDrained {
		return err
	}
	if !t.announceDebts(ctx) {
		return t.storeContact(ctx)
	}
	step, entries, err := t.begin(ctx)
	if err != nil {
		return err
	}
	if err := t.announce(ctx, entries); err != nil {
		return t.finish(ctx, step, ledger.Ending{NeverRan: true, Detail: "nothing was run: " + err.Error()})
	}
	t.lane.wasPatched = t.lane.wasPatched || spec.Upgrades() || spec.Reboots()
	ending := change()
	if ending.OK && t.action() != ledger.Destroy && spec.Checkable() {
		ending.OK = false
		t.checkAgain(ctx, &ending)
	}
	// The remarks come first, since they may name a file and a long detail is cut.
	details := append(slices.Clone(ending.Notes.Remarks), ending.Detail, t.drop.UnsureDetail())
	if t.action() == ledger.Destroy {
		details = append(details, t.removal.Detail())
	}
	ending.Detail = strings.Join(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }), "; ")
	return t.finish(ctx, step, ending)
}

func (t *execution) checkAgain(ctx context.Context, ending *ledger.Ending) {
	judgement := t.checkUntilSettled(ctx, t.changedAt)
	if ctx.Err() != nil {
		ending.Detail = "interrupted after it ran, before it could be checked"
		return
	}
	ending.Check = judgement
	switch judgement.Verdict {
	case resource.Pass:
		ending.OK = true
	case resource.Fail:
		ending.Detail = resource.StillFails(ending.Output, judgement)
	case resource.Unknown:
		ending.OK = true
		ending.Detail = "it ran, and could not be checked: " + judgement.Detail
		t.warning = ending.Detail
	}
}

func (t *execution) storeContact(ctx context.Context) error {
	return t.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, t.run, t.unit.Host, t.lane.host)
		return nil
	})
}

func (t *execution) begin(ctx context.Context) (step *ledger.Step, entries []journal.Entry, err error) {
	err = t.store.Write(ctx, func(tx *db.Tx) error {
		step = ledger.BeginStep(tx, t.run, t.now, t.action())
		step.MarkRunning(tx, t.timeout()+time.Minute)
		if t.boot != "" {
			ledger.NoteBoot(tx, t.now.Key, t.boot)
		}
		if t.boot != "" || t.lane.isDrained() {
			t.unit.Host.BeginMaintenance(tx, t.timeout()+maintenanceMargin)
		}
		entries = t.ownEntries(tx, append(t.debtors.here, t.unit.ID)...)
		if watchers := t.stage.watchers; watchers != nil {
			ledger.RequireRecheck(tx, t.run, watchers.takeAbove(t.unit.Key))
		}
		return nil
	})
	return step, entries, err
}

// finish waits for the store however long another holds it, even once we are told to stop. A step whose end isn't
// stored counts as cut off, and would be run again.
func (t *execution) finish(ctx context.Context, step *ledger.Step, ending ledger.Ending) error {
	for {
		err := t.store.Write(ctx, func(tx *db.Tx) error {
			t.record(tx, step, ending)
			return nil
		})
		if err == nil {
			t.appendEnd(ctx)
		}
		if !db.IsBusy(err) {
			return err
		}
		t.notices <- t.step.ID.String() + " has ended, and waits to be stored: another process holds the store"
	}
}

// conclude stores a step that has nothing to run, in one transaction.
func (t *execution) conclude(ctx context.Context, action ledger.Action, ending ledger.Ending) error {
	t.result.Action = action
	err := t.store.Write(ctx, func(tx *db.Tx) error {
		t.record(tx, ledger.BeginStep(tx, t.run, t.now, action), ending)
		return nil
	})
	if err == nil {
		t.appendEnd(ctx)
	}
	return err
}

func (t *execution) record(tx *db.Tx, step *ledger.Step, ending ledger.Ending) {
	ending.Detail = t.oneLine(ending.Detail)
	step.Finish(tx, ending)
	t.renewDebts(tx)
	if ending.OK {
		t.removal.Transfer(tx)
		t.drop.Transfer(tx)
		t.end(Done, ending.Detail)
	} else {
		t.end(Failed, ending.Detail)
	}
	if t.action() != ledger.Check {
		heirs := append(t.removal.Heirs(tx, t.unit), t.drop.Heirs(tx, t.unit)...)
		t.endEntries = t.ownEntries(tx, append(heirs, t.unit.ID)...)
	}
	if ending.Output != "" {
		t.result.Output = &ending.Output
	}
	if t.lane.isMachine() && t.result.Action != ledger.Forget {
		ledger.StoreContact(tx, t.run, t.unit.Host, t.lane.host)
	}
}
