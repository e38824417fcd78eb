package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A guard is an assertion that hasn't passed since an earlier apply changed what it depends on. It must pass before
// a rollout brings those resources to other machines, or each new try would break one more batch.
type guard struct {
	unit   *ledger.Unit
	paths  []string // of the resources that were changed
	redone []*node  // the steps that change the same units again, as a fix or a revert does
}

func (p *phase) readGuards(tx *db.Tx) {
	stepOf := map[ledger.UnitID]*node{}
	for _, n := range p.steps {
		stepOf[n.step.ID] = n
	}
	for _, u := range ledger.AwaitingRecheck(tx) {
		g := guard{unit: u}
		for _, id := range ledger.Suspects(tx, u.Key) {
			g.paths = append(g.paths, id.Path())
			if n := stepOf[id]; n != nil {
				g.redone = append(g.redone, n)
			}
		}
		p.guards = append(p.guards, g)
	}
}

// holds reports whether the guard must pass before those resources are changed. It can't while a fix is yet to come.
func (g guard) holds(changing map[string]bool) bool {
	isChanging := func(path string) bool { return changing[path] }
	return slices.ContainsFunc(g.paths, isChanging) && !slices.ContainsFunc(g.redone, (*node).isPending)
}

// passGuards stops the rollout at a guard of the batch that doesn't pass. One that has been run isn't run again.
func (r *runner) passGuards(ctx context.Context, s *stage, batch []*lane) error {
	if s == nil || len(s.guards) == 0 || r.trouble != nil {
		return nil
	}
	changing := pathsChangedBy(batch)
	var checks []*node
	for _, g := range s.guards {
		if !g.holds(changing) {
			continue
		}
		n := r.lastCheck[g.unit.Key]
		if n == nil {
			n = &node{stage: s, changedAt: r.changedAt}
			r.recheck(n, g.unit)
		}
		checks = append(checks, n)
	}
	err := r.runStage(ctx, s)
	for _, n := range checks {
		r.trouble = cmp.Or(r.trouble, n.blocker)
	}
	return err
}

func pathsChangedBy(batch []*lane) map[string]bool {
	paths := map[string]bool{}
	for _, l := range batch {
		for _, n := range l.changes {
			paths[n.step.ID.Path()] = true
		}
	}
	return paths
}
