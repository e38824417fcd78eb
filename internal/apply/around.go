package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/planner"
)

// An around is that of one composite on one machine. Its before runs within the first step that changes something
// there, and its after is a node that waits for the composite's units. Only that machine's lane writes to it.
type around struct {
	unit  *ledger.Unit
	runOn []*ledger.Host

	isOwed   bool  // its after, so the machine counts as drained
	before   *node // nil unless that has been tried since its last after in this apply
	wasTried bool  // its after, since that
}

func (a *around) covers(id ledger.UnitID) bool {
	return strings.HasPrefix(id.String(), a.unit.ID.Parent().String()+"/")
}

func (l *lane) isDrained() bool {
	return slices.ContainsFunc(l.arounds, func(a *around) bool { return a.isOwed })
}

// stillDrained starts the detail of an after that can't be run.
func (n *node) stillDrained() string {
	if n.action() != ledger.After {
		return ""
	}
	return n.unit.Machine + " stays drained: "
}

// readArounds takes the phase of updates, which may be nil.
func (w *Work) readArounds(tx *db.Tx, updates *phase) {
	var ids []ledger.UnitID
	for _, planned := range w.Plan.Arounds {
		ids = append(ids, planned.ID)
	}
	if ids == nil {
		return
	}
	units := ledger.UnitsByID(tx, ids)
	slices.SortStableFunc(units, func(a, b *ledger.Unit) int { return len(a.ID.Path()) - len(b.ID.Path()) })
	if updates != nil {
		updates.readOrder(tx, ledger.Keys(units))
	}
	for _, u := range units {
		a := &around{unit: u, runOn: u.RunsOn(tx), isOwed: u.Owes > 0}
		if l := w.lanes.byKey[laneKey{host: u.Host.Key}]; l != nil {
			l.arounds = append(l.arounds, a)
		}
		if updates != nil && updates.byKey[u.Key] != nil {
			updates.byKey[u.Key].standFor(a)
		}
	}
}

// standFor gives the assertions of a drained machine their time to settle, since it may only just have booted.
func (n *node) standFor(a *around) {
	n.around = a
	for _, member := range n.waitsFor {
		if a.isOwed && member.step != nil && member.action() == ledger.Check {
			member.changedAt = time.Now()
		}
	}
}

// queueAfter makes a step of an after that isn't in the plan.
func (r *runner) queueAfter(n *node) {
	n.becomeStep(n.around.unit, ledger.After)
	n.lane = r.lanes.of(n.unit)
	n.lane.enqueue(n)
	r.idle.push(n.lane)
	r.rechecks = append(r.rechecks, n)
}

func (n *node) becomeStep(u *ledger.Unit, action ledger.Action) {
	n.unit = u
	n.step = &planner.Step{ID: u.ID, Action: action}
	n.result = Result{Phase: planner.Update, ID: u.ID, Action: action}
}

// endBatch runs each after that its node hasn't, as after a destroy. Then it looks at what has been patched.
func (r *runner) endBatch(ctx context.Context, batch []*lane) error {
	last := r.stages[len(r.stages)-1]
	for _, l := range batch {
		for _, a := range slices.Backward(l.arounds) {
			if a.isOwed && a.before != nil && !a.wasTried {
				blocker := r.troubleAt(a.unit)
				r.queueAfter(&node{stage: last, around: a, blocker: blocker,
					changedAt: cmp.Or(r.changedAt, time.Now())})
			}
		}
	}
	if err := r.runStage(ctx, last); err != nil {
		return err
	}
	return r.observePatched(ctx, batch)
}

// checkDrained refuses to drain more machines while one that has left their composite can't be returned.
func (w *Work) checkDrained() error {
	for _, p := range w.phases {
		for _, n := range p.steps {
			isSibling := func(a planner.Around) bool { return a.ID.Path() == n.unit.ID.Path() }
			if p.destroys() && n.action() == ledger.After && slices.ContainsFunc(w.Plan.Arounds, isSibling) {
				return errors.New("the plan is refused, because " + leftDrained(n.unit))
			}
		}
	}
	return nil
}

func leftDrained(ghost *ledger.Unit) string {
	return fmt.Sprintf("%s is still drained, and its around has left the manifest: "+
		"return it by hand, and run `state record destroyed %s`", ghost.Machine, transport.Quote(ghost.ID.String()))
}
