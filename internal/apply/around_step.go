package apply

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers/host"
)

// drain runs the before of each around above the step, and blocks the step if one doesn't succeed. That is also done on
// a machine that an earlier apply left drained, since its before may have been cut off, or someone may have undone it.
func (t *execution) drain(ctx context.Context) (isDrained bool, err error) {
	for _, a := range t.lane.arounds {
		if !a.covers(t.unit.ID) {
			continue
		}
		if a.before == nil {
			if err := t.runBefore(ctx, a); err != nil {
				return false, err
			}
		}
		if a.before.result.Outcome != Done {
			t.blockBehind(a.before, "waits on "+a.before.explain())
			return false, nil
		}
	}
	return true, nil
}

// within returns another execution on the step's lane.
func (t *execution) within(u *ledger.Unit, action ledger.Action) *execution {
	n := &node{lane: t.lane, stage: t.stage}
	n.becomeStep(u, action)
	inner := &execution{Work: t.Work, node: n, run: t.run, notices: t.notices, journals: t.journals, now: u}
	inner.debts = t.debts
	return inner
}

func (t *execution) runBefore(ctx context.Context, a *around) error {
	before := t.within(a.unit, ledger.Before)
	a.before = before.node
	a.wasTried = false
	began := time.Now()
	err := before.runAround(ctx, a)
	before.result.DurationMS = time.Since(began).Milliseconds()
	if err == nil {
		t.befores <- before.node
	}
	return err
}

// after returns the machine only if all that the composite has there is well.
func (t *execution) after(ctx context.Context) error {
	switch {
	case t.now.Owes == 0:
		t.end(Skipped, "another apply has run it since")
		return nil
	case t.around == nil:
		return t.refuse(ctx, leftDrained(t.unit))
	}
	members, err := db.Get(ctx, t.store, func(tx *db.Tx) []*ledger.Unit { return ledger.Members(tx, t.unit.Key) })
	if err != nil {
		return err
	}
	for _, u := range members {
		t.lane.wasPatched = t.lane.wasPatched || t.changedAt.IsZero() && (u.Spec.Upgrades() || u.Spec.Reboots())
		if err := t.require(ctx, u); err != nil || !t.isPending() {
			return err
		}
	}
	if err := t.runAround(ctx, t.around); err != nil || t.result.Outcome != Done {
		return err
	}
	t.around.isOwed = false
	t.around.before = nil
	return nil
}

// require blocks the after unless a member is well. An assertion is run once more, since it may depend on no step.
func (t *execution) require(ctx context.Context, u *ledger.Unit) error {
	if !u.Spec.Assertion() {
		if u.Record.Failed || u.Spec.Around() != nil && u.Owes > 0 {
			t.end(Blocked, t.stillDrained()+u.ID.String()+" has not ended well")
		}
		return nil
	}
	check := t.within(u, ledger.Check)
	check.changedAt = cmp.Or(t.changedAt, time.Now())
	if isHeld, err := db.Get(ctx, t.store, check.passOverIfHeld); err != nil || isHeld {
		return err
	}
	judgement := check.checkUntilSettled(ctx, check.changedAt)
	switch {
	case ctx.Err() != nil:
		t.end(Blocked, t.stillDrained()+"interrupted")
		return nil //nolint:nilerr // the step's outcome, not the store's error
	case judgement.Verdict == resource.Fail:
		t.end(Blocked, t.stillDrained()+u.ID.String()+" fails: "+judgement.Detail)
	case judgement.Verdict == resource.Unknown:
		t.endUnseen(t.stillDrained() + "could not check " + u.ID.String() + ": " + judgement.Detail)
	}
	return check.storeVerdict(ctx, judgement)
}

// runAround runs a before or an after on each of its machines. It begins only once they all answer, so that a
// balancer which is down leaves nothing owed.
func (t *execution) runAround(ctx context.Context, a *around) error {
	before, after, err := a.unit.Spec.AroundJobs(t.options.Secrets)
	if err != nil {
		t.end(Failed, t.oneLine("refused: "+err.Error()))
		return nil
	}
	connections, release := t.connectTo(a.runOn)
	defer release()
	if err := t.reachAll(ctx, a, connections); err != nil || !t.isPending() {
		return err
	}
	command := after
	if t.action() == ledger.Before {
		command = before
		a.isOwed = true
	}
	return group{t}.carryOut(ctx, func() {
		t.ending = ledger.Ending{OK: true}
		for i := 0; i < len(connections) && t.ending.OK && command.Script != ""; i++ {
			t.ending = t.runOn(ctx, connections[i], a.runOn[i], command)
		}
	})
}

// connectTo takes the machines in order of name. Each runs one around at a time, since two may edit one list there.
func (t *execution) connectTo(hosts []*ledger.Host) (connections []*transport.Host, release func()) {
	var releases []func()
	for _, h := range hosts {
		if h.Key == t.unit.Host.Key {
			connections = append(connections, t.lane.host)
			continue
		}
		entry, _ := t.aroundHosts.LoadOrStore(h.Key, &sync.Mutex{})
		turn := entry.(*sync.Mutex)
		turn.Lock()
		connection := transport.NewHost(h.Endpoint)
		connections = append(connections, connection)
		releases = append(releases, connection.Close, turn.Unlock)
	}
	return connections, func() {
		for _, undo := range releases {
			undo()
		}
	}
}

func (t *execution) reachAll(ctx context.Context, a *around, connections []*transport.Host) error {
	held, err := db.Get(ctx, t.store, ledger.ReadHeld)
	if err != nil {
		return err
	}
	for i, connection := range connections {
		start := t.stillDrained() + "it runs on " + a.runOn[i].Name
		if hold := held.Machine(a.runOn[i].Name); hold != nil && !t.options.Plan.IncludeHeld {
			t.end(Blocked, start+", which is "+hold.InWords())
			return nil
		}
		if failure := connection.Ready(ctx, a.unit.Spec.UsesSudo(connection.Sudo), t.stepName()); failure != nil {
			t.end(Blocked, t.oneLine(start+": "+failure.Error()))
			t.result.unobserved = failure.Cause != transport.Busy && ctx.Err() == nil
			return nil
		}
	}
	return nil
}

func (t *execution) runOn(
	ctx context.Context, connection *transport.Host, machine *ledger.Host, command transport.Job,
) ledger.Ending {
	command.Timeout = t.timeout()
	command.Step = t.stepName()
	result := connection.Change(ctx, t.now.Spec.UsesSudo(connection.Sudo), command)
	t.changedAt = time.Now()
	there := *t.now
	there.Machine = machine.Name
	output := host.StepOutput(ctx, t.store, connection, &there, result.Output, t.options.Secrets)
	ending := ledger.Ending{OK: true, Output: output}
	if failure := failureInWords(result, output); failure != "" {
		ending.OK = false
		ending.Detail = "on " + machine.Name + ": " + failure
	}
	return ending
}
