package apply

import (
	"context"
	"slices"
	"time"

	"github.com/state/state/planner"
)

// startReady starts steps until none is ready, or the next has to wait for a connection.
func (r *runner) startReady(ctx context.Context, s *stage) {
	for lanes := r.idle.first(); lanes != nil; lanes = r.idle.first() {
		l := (*lanes)[0]
		steps := l.queueFor(s)
		if steps == nil {
			*lanes = (*lanes)[1:]
			continue
		}
		n := (*steps)[0]
		if r.holdBack(ctx, n) {
			*steps = (*steps)[1:]
			l.left--
			r.settle(n)
			continue
		}
		var place slot
		if l.isMachine() {
			var isFree bool
			if place, isFree = r.connections.acquire(l); !isFree {
				return
			}
		}
		count := r.groupSize(ctx, *steps)
		r.start(ctx, slices.Clone((*steps)[:count]), place)
		*steps = (*steps)[count:]
	}
}

// groupSize counts the steps at the head of a queue that run as one. None overtakes another.
func (r *runner) groupSize(ctx context.Context, queue []*node) int {
	size := 1
	for size < min(len(queue), maxGroup) && r.mayJoin(ctx, queue[:size], queue[size]) {
		size++
	}
	return size
}

func (r *runner) mayJoin(ctx context.Context, members []*node, n *node) bool {
	// The second of two units with one path has to see what the first has done.
	hasItsPath := func(member *node) bool { return member.unit.Spec.OwnPath() == n.unit.Spec.OwnPath() }
	return mayShare(members[0], n) && !slices.ContainsFunc(members, hasItsPath) && !r.holdBack(ctx, n) && !n.survived
}

func (r *runner) start(ctx context.Context, nodes []*node, place slot) {
	l := nodes[0].lane
	if l.isMachine() && !l.host.IsConnected() {
		r.options.Pool.Resume(l.host)
	}
	l.busy = true
	l.left -= len(nodes)
	isLast := l.left == 0
	r.running++
	for _, n := range nodes {
		if n.followUp == nil {
			r.progress(n.result)
		}
	}
	go func() {
		place.clear()
		l.inUse.Lock()
		err := r.runSteps(ctx, nodes)
		if isLast && l.isMachine() {
			l.hangUp()
		}
		l.inUse.Unlock()
		r.endings <- ended{nodes, err}
	}()
}

// runSteps fails those that a fault of the store has cut short, or kept from running.
func (r *runner) runSteps(ctx context.Context, nodes []*node) (err error) {
	timed := func(nodes []*node, run func() error) {
		began := time.Now()
		if err == nil {
			err = run()
		}
		for _, n := range nodes {
			n.result.DurationMS = time.Since(began).Milliseconds()
			if err != nil {
				n.end(Failed, err.Error())
			}
		}
	}
	if len(nodes) > 1 {
		timed(nodes, func() error { return r.runTogether(ctx, nodes) })
	}
	var barred *node
	for _, n := range nodes {
		switch {
		case !n.isPending():
		case len(nodes) > 1 && ctx.Err() != nil:
			n.end(Blocked, "interrupted")
		case barred != nil:
			n.blockBehind(barred, *barred.result.Detail)
		default:
			timed([]*node{n}, func() error { return r.runStep(ctx, n) })
		}
		if n.isBarred {
			barred = n
		}
	}
	return err
}

func (r *runner) awaitOne() ended {
	step := r.nextEnding()
	l := step.nodes[0].lane
	l.busy = false
	r.running--
	switch {
	case !l.isMachine():
	case l.host.IsConnected():
		r.connections.park(l)
	default:
		r.connections.release()
	}
	return step
}

func (r *runner) nextEnding() ended {
	for {
		select {
		case step := <-r.endings:
			return step
		case before := <-r.befores:
			r.rechecks = append(r.rechecks, before)
			r.progress(before.result)
		case text := <-r.notices:
			if r.options.Notice != nil {
				r.options.Notice(text)
			}
		}
	}
}

// holdBack blocks a step that must not start, and reports whether it did.
func (r *runner) holdBack(ctx context.Context, n *node) bool {
	p := n.stage.phase
	undestroyed := r.undestroyed[n.unit.Key]
	switch {
	case n.step.BlockedBy != nil:
		n.blockBehindHold(*n.step.BlockedBy)
	case n.blocker != nil:
		n.blockBehind(n.blocker, n.stillDrained()+"waits on "+n.blocker.explain())
	case ctx.Err() != nil:
		n.end(Blocked, "interrupted")
	case n.isRecheck, n.followUp != nil && !n.followUp.mayRepair: // it only looks
	case n.lane.barred != nil && n.changesHost():
		n.blockBehind(n.lane.barred, *n.lane.barred.result.Detail)
	case r.stopper != nil:
		n.blockBehind(r.stopper, r.rolloutName()+" stopped at "+r.stopper.explain())
	case p.destroys() && p.scope.OnlyOurs && r.troubleAt(n.unit) != nil:
		trouble := r.troubleAt(n.unit)
		n.blockBehind(trouble, "no clean-up on this machine after "+trouble.explain())
	case p.name == planner.Update && undestroyed != nil:
		n.survived = true
		// Without a check, there is no telling what a failed destroy has left.
		if !n.unit.Spec.Checkable() && undestroyed.unit.Key == n.unit.Key {
			n.blockBehind(undestroyed, "it was not destroyed")
		}
	}
	return n.result.Outcome == Blocked
}
