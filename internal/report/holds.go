package report

import (
	"cmp"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A Hold is one that is in force, with the problems that it keeps apart.
type Hold struct {
	ledger.Hold
	Problems Problems `json:"problems"`
}

func readHolds(tx *db.Tx, problems []Problem, limit int) []Hold {
	held := ledger.ReadHeld(tx)
	byHold := map[int64][]Problem{}
	for _, p := range problems {
		if hold := p.holdAmong(held); hold != nil {
			byHold[hold.Key] = append(byHold[hold.Key], p)
		}
	}
	holds := []Hold{}
	for _, hold := range ledger.ReadHolds(tx) {
		holds = append(holds, Hold{hold, foldProblems(byHold[hold.Key], limit)})
	}
	return holds
}

func (p Problem) holdAmong(held ledger.Held) *ledger.Hold {
	if !p.IsHeld() {
		return nil
	}
	return held.Of(p.Subject, orEmpty(p.Machine), orEmpty(p.Cluster))
}

// WithoutHeld leaves out the changes of what is held.
func WithoutHeld(tx *db.Tx, changes []Change) []Change {
	held := ledger.ReadHeld(tx)
	return slices.DeleteFunc(changes, func(c Change) bool {
		return held.Of(c.Subject, orEmpty(c.Machine), orEmpty(c.Cluster)) != nil
	})
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }
