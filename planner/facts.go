package planner

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// nameChangedFacts gives each step the facts that have made, edited or removed its unit.
func nameChangedFacts(tx *db.Tx, plan *Plan) {
	if len(plan.Phases) == 0 || !tx.Query(`SELECT 1 FROM fact_use`).Exists() {
		return
	}
	type cause struct {
		ID           ledger.UnitID
		ChangedFacts []ledger.FactChange
	}
	const query = `
		SELECT id, changed_facts FROM state CROSS JOIN instance ON key = instance
		WHERE changed_facts IS NOT NULL AND (ghost OR recorded_spec IS NOT wanted_spec)`
	causes := map[ledger.UnitID][]ledger.FactChange{}
	for c := range db.Rows[cause](tx.Query(query)) {
		causes[c.ID] = c.ChangedFacts
	}
	for _, phase := range plan.Phases {
		for i, step := range phase.Steps {
			phase.Steps[i].ChangedFacts = causes[step.ID]
		}
	}
}
