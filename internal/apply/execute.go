package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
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

// perform changes the host for one step.
func (t *execution) perform(ctx context.Context, spec resource.Spec, change func() ledger.Ending) error {
	if !t.ready(ctx, spec) || !t.enterJournal(ctx) {
		return t.storeContact(ctx)
	}
	cleared, err := group{t}.clearTheWay(ctx)
	if err != nil || len(cleared) == 0 {
		return err
	}
	return cleared.carryOut(ctx, func() {
		t.lane.wasPatched = t.lane.wasPatched || spec.Upgrades() || spec.Reboots()
		t.ending = change()
		if t.ending.OK && t.action() != ledger.Destroy && spec.Checkable() {
			t.weighSecondCheck(ctx, t.checkUntilSettled(ctx, t.changedAt))
		}
	})
}

// clearTheWay returns the steps that may begin, once their machine is drained and others know what they will owe.
func (g group) clearTheWay(ctx context.Context) (group, error) {
	var drained group
	for _, t := range g {
		isDrained, err := t.drain(ctx)
		if err != nil {
			return nil, err
		}
		if isDrained {
			drained = append(drained, t)
		}
	}
	if len(drained) == 0 {
		return nil, nil
	}
	cleared, err := drained.announceDebts(ctx)
	if err == nil && len(cleared) == 0 {
		err = g[0].storeContact(ctx)
	}
	return cleared, err
}

// carryOut changes the host between two transactions: that the steps began, and how they ended.
// change sets each step's ending.
func (g group) carryOut(ctx context.Context, change func()) error {
	announcement, err := g.begin(ctx)
	if err != nil {
		return err
	}
	if err := g.announce(ctx, announcement); err != nil {
		for _, t := range g {
			t.ending = ledger.Ending{NeverRan: true, Detail: "nothing was run: " + err.Error()}
		}
		return g.finish(ctx)
	}
	change()
	for _, t := range g {
		t.ending.Detail = t.wholeDetail()
	}
	if err := g.finish(ctx); err != nil {
		return err
	}
	g[0].debts.noteOwed(g[0].triggered)
	return nil
}

// wholeDetail has the remarks first, since they may name a file and a long detail is cut.
func (t *execution) wholeDetail() string {
	details := append(slices.Clone(t.ending.Notes.Remarks), t.ending.Detail, t.drop.UnsureDetail())
	if t.action() == ledger.Destroy {
		details = append(details, t.removal.Detail())
	}
	return strings.Join(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }), "; ")
}

func (t *execution) storeContact(ctx context.Context) error {
	return t.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, t.run, t.unit.Host, t.lane.host)
		return nil
	})
}

// begin returns what the journal is to be told before the steps run.
func (g group) begin(ctx context.Context) (a announcement, err error) {
	err = g[0].store.Write(ctx, func(tx *db.Tx) error {
		for _, t := range g {
			t.storeBeginning(tx)
		}
		a = g.readAnnouncement(tx, g.trigger(tx, g[0].action()))
		return nil
	})
	return a, err
}

func (t *execution) beginStep(tx *db.Tx, action ledger.Action) {
	t.begun = ledger.BeginStep(tx, t.run, t.now, action)
	if t.now.Owes > 0 {
		t.debts.beginPaying(tx, t.now.Key)
	}
}

func (t *execution) storeBeginning(tx *db.Tx) {
	t.beginStep(tx, t.action())
	t.begun.MarkRunning(tx, t.timeout()+time.Minute)
	if t.boot != "" {
		ledger.NoteBoot(tx, t.now.Key, t.boot)
	}
	if t.boot != "" || t.lane.isDrained() {
		t.unit.Host.BeginMaintenance(tx, t.timeout()+maintenanceMargin)
	}
	if watchers := t.stage.watchers; watchers != nil {
		ledger.RequireRecheck(tx, t.run, watchers.takeAbove(t.unit.Key))
	}
}

// finish waits for the store however long another holds it, even once we are told to stop. A step whose end isn't
// stored counts as cut off, and would be run again.
func (g group) finish(ctx context.Context) error {
	for {
		err := g.storeEndings(ctx, func(*db.Tx) {})
		if !db.IsBusy(err) {
			return err
		}
		g[0].notices <- g[0].step.ID.String() + " has ended, and waits to be stored: another process holds the store"
	}
}

// finish is for a step that has begun alone.
func (t *execution) finish(ctx context.Context, ending ledger.Ending) error {
	t.ending = ending
	return group{t}.finish(ctx)
}

// conclude stores a step that has nothing to run, in one transaction.
func (t *execution) conclude(ctx context.Context, action ledger.Action, ending ledger.Ending) error {
	t.result.Action = action
	t.ending = ending
	return group{t}.storeEndings(ctx, func(tx *db.Tx) {
		t.beginStep(tx, action)
		group{t}.trigger(tx, action)
	})
}

// storeEndings runs first in the same transaction, and then tells the journal.
func (g group) storeEndings(ctx context.Context, first func(*db.Tx)) error {
	leader := g[0]
	err := leader.store.Write(ctx, func(tx *db.Tx) error {
		first(tx)
		for _, t := range g {
			t.record(tx)
		}
		// We held no lock on those machines meanwhile, so another store may have paid the debts too early.
		ledger.OweUnsynced(tx, leader.debtorsElsewhere)
		if leader.lane.isMachine() && leader.result.Action != ledger.Forget {
			ledger.StoreContact(tx, leader.run, leader.unit.Host, leader.lane.host)
		}
		return nil
	})
	if err == nil {
		g.appendEnds(ctx)
	}
	return err
}

func (t *execution) record(tx *db.Tx) {
	ending := t.ending
	ending.Detail = t.oneLine(ending.Detail)
	t.begun.Finish(tx, ending)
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
}
