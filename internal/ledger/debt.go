package ledger

import (
	"fmt"

	"github.com/state/state/db"
)

const oweRun = `
	UPDATE state SET owes = owes + 1, owed_at = iif(owes, owed_at, ?2), version = version + 1,
	       debt = lower(hex(randomblob(8))), boot = NULL
	WHERE rollout IS NULL AND `

// A Target is what a trigger leads to: the key of a unit, or that of a junction, which stands for many.
type Target int64

const (
	// targetsSQL gives those of some units (?1).
	targetsSQL = `SELECT DISTINCT unit FROM json_each(?1) CROSS JOIN dependency ON needs = value AND triggers = 1`
	// debtorsSQL gives the units that the targets of a subquery stand for.
	debtorsSQL = `
		SELECT coalesce(beyond.unit, d.unit) FROM (%s) d
		LEFT JOIN dependency beyond ON d.unit < 0 AND beyond.needs = d.unit`
)

// Targets reads where the triggers of some units lead.
func Targets(tx *db.Tx, keys []int64) []Target {
	return db.All[Target](tx.Query(targetsSQL, db.JSON(keys)))
}

// Deployed returns those of some units that are live and have a record.
func Deployed(tx *db.Tx, units []Target) []Target {
	const query = `
		SELECT instance FROM json_each(?) CROSS JOIN state ON instance = value WHERE origin IS NOT NULL AND NOT ghost`
	return db.All[Target](tx.Query(query, db.JSON(units)))
}

// TargetsAt reads those that stand for one unit.
func TargetsAt(tx *db.Tx, key int64) []Target {
	const query = `SELECT ?1 UNION ALL SELECT needs FROM dependency WHERE unit = ?1 AND needs < 0`
	return db.All[Target](tx.Query(query, key))
}

// Debtors reads the units that some targets stand for.
func Debtors(tx *db.Tx, targets []Target) []int64 {
	if len(targets) == 0 {
		return nil
	}
	return db.All[int64](tx.Query(fmt.Sprintf(debtorsSQL, `SELECT value AS unit FROM json_each(?)`), db.JSON(targets)))
}

// Owing returns those of some units that owe a run.
func Owing(tx *db.Tx, keys []int64) []int64 {
	const query = `SELECT instance FROM json_each(?) CROSS JOIN state ON instance = value WHERE owes`
	return db.All[int64](tx.Query(query, db.JSON(keys)))
}

// DebtMark is text that changes when another process may have settled a debt or added a trigger during a run.
func DebtMark(tx *db.Tx, run int64) string {
	const lastRecord = `SELECT ' record ' || max(key) FROM run WHERE key > ? AND +kind = 'record'`
	return LoadMark(tx) + db.One[string](tx.Query(lastRecord, run))
}

// Triggers reports whether a step with the action makes its unit's debtors owe a run.
func (a Action) Triggers() bool { return a == Create || a == Update || a == Destroy || a == Wait }

// Owe makes some units owe a run, under a new name for the debt.
func Owe(tx *db.Tx, keys []int64) {
	if len(keys) > 0 {
		tx.Exec(oweRun+`instance IN (SELECT value FROM json_each(?1))`, db.JSON(keys), tx.Now)
	}
}

// OweUnsynced is Owe for debts that their journals are yet to hear of. Until then, no other store can pay them.
func OweUnsynced(tx *db.Tx, keys []int64) {
	if len(keys) == 0 {
		return
	}
	Owe(tx, keys)
	markHostsDue(tx, keys)
}

// triggerAll makes every unit that lists any of these in its triggers owe a run.
func triggerAll(tx *db.Tx, keys []int64) {
	tx.Exec(oweRun+`instance IN (`+fmt.Sprintf(debtorsSQL, targetsSQL)+`)`, db.JSON(keys), tx.Now)
}

func settleDebts(tx *db.Tx, key int64) { tx.Exec(`UPDATE state SET owes = 0 WHERE instance = ?`, key) }
