package planner

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/refusal"
)

// refusal names the units for whose sake the whole plan is refused.
func (s *selection) refusal(tx *db.Tx, plan *Plan) error {
	lines := s.protected(tx, plan)
	if s.Operation == Recreate {
		lines = append(lines, s.irreplaceable(tx, plan)...)
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	cure := "Leave it out of the plan, or change that in the manifest first"
	if s.Operation == Update {
		cure = "Bring it back without prevent_destroy first, keep it with --ghosts ignore, " +
			"or drop its record with `state record destroyed`"
	}
	return refusal.Invalid.Errorf("the plan is refused, because it would destroy\n  %s\n%s",
		strings.Join(lines, "\n  "), cure)
}

func (s *selection) protected(tx *db.Tx, plan *Plan) (lines []string) {
	// Clean-up may forget a protected ghost, which touches no host; asking to destroy one is refused either way.
	ending := plan.ids(func(phase string, step *Step) bool {
		if len(step.Removes) > 0 {
			return true
		}
		return phase == Destroy && step.Condition != ledger.Undeployed &&
			(step.Action == ledger.Destroy || s.Operation != Update)
	})
	if len(ending) == 0 {
		return nil
	}
	const query = `SELECT id FROM instance WHERE id IN (SELECT value FROM json_each(?)) AND is_unit AND prevent_destroy`
	for id := range db.Rows[string](tx.Query(query, db.JSON(ending))) {
		lines = append(lines, id+": it has prevent_destroy")
	}
	return lines
}

// irreplaceable also names one that would only be forgotten: it would still have to be built, and can't be.
func (s *selection) irreplaceable(tx *db.Tx, plan *Plan) (lines []string) {
	for _, u := range ledger.UnitsByID(tx, slices.Concat(plan.doing(ledger.Destroy), s.claimed)) {
		if obstacle := obstacleToBuilding(u.Spec); obstacle != "" && u.Condition != ledger.Ghost {
			lines = append(lines, u.ID.String()+": it could not be built again: "+obstacle)
		}
	}
	return lines
}

func obstacleToBuilding(spec resource.Spec) string {
	switch {
	case spec.Unsupported != "":
		return resource.Unsupported(spec.Unsupported).Detail
	case spec.Assertion():
		return "it has no command"
	case spec.Lacks() != "":
		return "the manifest doesn't have its " + spec.Lacks()
	}
	return ""
}
