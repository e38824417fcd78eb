package apply

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
	"github.com/state/state/planner"
)

// A step may undo what its dependents had made true, as a package does that brings its own config. So each is checked
// again when its turn in the order comes, although it isn't in the plan, and repaired if the plan allows that.

// A followUp is such a dependent.
type followUp struct {
	unit      *ledger.Unit
	lane      *lane
	mayRepair bool
	isAwaited bool // a step of the plan depends on it
	asksSSHD  bool // it is checked because sshd's config has changed, and must pass
}

// readFollowUps leaves out the assertions, which have rules of their own.
func (p *phase) readFollowUps(tx *db.Tx, dependents []planner.Dependent, lanes *laneSet) {
	mayRepair := map[ledger.UnitID]bool{}
	for _, d := range dependents {
		mayRepair[d.ID] = d.MayRepair
	}
	units := ledger.UnitsByID(tx, slices.Collect(maps.Keys(mayRepair)))
	units = slices.DeleteFunc(units, func(u *ledger.Unit) bool { return u.Spec.Assertion() })
	followUps := make([]*followUp, len(units))
	for i, u := range units {
		followUps[i] = &followUp{unit: u, lane: lanes.of(u), mayRepair: mayRepair[u.ID],
			isAwaited: p.byKey[u.Key] != nil}
	}
	p.readOrder(tx, ledger.Keys(units))
	for _, f := range followUps {
		p.byKey[f.unit.Key].followUp = f
	}
}

// follow queues a follow-up. With --serial a repair waits for its machine's batch, unless a step needs it now.
func (r *runner) follow(n *node) {
	f := n.followUp
	n.becomeStep(f.unit, ledger.Check)
	n.lane = f.lane
	if len(r.batches) > 1 && f.mayRepair && !f.isAwaited {
		n.lane.enqueue(n)
	} else {
		n.lane.rechecks = append(n.lane.rechecks, n)
	}
	r.idle.push(n.lane)
	r.rechecks = append(r.rechecks, n)
}

// isSilent reports whether a node is a follow-up that found nothing to do, or that never came to its check.
func (n *node) isSilent() bool {
	if n.followUp == nil || n.action() != ledger.Check || n.result.Outcome == Failed {
		return false
	}
	return n.result.Outcome != Blocked || n.result.BlockedBy != nil
}

// checkFollowUp ends the node unless it is to be repaired, and then makes it an update.
func (t *execution) checkFollowUp(ctx context.Context) (needsRepair bool, err error) {
	u := t.now
	needsRepair = u.Owes > 0
	var judgement resource.Judgement
	if u.Spec.Checkable() {
		if t.followUp.mayRepair {
			u.Lists = resource.RefreshLists
		}
		judgement = t.check(ctx)
		if ctx.Err() != nil {
			t.end(Blocked, "interrupted")
			return false, nil //nolint:nilerr // the step's outcome, not the store's error
		}
		if err := t.storeVerdict(ctx, judgement); err != nil {
			return false, err
		}
		needsRepair = needsRepair || judgement.Verdict == resource.Fail
	}
	mayRepair := t.followUp.mayRepair && !t.reloaded
	switch {
	case judgement.Verdict == resource.Unknown && (mayRepair || t.followUp.asksSSHD):
		t.endUnseen("could not check it after the change: " + judgement.Detail)
	case judgement.Verdict == resource.Fail && t.followUp.asksSSHD:
		t.end(Failed, t.oneLine("it fails after the change to sshd's config: "+judgement.Detail))
	case needsRepair && mayRepair:
		t.step.Action = ledger.Update
		t.result.Action = ledger.Update
		return true, nil
	case judgement.Verdict == resource.Fail && !u.LastFailed() && !u.Manual:
		t.warning = "it fails since this apply, and is outside its targets: " + judgement.Detail
		fallthrough
	default:
		t.end(Skipped, "")
	}
	return false, nil
}

// followSSHD checks the units that ask sshd, on each machine where a step may have changed its config. Any file of
// that can override any other, whatever depends_on says. None is repaired, since two that disagree would take turns.
func (r *runner) followSSHD(ctx context.Context, s *stage) error {
	var hosts []int64
	for key, l := range r.lanes.byKey {
		if l.changedSSHD {
			hosts = append(hosts, key.host)
			l.changedSSHD = false
		}
	}
	if len(hosts) == 0 || ctx.Err() != nil {
		return nil //nolint:nilerr // the steps report the interruption
	}
	const applied = `
		SELECT i.key FROM json_each(?) named
		CROSS JOIN instance i ON i.host = named.value
		CROSS JOIN state s ON s.instance = i.key
		WHERE i.unsupported IS NULL AND NOT s.ghost AND NOT s.failed AND s.recorded_spec = s.wanted_spec
		ORDER BY i.id`
	units, err := db.Get(ctx, r.store, func(tx *db.Tx) []*ledger.Unit {
		return ledger.UnitsByKey(tx, db.All[int64](tx.Query(applied, db.JSON(hosts))))
	})
	if err != nil {
		return err
	}
	for _, u := range units {
		if u.Spec.AsksSSHD() {
			f := &followUp{unit: u, lane: r.lanes.of(u), asksSSHD: true}
			r.follow(&node{stage: s, followUp: f, changedAt: time.Now()})
		}
	}
	return r.runStage(ctx, s)
}

// checkAfterDestroy observes what depended on a destroy and was left standing.
func (r *runner) checkAfterDestroy(ctx context.Context) error {
	if r.Plan.Operation != planner.Destroy || len(r.Plan.Dependents) == 0 || ctx.Err() != nil {
		return nil //nolint:nilerr // the steps report the interruption
	}
	var ids []ledger.UnitID
	for _, d := range r.Plan.Dependents {
		ids = append(ids, d.ID)
	}
	keys, err := db.Get(ctx, r.store, func(tx *db.Tx) []int64 { return ledger.KeysByID(tx, ids) })
	if err == nil {
		_, err = poll.Units(ctx, r.store, r.poller.request, host.Observer{Keys: keys, Subject: r.subject()})
	}
	return err
}
