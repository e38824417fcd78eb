package ledger

import (
	_ "embed"

	"github.com/state/state/db"
)

// RequireRecheck stores that a run changes something which some units depend on. Until one passes again, its last pass
// says nothing, however that run ends.
func RequireRecheck(tx *db.Tx, run int64, units []int64) {
	if len(units) == 0 {
		return
	}
	tx.Exec(`
		UPDATE state SET recheck_since_run = coalesce(recheck_since_run, ?), version = version + 1
		WHERE instance IN (SELECT value FROM json_each(?))`, run, db.JSON(units))
}

func endRecheck(tx *db.Tx, u *Unit) {
	if u.NeedsRecheck {
		tx.Exec(`UPDATE state SET recheck_since_run = NULL WHERE instance = ?`, u.Key)
	}
}

// AwaitingRecheck reads the assertions that haven't passed since something that they depend on was changed.
func AwaitingRecheck(tx *db.Tx) []*Unit {
	const query = `
		SELECT key FROM state CROSS JOIN instance ON key = instance
		WHERE recheck_since_run IS NOT NULL AND assertion AND unsupported IS NULL AND NOT ghost`
	return UnitsByKey(tx, db.All[int64](tx.Query(query)))
}

//go:embed sql/suspects.sql
var suspectsSQL string

// Suspects returns the ids of the units whose change made an assertion need a recheck.
func Suspects(tx *db.Tx, assertion int64) []UnitID {
	return db.All[UnitID](tx.Query(suspectsSQL, assertion))
}
