package apply

import (
	"context"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/planner"
)

// An execution is one step as it stands when its turn comes. Its methods leave the step's outcome in its node, and
// their errors are the store's.
type execution struct {
	*Work
	*node
	run     int64
	notices chan<- string
	befores chan<- *node

	journals    *journals // nil for a project that keeps none
	debts       *debts
	connections *connections

	// A group's leader has these two for all its steps.
	triggered        triggered
	debtorsElsewhere []int64

	begun      *ledger.Step
	ending     ledger.Ending
	endEntries []journal.Entry

	// now is the unit as it was planned, with its record as it is now.
	now       *ledger.Unit
	isInPlace bool   // its check passes, and that is enough for all but what its edit drops
	boot      string // that its reboot is to end
	reloaded  bool   // a load has changed or removed what was planned
}

func (r *runner) newExecution(n *node) *execution {
	t := &execution{Work: r.Work, node: n, run: r.run, notices: r.notices, journals: r.journals}
	t.connections = r.connections
	t.befores = r.befores
	t.debts = r.debts
	return t
}

func (r *runner) runStep(ctx context.Context, n *node) error {
	p := n.stage.phase
	t := r.newExecution(n)
	if isHeld, err := db.Get(ctx, r.store, t.passOverIfHeld); err != nil || isHeld {
		return err
	}
	reread := func(tx *db.Tx) error {
		t.reread(tx, p)
		return nil
	}
	if n.followUp != nil {
		if err := r.store.Read(ctx, reread); err != nil {
			return err
		}
		if needsRepair, err := t.checkFollowUp(ctx); err != nil || !needsRepair {
			return err
		}
	}
	if !t.enterJournal(ctx) {
		return t.storeContact(ctx)
	}
	err := r.store.Read(ctx, reread)
	switch {
	case err != nil:
		return err
	case t.action() == ledger.After:
		return t.after(ctx)
	case p.destroys():
		return t.remove(ctx)
	case t.now.Spec.Unsupported != "":
		return t.refuse(ctx, resource.Unsupported(t.now.Spec.Unsupported).Detail)
	case t.isRecheck:
		_, err := t.checkFirst(ctx)
		return err
	case t.action() == ledger.Wait:
		return t.wait(ctx)
	}
	return t.update(ctx)
}

// passOverIfHeld is for a check that the plan didn't choose, and for a hold that was set since.
func (t *execution) passOverIfHeld(tx *db.Tx) (isHeld bool) {
	if t.options.Plan.IncludeHeld {
		return false
	}
	hold := ledger.HoldOn(tx, t.unit.Key)
	switch {
	case hold == nil:
	case t.isRecheck, t.followUp != nil:
		t.end(Skipped, hold.InWords())
	default:
		t.end(Blocked, hold.InWords())
		t.isHeldUp = true
	}
	return hold != nil
}

func (t *execution) reread(tx *db.Tx, p *phase) {
	t.now, t.reloaded = ledger.Reread(tx, t.unit)
	// The journal may know better whose it is, and a unit that came since may claim it.
	if t.action() == ledger.Destroy && (t.journals != nil || ledger.LoadMark(tx) != t.loadMark) {
		t.removal = ledger.Removals(tx, []*ledger.Unit{t.now}, p.scope)[t.now.Key]
	}
	if !p.destroys() { // the journal may have brought another record
		t.recorded = t.now.RecordedSpec(tx)
	}
	if t.action() == ledger.Update {
		t.drop = ledger.Drops(tx, []*ledger.Unit{t.now})[t.now.Key]
	}
	if t.followUp != nil && t.changesHost() {
		t.source = ledger.Source(tx, t.now.Spec)
	}
	t.stamps = ledger.Stamps(tx, t.now.Key)
}

// refuse fails a step that can't be run at all, and leaves its record as it is.
func (t *execution) refuse(ctx context.Context, why string) error {
	t.end(Failed, "refused: "+why)
	return t.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreFailure(tx, t.now.Key, t.oneLine(*t.result.Detail))
		return nil
	})
}

// skipIfDone ends an update that has nothing left to do, whatever its check would say.
func (t *execution) skipIfDone() (isSkipped bool) {
	u := t.now
	switch {
	case u.Condition != ledger.Current:
	case u.Spec.Checkable() && !t.changedAt.IsZero() && !t.survived: // its last pass is from before a change
	case t.survived: // what a recreate could not destroy must not keep its dependents from being built again
		t.end(Skipped, "it was not destroyed")
	case t.unit.Condition != ledger.Current && !u.Spec.Checkable() && t.journals != nil && !t.isForced():
		t.end(Skipped, "another apply has run it since")
	case t.step.Reason == "triggered":
		t.end(Skipped, "no trigger ran")
	}
	return !t.isPending()
}

func (t *execution) update(ctx context.Context) error {
	u := t.now
	if t.skipIfDone() {
		return nil
	}
	// What a cut-off run is still doing could pass its check before it is done.
	if u.Record.Failed && !u.Spec.Assertion() && !t.ready(ctx, u.Spec) {
		return t.storeContact(ctx)
	}
	if needsRun, err := t.precheck(ctx); err != nil || !needsRun {
		return err
	}
	jobs, err := t.updateJobs()
	if err != nil {
		return t.refuse(ctx, err.Error())
	}
	if u.Spec.Reboots() {
		return t.reboot(ctx, jobs[0])
	}
	return t.execute(ctx, u.Spec, jobs)
}

func (t *execution) updateJobs() ([]job, error) {
	u := t.now
	if t.isInPlace && t.drop.NeedsStep() && !t.drop.NeedsApply {
		return t.withDrops()
	}
	own, err := u.Spec.ApplyJob(t.input())
	if err != nil {
		return nil, err
	}
	return t.withDrops(job{Job: own, spec: u.Spec})
}

func (t *execution) input() resource.ApplyInput {
	change := t.change(t.now)
	change.Secrets = t.options.Secrets
	change.Dropped = t.drop.Things()
	return change
}

func (t *execution) isForced() bool { return t.options.Force || t.Plan.Operation == planner.Recreate }

func (n *node) change(u *ledger.Unit) resource.ApplyInput {
	change := resource.ApplyInput{Recorded: n.recorded, Source: n.source, Stamps: n.stamps, Triggered: u.Owes > 0}
	var edited []string
	if u.Record.Exists() {
		edited = resource.EditedKeys(n.recorded, u.Spec)
		change.Triggered = change.Triggered || u.Record.Triggers != u.Wanted.Triggers
	}
	change.Untouched = u.Ignored.Unedited(u.Spec, edited)
	return change
}

func (t *execution) remove(ctx context.Context) error {
	switch {
	case t.unit.Condition == ledger.Ghost && !t.stillGhost():
		t.end(Skipped, "it is no longer a ghost")
		return nil
	case t.action() == ledger.Forget, t.removal.Nothing: // the plan lacks the second only after a load since
		return t.conclude(ctx, ledger.Forget, ledger.Ending{OK: true, Detail: t.removal.Detail()})
	}
	return t.destroy(ctx)
}

// stillGhost is false also for one that has gone: then the unit that was planned stands in for it.
func (t *execution) stillGhost() bool { return t.now != t.unit && t.now.Condition == ledger.Ghost }

func (t *execution) destroy(ctx context.Context) error {
	removal := t.removal.Removal
	removal.Secrets = t.options.Secrets
	t.drop = t.removal.Drop
	var jobs []job
	own, err := t.recorded.DestroyJob(removal)
	if err == nil {
		jobs, err = t.withDrops(job{Job: own, spec: t.recorded})
	}
	if err != nil {
		err = t.refuse(ctx, err.Error())
	} else {
		err = t.execute(ctx, t.recorded, jobs)
	}
	if err != nil {
		return err
	}
	if t.result.Outcome != Done && t.now.Condition == ledger.Ghost {
		*t.result.Detail += fmt.Sprintf("; if it is gone or should stay, run `state record destroyed %s`",
			transport.Quote(t.now.ID.String()))
	}
	return nil
}
