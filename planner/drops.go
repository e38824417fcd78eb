package planner

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// weighDrops gives each update what its edit drops.
func (s *selection) weighDrops(tx *db.Tx, plan *Plan, hasher *digester) {
	// An older store recorded no memberships among a user's claims.
	const mayDrop = `
		SELECT i.key
		FROM json_each(?) named
		CROSS JOIN instance i ON i.id = named.value AND i.is_unit
		CROSS JOIN state s ON s.instance = i.key
		CROSS JOIN spec recorded ON recorded.hash = s.recorded_spec
		CROSS JOIN spec wanted ON wanted.hash = s.wanted_spec
		WHERE recorded.removable
		  AND (recorded.claims <> wanted.claims OR wanted.type = 'user' OR instr(recorded.hash, '/'))
		   OR EXISTS (SELECT 1 FROM claim WHERE instance = i.key AND spec NOT IN (recorded.hash, wanted.hash))`
	updated := plan.doing(ledger.Update)
	if len(updated) == 0 {
		return
	}
	units := ledger.UnitsByKey(tx, db.All[int64](tx.Query(mayDrop, db.JSON(updated))))
	drops := ledger.Drops(tx, units)
	removes := map[ledger.UnitID][]string{}
	for _, u := range units {
		drop := drops[u.Key]
		if keys := drop.InWords(); len(keys) > 0 {
			removes[u.ID] = keys
			hasher.add(tx, &stepRow{Setting: db.JSON(keys), Step: Step{ID: u.ID}})
		}
		if unsure := drop.UnsureDetail(); unsure != "" {
			s.leftBehind.add("%s: %s", u.ID, unsure)
		}
	}
	for _, phase := range plan.Phases {
		for i, step := range phase.Steps {
			if step.Action == ledger.Update {
				phase.Steps[i].Removes = removes[step.ID]
			}
		}
	}
}

// noteCutOff replaces the detail of each step whose last run never ended, where a check's would pass for the cause.
func (p *Plan) noteCutOff(tx *db.Tx) {
	failed := p.ids(func(_ string, step *Step) bool { return step.Condition == ledger.Failed })
	if len(failed) == 0 {
		return
	}
	isCutOff := map[ledger.UnitID]bool{}
	for _, id := range ledger.Unended(tx, failed) {
		isCutOff[id] = true
	}
	for _, phase := range p.Phases {
		for i, step := range phase.Steps {
			if isCutOff[step.ID] && (step.Verdict == nil || *step.Verdict != string(resource.Unknown)) {
				phase.Steps[i].Detail = new(ledger.CutOff)
			}
		}
	}
}
