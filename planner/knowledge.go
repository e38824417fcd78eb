package planner

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// Knowledge says how old the checks are of the units that a plan could select, and how many can't be seen.
type Knowledge struct {
	OldestCheck *string `json:"oldest_check"` // nil if none has been checked
	Unchecked   int     `json:"unchecked"`    // units with a check that has yet to run on them as they are

	// Unseen counts those that are unknown, quiet or on an unreachable machine. One that has only yet to be checked
	// is among them only if the plan takes it for right: it is current, and no step.
	Unseen int `json:"unseen"`
}

// knowledge also returns the units that it counts as unseen.
func (s *selection) knowledge(tx *db.Tx, plan *Plan) (Knowledge, []ledger.UnitID) {
	if len(s.Targets)+len(s.Machines)+len(s.Tags) == 0 {
		leftOut := slices.AppendSeq(slices.Clone(s.held), maps.Keys(s.aside))
		return plan.knowledgeOf(tx, ` WHERE +key NOT IN (SELECT value FROM json_each(?))`, db.JSON(leftOut))
	}
	return plan.knowledgeOf(tx, amongKeys, db.JSON(ledger.KeysByID(tx, s.reach(tx))))
}

// StillUnseen reports whether a unit that couldn't be seen when the plan was built still can't.
func (p *Plan) StillUnseen(tx *db.Tx) bool {
	if len(p.unseen) == 0 {
		return false
	}
	known, _ := p.knowledgeOf(tx, amongKeys, db.JSON(ledger.KeysByID(tx, p.unseen)))
	return known.Unseen > 0
}

const amongKeys = ` WHERE key IN (SELECT value FROM json_each(?))`

func (p *Plan) knowledgeOf(tx *db.Tx, where string, args ...any) (Knowledge, []ledger.UnitID) {
	type figures struct {
		OldestCheck *string
		Unchecked   int
		Gaps        string
	}
	found := db.One[figures](tx.Query(`
		SELECT min(last_seen) FILTER (WHERE sight <> 'unchecked') AS oldest_check,
		       count(*) FILTER (WHERE sight = 'unchecked') AS unchecked,
		       json_group_object(id, gap)
		         FILTER (WHERE CASE gap WHEN 'unseen' THEN 1 WHEN 'unchecked' THEN is_current END) AS gaps
		FROM `+ledger.UnitGapsTable(tx)+where, args...))
	gaps := map[ledger.UnitID]string{}
	_ = json.Unmarshal([]byte(found.Gaps), &gaps) // SQLite made it, so it is valid
	p.weighSteps(tx, gaps)
	unseen := slices.Sorted(maps.Keys(gaps))
	return Knowledge{OldestCheck: found.OldestCheck, Unchecked: found.Unchecked, Unseen: len(unseen)}, unseen
}

// weighSteps drops the gaps of steps that have only yet to be checked. It adds the steps that need an unreachable
// machine, since ghosts and units without a check have no verdict to show that.
func (p *Plan) weighSteps(tx *db.Tx, gaps map[ledger.UnitID]string) {
	isDown := map[string]bool{}
	for machine := range db.Rows[string](tx.Query(`SELECT name FROM machines WHERE NOT reachable`)) {
		isDown[machine] = true
	}
	for _, phase := range p.Phases {
		for i := range phase.Steps {
			step := &phase.Steps[i]
			needsMachine := step.Machine != nil && step.Action != ledger.Forget && step.Type != "query"
			if needsMachine && isDown[*step.Machine] {
				gaps[step.ID] = "unseen"
			} else if gaps[step.ID] == "unchecked" {
				delete(gaps, step.ID)
			}
		}
	}
}
