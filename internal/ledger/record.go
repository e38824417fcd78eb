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

const oweRun = `
	UPDATE state SET owes = owes + 1, owed_at = iif(owes, owed_at, ?2), version = version + 1,
	       debt = lower(hex(randomblob(8))), boot = NULL
	WHERE rollout IS NULL AND `

// triggeredSQL gives the units that list one (?1) in their triggers, themselves or through a junction.
const triggeredSQL = `
	SELECT DISTINCT coalesce(beyond.unit, d.unit) FROM dependency d
	LEFT JOIN dependency beyond ON d.unit < 0 AND beyond.needs = d.unit
	WHERE d.needs = ?1 AND d.triggers = 1 AND coalesce(beyond.unit, d.unit) > 0`

// Triggered reads the units that owe a run once this one has run.
func Triggered(tx *db.Tx, key int64) []int64 { return db.All[int64](tx.Query(triggeredSQL, key)) }

// Owe makes some units owe a run, under a new name for the debt.
func Owe(tx *db.Tx, units []*Unit) {
	tx.Exec(oweRun+`instance IN (SELECT value FROM json_each(?1))`, db.JSON(Keys(units)), tx.Now)
	for _, u := range units {
		u.Host.markDue(tx)
	}
}

// trigger makes every unit that lists this one in its triggers owe a run.
func trigger(tx *db.Tx, key int64) {
	tx.Exec(oweRun+`instance IN (`+triggeredSQL+`)`, key, tx.Now)
}

// triggerAll does that for many units at once, and follows each junction once.
func triggerAll(tx *db.Tx, keys []int64) {
	tx.Exec(oweRun+`instance IN (
		SELECT coalesce(beyond.unit, d.unit)
		FROM (SELECT DISTINCT unit FROM json_each(?1) CROSS JOIN dependency ON needs = value AND triggers = 1) d
		LEFT JOIN dependency beyond ON d.unit < 0 AND beyond.needs = d.unit)`, db.JSON(keys), tx.Now)
}

// triggerFormer does that for the deployed units that listed a ghost, which must see that it is gone.
func triggerFormer(tx *db.Tx, ghost int64) {
	tx.Exec(oweRun+`origin IS NOT NULL AND NOT ghost
		AND instance IN (SELECT value FROM json_each((SELECT triggered FROM instance WHERE key = ?1)))`, ghost, tx.Now)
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

func settleDebts(tx *db.Tx, key int64) { tx.Exec(`UPDATE state SET owes = 0 WHERE instance = ?`, key) }
