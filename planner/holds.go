package planner

import (
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A HeldUnit is one with the hold on it.
type HeldUnit struct {
	ID   ledger.UnitID `json:"id"`
	Hold ledger.Hold   `json:"hold"`
}

// InWords says why a step can't go without it.
func (u HeldUnit) InWords() string {
	return "waits on " + u.ID.String() + ", which is " + u.Hold.InWords()
}

// A HeldStep is what a hold keeps out of a plan.
type HeldStep struct {
	HeldUnit
	Action ledger.Action `json:"action"`
}

// weighHolds lists what is held, and marks the steps that can't go without that.
func (s *selection) weighHolds(tx *db.Tx, plan *Plan, hasher *digester) {
	plan.Held = []HeldStep{}
	if len(s.held) == 0 {
		return
	}
	held := ledger.ReadHeld(tx)
	apart := *s
	apart.onlyHeld = true
	var staying []ledger.UnitID
	for r := range db.Rows[stepRow](apart.query(tx, "steps.sql")) {
		if hold := held.Unit(r.ID); hold != nil { // unless it has just expired
			plan.Held = append(plan.Held, HeldStep{HeldUnit{r.ID, *hold}, r.Action})
		}
		if r.Phase == Destroy && r.Condition != ledger.Undeployed {
			staying = append(staying, r.ID)
		}
	}
	for _, phase := range plan.Phases {
		blockers := s.blockers(tx, phase.Phase, staying)
		for i, step := range phase.Steps {
			if hold := held.Unit(blockers[step.ID]); hold != nil {
				phase.Steps[i].BlockedBy = &HeldUnit{blockers[step.ID], *hold}
				hasher.add(tx, &stepRow{Setting: "blocked", Step: Step{ID: step.ID}})
			}
		}
	}
}

// blockers has, for each unit that can't go without a held one, the first of those. An update needs what it depends on
// to be current, and a destroy needs what depends on it to be gone.
func (s *selection) blockers(tx *db.Tx, phase string, staying []ledger.UnitID) map[ledger.UnitID]ledger.UnitID {
	const outdatedSQL = `
		SELECT i.key, i.id FROM json_each(?) held CROSS JOIN instance i ON i.key = held.value
		CROSS JOIN state s ON s.instance = i.key
		WHERE s.condition NOT IN ('current', 'ghost') ORDER BY i.id`
	const namedSQL = `SELECT key, id FROM instance WHERE id IN (SELECT value FROM json_each(?)) AND is_unit ORDER BY id`
	const neighboursSQL = `
		SELECT i.key, i.id FROM dependency d CROSS JOIN instance i ON i.key = d.%s WHERE d.%s = ?`
	switch {
	case phase == Destroy:
		return spread(tx, tx.Query(namedSQL, db.JSON(staying)), fmt.Sprintf(neighboursSQL, "needs", "unit"))
	case phase == Update && s.Dependencies != "none":
		return spread(tx, tx.Query(outdatedSQL, db.JSON(s.held)), fmt.Sprintf(neighboursSQL, "unit", "needs"))
	}
	return nil
}

// spread gives each instance the first origin that reaches it. It visits each once, which a recursive query that
// carries the origin along would not.
func spread(tx *db.Tx, origins db.Query, neighboursSQL string) map[ledger.UnitID]ledger.UnitID {
	type instance struct {
		Key int64
		ID  ledger.UnitID
	}
	originOf := map[ledger.UnitID]ledger.UnitID{}
	visited := map[int64]bool{}
	for _, origin := range db.All[instance](origins) {
		for pending := []instance{origin}; len(pending) > 0; pending = pending[1:] {
			if next := pending[0]; !visited[next.Key] {
				visited[next.Key] = true
				originOf[next.ID] = origin.ID
				pending = append(pending, db.All[instance](tx.Query(neighboursSQL, next.Key))...)
			}
		}
	}
	return originOf
}
