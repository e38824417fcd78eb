package planner

import (
	"database/sql"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A Dependent is a unit that is no step, and depends on one. No verdict is trusted after that step has run.
type Dependent struct {
	ID        ledger.UnitID `json:"id"`
	Type      string        `json:"type"`
	Checkable bool          `json:"checkable"`  // otherwise it runs only if a repair triggers it
	MayRepair bool          `json:"may_repair"` // it is within the plan's targets, --machine and --tag
}

type dependentRow struct {
	Dependent
	Assertion, IsCurrent bool
	Key, Host            int64
	Hash                 string
}

func (s *selection) dependents(tx *db.Tx, plan *Plan, hasher *digester) []Dependent {
	dependents := []Dependent{}
	changes := plan.ids(func(_ string, step *Step) bool {
		return step.Action != ledger.Check && step.Action != ledger.Forget && step.Condition != ledger.Ghost &&
			step.BlockedBy == nil
	})
	if len(changes) == 0 || s.Operation == Preview || !leavesAnyDeployed(tx, plan) {
		return dependents
	}
	steps := plan.ids(func(string, *Step) bool { return true })
	rows := db.All[dependentRow](tx.Query(s.read("dependents.sql"),
		sql.Named("changes", db.JSON(changes)), sql.Named("steps", db.JSON(steps)),
		sql.Named("held", db.JSON(s.held))))
	if len(rows) == 0 {
		return dependents
	}
	isWithin := s.bounds(tx)
	for _, r := range rows {
		r.MayRepair = r.IsCurrent && !r.Assertion && !s.aside[r.Key] && isWithin(r.ID)
		if r.Checkable || r.MayRepair {
			dependents = append(dependents, r.Dependent)
			hasher.add(tx,
				&stepRow{Phase: fmt.Sprint(r.MayRepair), Host: r.Host, Step: Step{ID: r.ID, NewHash: &r.Hash}})
		}
	}
	return dependents
}

// leavesAnyDeployed spares a plan of everything the walk over its graph.
func leavesAnyDeployed(tx *db.Tx, plan *Plan) bool {
	deployed := plan.ids(func(_ string, step *Step) bool { return step.OldHash != nil })
	const query = `SELECT 1 FROM state WHERE origin IS NOT NULL LIMIT 1 OFFSET ?`
	return plan.Operation == Recreate || tx.Query(query, len(deployed)).Exists()
}

// bounds tells the units that this same plan would select if they were outdated.
func (s selection) bounds(tx *db.Tx) func(ledger.UnitID) bool {
	switch {
	case s.Operation != Update:
		return func(ledger.UnitID) bool { return false }
	case len(s.Targets)+len(s.Machines)+len(s.Tags) == 0:
		return func(ledger.UnitID) bool { return true }
	}
	if s.Dependencies != "none" {
		s.Dependencies = "all"
	}
	if s.Children != "partial" {
		s.Children = "all"
	}
	within := map[ledger.UnitID]bool{}
	for id := range db.Rows[ledger.UnitID](s.query(tx, "selected_ids.sql")) {
		within[id] = true
	}
	return func(id ledger.UnitID) bool { return within[id] }
}
