package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// An Around runs if a step beneath its composite comes to change its machine.
type Around struct {
	ID ledger.UnitID `json:"id"`
	resource.Around
}

// arounds finds those above the steps and the repairs, and those that are steps. The digest covers their commands.
func arounds(tx *db.Tx, plan *Plan, hasher *digester) []Around {
	found := []Around{}
	if !tx.Query(`SELECT 1 FROM instance WHERE type = 'around'`).Exists() {
		return found
	}
	changes := plan.ids(func(_ string, step *Step) bool {
		return step.Action != ledger.Check && step.Action != ledger.Forget && step.Machine != nil
	})
	for _, d := range plan.Dependents {
		if d.MayRepair {
			changes = append(changes, d.ID)
		}
	}
	candidates := map[ledger.UnitID]bool{}
	for _, id := range changes {
		for above := id.Parent(); above != ""; above = above.Parent() {
			candidates[ledger.IDOf(above.String()+"/"+resource.AroundType, id.Machine())] = true
		}
	}
	for _, u := range ledger.UnitsByID(tx, slices.Collect(maps.Keys(candidates))) {
		around := u.Spec.Around()
		if around == nil || u.Condition == ledger.Ghost {
			continue
		}
		found = append(found, Around{ID: u.ID, Around: *around})
		for _, host := range u.RunsOn(tx) {
			hasher.add(tx, &stepRow{Host: host.Key, Step: Step{ID: u.ID, NewHash: &u.Wanted.Spec}})
		}
	}
	return found
}

// listUpgrades gives each upgrade the packages that its last check found. The digest covers them.
func listUpgrades(tx *db.Tx, plan *Plan, hasher *digester) {
	const query = `
		SELECT words FROM instance CROSS JOIN offender ON instance = key WHERE id = ? AND is_unit ORDER BY words`
	for _, phase := range plan.Phases {
		for i := range phase.Steps {
			step := &phase.Steps[i]
			isUpgrade := step.Type == "upgrade" && (step.Action == ledger.Create || step.Action == ledger.Update)
			if isUpgrade && step.Verdict != nil && *step.Verdict == string(resource.Fail) {
				step.Upgrades = db.All[string](tx.Query(query, step.ID))
				hasher.add(tx, &stepRow{Setting: strings.Join(step.Upgrades, "\n"), Step: Step{ID: step.ID}})
			}
		}
	}
}
