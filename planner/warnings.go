package planner

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
)

type warnings []string

func (w *warnings) add(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func (s *selection) warnings(tx *db.Tx, plan *Plan) []string {
	w := warnings{}
	w.ofUnseen(tx, s)
	if len(s.Machines)+len(s.Tags) > 0 && len(plan.Phases) > 0 {
		w.ofLeftOut(tx, s)
	}
	if gone := plan.ids(s.endsForGood); len(gone) > 0 {
		w.ofStranded(tx, s, plan, gone)
		w.ofFormerlyTriggered(tx, s, plan, gone)
	}
	w = append(w, s.leftBehind...)
	w.ofStrays(tx, s)
	w.ofDrained(tx, plan)
	return w
}

// endsForGood reports whether a step takes a deployed unit away, and the plan doesn't build it again.
func (s *selection) endsForGood(_ string, step *Step) bool {
	if step.Action == ledger.Destroy {
		return s.Operation != Recreate || step.Condition == ledger.Ghost
	}
	return step.Action == ledger.Forget && s.Operation == Destroy &&
		step.Machine != nil && step.Condition != ledger.Undeployed
}

func (w *warnings) ofUnseen(tx *db.Tx, s *selection) {
	type group struct {
		Place, Since, Detail string
		Moved                bool
		Units                int
	}
	for g := range db.Rows[group](s.bind(tx, s.read("unseen_units.sql"))) {
		units := fmt.Sprintf("%d units", g.Units)
		if g.Units == 1 {
			units = "1 unit"
		}
		if g.Moved {
			w.add("%s: has a new address, where %s must still be observed", g.Place, units)
		} else {
			w.add("%s: could not observe %s since %s: %s", g.Place, units, g.Since, g.Detail)
		}
	}
}

func (w *warnings) ofStrays(tx *db.Tx, s *selection) {
	for _, stray := range ledger.Strays(tx) {
		if len(s.Machines) == 0 || slices.Contains(s.Machines, stray.Host.Name) {
			w.add("%s is in its machine's journal, and stays: no earlier commit of this manifest is known to have it. "+
				"To forget it, run `state record destroyed %s`", stray.ID, transport.Quote(stray.ID.String()))
		}
	}
}

func (w *warnings) ofLeftOut(tx *db.Tx, s *selection) {
	type leftOut struct{ ID, NeededBy string }
	for unit := range db.Rows[leftOut](s.query(tx, "left_out_dependencies.sql")) {
		w.add("%s is outside --machine or --tag and was left out, though %s depends on it", unit.ID, unit.NeededBy)
	}
}

func (w *warnings) ofStranded(tx *db.Tx, s *selection, plan *Plan, gone []ledger.UnitID) {
	type stranded struct{ ID, Dependency string }
	query := tx.Query(s.read("stranded_dependents.sql"),
		sql.Named("destroyed", db.JSON(gone)), sql.Named("destroy_phase", db.JSON(plan.inPhase(Destroy))))
	for unit := range db.Rows[stranded](query) {
		w.add("%s stays, without its dependency %s", unit.ID, unit.Dependency)
	}
}

func (w *warnings) ofFormerlyTriggered(tx *db.Tx, s *selection, plan *Plan, gone []ledger.UnitID) {
	type triggered struct {
		ID, Ghost string
		Planned   bool
	}
	query := tx.Query(s.read("formerly_triggered.sql"),
		sql.Named("destroyed", db.JSON(gone)), sql.Named("updated", db.JSON(plan.inPhase(Update))))
	for unit := range db.Rows[triggered](query) {
		switch {
		case !unit.Planned:
			w.add("%s must run again once %s, which used to trigger it, is destroyed: "+
				"the next apply that includes it will do that", unit.ID, unit.Ghost)
		case plan.Phases[0].Phase == Update:
			w.add("%s runs only after %s, which used to trigger it, is destroyed", unit.ID, unit.Ghost)
		}
	}
}

func (w *warnings) ofDrained(tx *db.Tx, plan *Plan) {
	const query = `
		SELECT id FROM instance CROSS JOIN state ON instance = key WHERE type = 'around' AND owes ORDER BY id`
	for id := range db.Rows[ledger.UnitID](tx.Query(query)) {
		isPaid := slices.ContainsFunc(plan.Arounds, func(a Around) bool { return a.ID == id })
		if !isPaid {
			w.add("%s is still drained, and this plan doesn't return it: its after is owed by %s", id.Machine(), id)
		}
	}
}
