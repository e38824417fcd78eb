package ledger

import (
	"cmp"

	"github.com/state/state/db"
)

// A Record is what was last applied or adopted.
type Record struct {
	Hashes
	Origin          Origin
	AppliedAt       string
	Failed, Drifted bool
}

// Exists tells a record from the lack of one.
func (r Record) Exists() bool { return r.Origin != "" }

func writeRecord(tx *db.Tx, key int64, r Record) {
	tx.Exec(`
		UPDATE state SET origin = ?, applied_at = ?, recorded_spec = ?, recorded_triggers = ?,
		       failed = ?, drifted = ?, version = version + 1
		WHERE instance = ?`,
		db.Null(r.Origin), db.Null(r.AppliedAt), db.Null(r.Spec), db.Null(r.Triggers),
		r.Failed, r.Drifted, key)
}

// failedRecord keeps what was recorded before. A first attempt is recorded as what it tried.
func (u *Unit) failedRecord(record Record, origin Origin) Record {
	if !record.Exists() {
		record = Record{Hashes: u.Wanted, Origin: origin}
	}
	record.Failed = true
	return record
}

// dropRecord leaves a unit undeployed, and a ghost gone.
func dropRecord(tx *db.Tx, key int64) {
	if conditionOf(tx, key) == Ghost {
		DeleteUnit(tx, key)
		return
	}
	writeRecord(tx, key, Record{})
	Disown(tx, key)
	settleDebts(tx, key)
	forgetFailure(tx, key)
	VoidVerdict(tx, key, newRecord)
}

// StoreFailure stores why a unit's apply failed. That stays until a step on it succeeds, or it is current again.
func StoreFailure(tx *db.Tx, key int64, why string) {
	tx.Exec(`
		UPDATE state SET failure = ?, failed_at = coalesce(failed_at, ?) WHERE instance = ? AND condition <> 'current'`,
		cmp.Or(why, "it failed"), tx.Now, key)
}

// EndFailures belongs at the end of each transaction that may have made a unit current by other means than a step.
func EndFailures(tx *db.Tx) {
	tx.Exec(`UPDATE state SET failure = NULL, failed_at = NULL WHERE failure IS NOT NULL AND condition = 'current'`)
}

func forgetFailure(tx *db.Tx, key int64) {
	tx.Exec(`UPDATE state SET failure = NULL, failed_at = NULL WHERE instance = ? AND failure IS NOT NULL`, key)
}
