package report

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// MaxWaits is how many of the steps that one waits for are found. One more is found to show that there are others.
const MaxWaits = 6

// A Waits finds the steps of a phase that others wait for, also through units that aren't in it.
type Waits struct {
	IsStep   map[ledger.UnitID]bool // by id
	Destroys bool                   // so a step waits for what depends on it

	known map[ledger.UnitID][]ledger.UnitID
}

// Of returns the nearest steps that must end before a unit's begins.
func (w *Waits) Of(tx *db.Tx, id ledger.UnitID) []ledger.UnitID {
	if w.known == nil {
		w.known = map[ledger.UnitID][]ledger.UnitID{}
	}
	if steps, isKnown := w.known[id]; isKnown {
		return steps
	}
	w.known[id] = nil
	query := `SELECT needs FROM edges WHERE id = ?`
	if w.Destroys {
		query = `SELECT id FROM edges WHERE needs = ?`
	}
	var steps []ledger.UnitID
	for _, other := range db.All[ledger.UnitID](tx.Query(query, id)) {
		if w.IsStep[other] {
			steps = append(steps, other)
		} else {
			steps = append(steps, w.Of(tx, other)...)
		}
	}
	slices.Sort(steps)
	steps = slices.Compact(steps)
	w.known[id] = slices.Clone(steps[:min(len(steps), MaxWaits+1)])
	return w.known[id]
}
