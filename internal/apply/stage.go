package apply

import (
	"maps"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/planner"
)

// A stage is the steps of a phase that run before the next stage begins. Most phases are one stage.
type stage struct{ *phase }

// stagesOf puts each step into its stage, and returns those in order.
//
// Clean-up goes last, but a unit that a ghost used to trigger must see that gone. So such a ghost goes after the
// other updates, and before that unit and all that waits for it. A failing check that the unit waits for goes with it,
// since the ghost may be why it fails.
func stagesOf(phases []*phase) []*stage {
	var stages []*stage
	for _, p := range phases {
		whole := &stage{p}
		stages = append(stages, whole)
		for _, n := range p.nodes {
			n.stage = whole
		}
	}
	if len(phases) != 2 || phases[0].name != planner.Update {
		return stages
	}
	updates, cleanUp := phases[0], phases[1]
	earlyCleanUp, lateUpdates := &stage{cleanUp}, &stage{updates}
	dependents := func(n *node) []*node { return n.unblocks }
	owing := map[*node]bool{}
	for _, ghost := range cleanUp.steps {
		for _, key := range ghost.formerlyTriggered {
			if n := updates.byKey[int64(key)]; n != nil && n.step != nil {
				owing[n] = true
				ghost.moveTo(earlyCleanUp, func(n *node) []*node { return n.waitsFor })
			}
		}
	}
	triggered := slices.Collect(maps.Keys(owing))
	for _, n := range append(failingChecksBefore(triggered), triggered...) {
		n.moveTo(lateUpdates, dependents)
	}
	return []*stage{stages[0], earlyCleanUp, lateUpdates, stages[1]}
}

func failingChecksBefore(steps []*node) (checks []*node) {
	visited := map[*node]bool{}
	for pending := slices.Clone(steps); len(pending) > 0; pending = pending[1:] {
		for _, n := range pending[0].waitsFor {
			if visited[n] {
				continue
			}
			visited[n] = true
			pending = append(pending, n)
			if n.step != nil && n.action() == ledger.Check && n.unit.LastFailed() {
				checks = append(checks, n)
			}
		}
	}
	return checks
}

// moveTo also moves the node's neighbours on one side, and theirs.
func (n *node) moveTo(s *stage, neighbours func(*node) []*node) {
	for pending := []*node{n}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		if next.stage != s {
			next.stage = s
			pending = append(pending, neighbours(next)...)
		}
	}
}
