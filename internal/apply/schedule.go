package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/planner"
)

// A runner is one run of the work. All of it, and the lanes' queues, belong to the goroutine that schedules.
type runner struct {
	*Work
	run      int64
	progress func(Result)
	journals *journals
	debts    *debts

	idle        laneQueue
	endings     chan ended
	notices     chan string
	befores     chan *node // which run within another step
	running     int
	connections *connections

	trouble     *node            // the first step that failed or was blocked
	stopper     *node            // the trouble of an earlier batch
	troubled    map[string]*node // by @machine and by address: an update that failed or was blocked there
	undestroyed map[int64]*node  // by unit: a destroy that didn't happen

	formerlyTriggered map[ledger.Target]bool // by the ghosts whose turn has come

	changed   []int64                    // what ran or depends on that, since rechecks were last queued
	changedAt time.Time                  // when the last of those ran
	due       map[ledger.UnitID]dueCheck // by id
	rechecks  []*node
	lastCheck map[int64]*node // by unit: an assertion's latest turn
}

type ended struct {
	nodes []*node // of one lane
	err   error   // the store's, which ends the apply
}

func newRunner(ctx context.Context, w *Work, run int64, progress func(Result)) *runner {
	return &runner{
		Work:        w,
		run:         run,
		progress:    progress,
		journals:    newJournals(ctx, w),
		debts:       newDebts(run),
		endings:     make(chan ended),
		notices:     make(chan string),
		befores:     make(chan *node),
		connections: &connections{free: observers.Parallelism(w.options.Parallel)},
		troubled:    map[string]*node{},
		undestroyed: map[int64]*node{},
		due:         map[ledger.UnitID]dueCheck{},
		lastCheck:   map[int64]*node{},

		formerlyTriggered: map[ledger.Target]bool{},
	}
}

func (r *runner) runBatches(ctx context.Context) error {
	for _, p := range r.phases {
		r.releaseRoots(p)
	}
	var lastUpdates *stage
	for _, s := range r.stages {
		if !s.destroys() {
			lastUpdates = s
		}
	}
	for _, batch := range r.batches {
		if err := r.passGuards(ctx, lastUpdates, batch); err != nil {
			return err
		}
		r.stopper = r.trouble
		for _, l := range batch {
			l.open = true
		}
		if err := r.runBatch(ctx, lastUpdates); err != nil {
			return err
		}
		if err := r.endBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// runBatch runs the assertions again before the last clean-up, which a bad change must hold back too.
func (r *runner) runBatch(ctx context.Context, lastUpdates *stage) error {
	if lastUpdates != nil && lastUpdates.watchers != nil {
		lastUpdates.watchers.reset()
	}
	for _, s := range r.stages {
		for _, l := range r.lanes.all {
			if l.queueFor(s) != nil {
				r.idle.push(l)
			}
		}
		err := r.runStage(ctx, s)
		if err == nil && s == lastUpdates {
			err = r.queueRechecks(ctx, s)
		}
		if err == nil {
			err = r.runStage(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return r.followSSHD(ctx, r.stages[len(r.stages)-1])
}

// releaseRoots finds them all first, since releasing one ends the wait of others.
func (r *runner) releaseRoots(p *phase) {
	roots := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return n.waiting > 0 })
	for _, n := range roots {
		r.release(n)
	}
}

// release queues a node whose wait is over. One that isn't a step just passes that on, unless it is to be run again.
func (r *runner) release(n *node) {
	switch {
	case n.step != nil:
		n.lane.enqueue(n)
		r.idle.push(n.lane)
	case n.around != nil && n.around.isOwed:
		r.queueAfter(n)
	case n.followUp != nil && n.blocker == nil && !n.changedAt.IsZero():
		r.follow(n)
	case n.gate != nil && n.blocker == nil && !n.changedAt.IsZero():
		r.recheck(n, n.gate)
	default:
		r.passOn(n)
	}
}

func (r *runner) passOn(n *node) {
	for _, next := range n.unblocks {
		// A real failure outranks one of observation, since the exit code follows from that.
		if n.blocker != nil && (next.blocker == nil || next.blocker.result.unobserved || next.blocker.isHeldUp) {
			next.blocker = n.blocker
		}
		if n.changedAt.After(next.changedAt) {
			next.changedAt = n.changedAt
		}
		next.waiting--
		if next.waiting == 0 {
			r.release(next)
		}
	}
}

// runStage runs the open lanes' steps until none is ready or running. After a fault of the store it starts no more,
// but lets those that run end: one that was cut off would be run again.
func (r *runner) runStage(ctx context.Context, s *stage) (storeErr error) {
	for {
		if storeErr == nil {
			r.startReady(ctx, s)
		}
		r.options.Pool.Close() // only the first steps go on with the connections of the refresh
		if r.running == 0 {
			return storeErr
		}
		steps := r.awaitOne()
		storeErr = cmp.Or(storeErr, steps.err)
		for _, n := range steps.nodes {
			r.settle(n)
		}
	}
}

func (n *node) blockBehind(cause *node, detail string) {
	n.end(Blocked, detail)
	n.blocker = cause
	n.result.BlockedBy = &cause.step.ID
	n.result.unobserved = cause.result.unobserved
}

func (n *node) blockBehindHold(held planner.HeldUnit) {
	n.end(Blocked, held.InWords())
	n.result.BlockedBy = &held.ID
	n.isHeldUp = true
}

// placesOf names a unit's machine by name and by address, since it may have been given a new one of either.
func placesOf(u *ledger.Unit) []string {
	if u.Host == nil {
		return nil
	}
	return []string{"@" + u.Machine, u.Host.Endpoint.Address()}
}

func (r *runner) troubleAt(u *ledger.Unit) *node {
	for _, place := range placesOf(u) {
		if trouble := r.troubled[place]; trouble != nil {
			return trouble
		}
	}
	return nil
}

// settle reports a step that has ended, and lets what waited for it go on.
func (r *runner) settle(n *node) {
	if n.result.Outcome == Failed || n.result.Outcome == Blocked {
		r.noteTrouble(n)
	}
	if n.action() == ledger.Check && n.followUp == nil {
		r.lastCheck[n.unit.Key] = n
	}
	if n.around != nil {
		n.around.wasTried = true
	}
	r.noteChange(n)
	if !n.isSilent() {
		r.progress(n.result)
	}
	r.idle.push(n.lane)
	r.passOn(n)
}

func (r *runner) noteChange(n *node) {
	if n.stage.destroys() {
		for _, unit := range n.formerlyTriggered {
			r.formerlyTriggered[unit] = true
		}
		return
	}
	if n.changedAt.IsZero() || n.isRecheck {
		return
	}
	r.changed = append(r.changed, n.unit.Key)
	if n.changedAt.After(r.changedAt) {
		r.changedAt = n.changedAt
	}
}

func (r *runner) noteTrouble(n *node) {
	n.blocker = cmp.Or(n.blocker, n)
	if n.isBarred {
		n.lane.barred = n
	}
	if n.action() == ledger.Check && n.blocker.isOldNews() {
		return
	}
	if !n.blocker.isHeldUp { // a rollout passes over that
		r.trouble = cmp.Or(r.trouble, n.blocker)
	}
	if n.stage.destroys() {
		r.undestroyed[n.unit.Key] = n.blocker
		return
	}
	for _, place := range placesOf(n.unit) {
		r.troubled[place] = n.blocker
	}
}
