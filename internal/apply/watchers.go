package apply

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/state/state/db"
)

//go:embed sql/edges_above.sql
var edgesAboveSQL string

// watchers knows which deployed units with a check depend on each step of a phase, directly or not.
type watchers struct {
	dependents map[int64][]int64
	isChecked  map[int64]bool

	mutex   sync.Mutex
	flagged map[int64]bool // the units that takeAbove has passed through
}

func readWatchers(tx *db.Tx, steps []int64) *watchers {
	w := &watchers{dependents: map[int64][]int64{}, isChecked: map[int64]bool{}, flagged: map[int64]bool{}}
	type edge struct {
		Unit, Needs int64
		IsChecked   bool
	}
	for e := range db.Rows[edge](tx.Query(edgesAboveSQL, db.JSON(steps))) {
		w.dependents[e.Needs] = append(w.dependents[e.Needs], e.Unit)
		w.isChecked[e.Unit] = e.IsChecked
	}
	return w
}

// takeAbove returns those above a step, but for those that it has returned since the last reset.
func (w *watchers) takeAbove(step int64) []int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.above([]int64{step}, w.flagged)
}

// reset is for the start of a batch, since a unit that has passed may need another recheck.
func (w *watchers) reset() { w.flagged = map[int64]bool{} }

// above passes over the units that were visited, and adds to those.
func (w *watchers) above(steps []int64, visited map[int64]bool) (checked []int64) {
	for pending := slices.Clone(steps); len(pending) > 0; pending = pending[1:] {
		for _, key := range w.dependents[pending[0]] {
			if visited[key] {
				continue
			}
			visited[key] = true
			pending = append(pending, key)
			if w.isChecked[key] {
				checked = append(checked, key)
			}
		}
	}
	return checked
}
