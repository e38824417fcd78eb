package apply

import (
	"context"
	"database/sql"
	_ "embed"
	"maps"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// An assertion's last pass says nothing of what a step has changed since. So it is run again, although it isn't in
// the plan: on the way, where a step waits for it, and otherwise when a batch's updates are done.

//go:embed sql/assertions_above.sql
var assertionsAboveSQL string

const defaultSettle = 10 * time.Second

// readGates finds the deployed assertions among the units that order passes through.
func (p *phase) readGates(tx *db.Tx) {
	var passed []int64
	for key, n := range p.byKey {
		if n.step == nil {
			passed = append(passed, key)
		}
	}
	const assertions = `
		SELECT i.key FROM json_each(?) CROSS JOIN instance i ON i.key = value CROSS JOIN state s ON s.instance = i.key
		WHERE i.assertion AND i.unsupported IS NULL AND s.origin IS NOT NULL`
	for _, u := range ledger.UnitsByKey(tx, db.All[int64](tx.Query(assertions, db.JSON(passed)))) {
		p.byKey[u.Key].gate = u
	}
}

// recheck makes a node the step that runs an assertion again, and queues it ahead of its machine's other steps.
func (r *runner) recheck(n *node, u *ledger.Unit) {
	n.becomeStep(u, ledger.Check)
	n.isRecheck = true
	n.lane = r.lanes.of(u)
	n.lane.rechecks = append(n.lane.rechecks, n)
	r.idle.push(n.lane)
	r.rechecks = append(r.rechecks, n)
}

// queueRechecks queues each assertion that depends on what has changed since the last call. One that also depends on
// updates of its own machine that are yet to come waits for those, since it may well fail in between.
func (r *runner) queueRechecks(ctx context.Context, s *stage) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the steps report the interruption
	}
	if err := r.findDue(ctx, s.phase); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(r.due)) {
		due := r.due[id]
		if n := s.byKey[due.unit.Key]; n != nil && n.step != nil && !n.isPending() { // it had its turn on the way
			delete(r.due, id)
		} else if !r.awaitsItsMachine(s.phase, due.unit) {
			delete(r.due, id)
			r.recheck(&node{stage: s, changedAt: due.changedAt}, due.unit)
		}
	}
	return nil
}

func (r *runner) awaitsItsMachine(p *phase, assertion *ledger.Unit) bool {
	l := r.lanes.byKey[laneKey{host: assertion.Host.Key}]
	if l == nil || l.open {
		return false
	}
	if l.affects == nil {
		var changes []int64
		for _, n := range l.changes {
			changes = append(changes, n.unit.Key)
		}
		l.affects = map[int64]bool{}
		p.watchers.above(changes, l.affects)
	}
	return l.affects[assertion.Key]
}

// A dueCheck is an assertion that is yet to be run again.
type dueCheck struct {
	unit      *ledger.Unit
	changedAt time.Time
}

func (r *runner) findDue(ctx context.Context, p *phase) error {
	if len(r.changed) == 0 {
		return nil
	}
	var pending []int64
	for _, n := range p.steps {
		wasRunAsGuard := r.lastCheck[n.unit.Key] != nil
		if n.isPending() && !wasRunAsGuard {
			pending = append(pending, n.unit.Key)
		}
	}
	units, err := db.Get(ctx, r.store, func(tx *db.Tx) []*ledger.Unit {
		query := tx.Query(assertionsAboveSQL,
			sql.Named("changed", db.JSON(r.changed)), sql.Named("pending", db.JSON(pending)))
		return ledger.UnitsByKey(tx, db.All[int64](query))
	})
	r.changed = nil
	for _, u := range units {
		r.due[u.ID] = dueCheck{u, r.changedAt}
	}
	return err
}

// checkUntilSettled runs the check until it passes or its time since a change is up. Only the last verdict counts.
func (t *execution) checkUntilSettled(ctx context.Context, changedAt time.Time) resource.Judgement {
	var settle time.Duration
	switch {
	case t.now.Settle != nil:
		settle = *t.now.Settle
	case t.now.Spec.Assertion():
		settle = defaultSettle
	}
	deadline := changedAt.Add(settle)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		began := time.Now()
		judgement := t.check(ctx)
		if judgement.Verdict == resource.Pass || !began.Before(deadline) || ctx.Err() != nil {
			return judgement
		}
		if t.lane.host.IsLost() { // the change may have restarted it
			t.lane.host.Reconnect()
		} else if _, unreachable := t.lane.host.Contact(); unreachable != nil {
			return judgement
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// isOldNews reports whether a step that went wrong says nothing of this apply: it is a check that failed before, and
// nothing that it depends on has run.
func (n *node) isOldNews() bool {
	return n.action() == ledger.Check && n.changedAt.IsZero() && n.unit.LastFailed()
}
