package planner

import (
	"slices"

	"github.com/state/state/internal/ledger"
)

// An effect is one thing that a plan may do to a unit.
type effect struct {
	id     ledger.UnitID
	action ledger.Action
	part   string // that its edit drops, or that it upgrades
}

// Beyond returns the units to which a plan may do what an earlier one, of the same manifest, didn't show.
func (p *Plan) Beyond(earlier *Plan) (ids []ledger.UnitID) {
	shown := map[effect]bool{}
	for _, e := range earlier.effects() {
		shown[e] = true
		if e.action == ledger.Destroy {
			shown[effect{id: e.id, action: ledger.Forget}] = true
		}
	}
	for _, d := range earlier.Dependents {
		if d.MayRepair {
			shown[effect{id: d.ID, action: ledger.Update}] = true
		}
	}
	for _, e := range p.effects() {
		if !shown[e] {
			ids = append(ids, e.id)
		}
	}
	return slices.Compact(ids)
}

// effects leaves out the checks, and takes a create for an update.
func (p *Plan) effects() (all []effect) {
	for _, phase := range p.Phases {
		for _, step := range phase.Steps {
			action := step.Action
			if action == ledger.Create {
				action = ledger.Update
			}
			if action != ledger.Check {
				all = append(all, effect{id: step.ID, action: action})
			}
			for _, part := range slices.Concat(step.Removes, step.Upgrades) {
				all = append(all, effect{id: step.ID, part: part})
			}
		}
	}
	return all
}
