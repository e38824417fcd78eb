package ledger

import (
	"slices"

	"github.com/state/state/db"
)

const oweRun = `
	UPDATE state SET owes = owes + 1, owed_at = iif(owes, owed_at, ?2), version = version + 1,
	       debt = lower(hex(randomblob(8))), boot = NULL
	WHERE rollout IS NULL AND `

// triggeredSQL gives the units that list any of some (?1) in their triggers. It follows each junction once.
const triggeredSQL = `
	SELECT coalesce(beyond.unit, d.unit)
	FROM (SELECT DISTINCT unit FROM json_each(?1) CROSS JOIN dependency ON needs = value AND triggers = 1) d
	LEFT JOIN dependency beyond ON d.unit < 0 AND beyond.needs = d.unit`

// A Debtor is a unit that owes a run once another has run.
type Debtor struct {
	Key, Host int64
	Owes      bool // already, and has not begun to pay that with a reboot
}

// Debtors reads the units that list any of some others in their triggers.
func Debtors(tx *db.Tx, triggers []int64) []Debtor {
	return db.All[Debtor](tx.Query(`
		SELECT i.key, i.host, s.owes > 0 AND s.boot IS NULL AS owes
		FROM instance i CROSS JOIN state s ON s.instance = i.key
		WHERE i.key IN (`+triggeredSQL+`)`, db.JSON(triggers)))
}

// Trigger makes the debtors of some steps owe a run, and returns them. It belongs in the transaction that began the
// steps, so that no crash loses a debt. A debt that is announced and still owed serves for further triggers too, or N
// triggers of N units would write N × N debts.
func Trigger(tx *db.Tx, steps []*Step, announced map[int64]bool) []Debtor {
	var triggers, keys []int64
	for _, s := range steps {
		if slices.Contains([]Action{Create, Update, Destroy, Wait}, s.action) {
			triggers = append(triggers, s.unit.Key)
		}
	}
	debtors := slices.DeleteFunc(Debtors(tx, triggers), func(d Debtor) bool { return d.Owes && announced[d.Key] })
	for _, d := range debtors {
		keys = append(keys, d.Key)
	}
	owe(tx, keys)
	return debtors
}

func owe(tx *db.Tx, keys []int64) {
	if len(keys) > 0 {
		tx.Exec(oweRun+`instance IN (SELECT value FROM json_each(?1))`, db.JSON(keys), tx.Now)
	}
}

// Owe makes some units owe a run, under a new name for the debt, and marks their journals as due.
func Owe(tx *db.Tx, keys []int64) {
	if len(keys) == 0 {
		return
	}
	owe(tx, keys)
	tx.Exec(`
		UPDATE host SET journal_due = 1
		WHERE key IN (SELECT i.host FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value) AND NOT journal_due`,
		db.JSON(keys))
}

// triggerAll makes every unit that lists any of these in its triggers owe a run.
func triggerAll(tx *db.Tx, keys []int64) {
	tx.Exec(oweRun+`instance IN (`+triggeredSQL+`)`, db.JSON(keys), tx.Now)
}

// triggerFormer does that for the deployed units that listed a ghost, which must see that it is gone.
func triggerFormer(tx *db.Tx, ghost int64) {
	tx.Exec(oweRun+`origin IS NOT NULL AND NOT ghost
		AND instance IN (SELECT value FROM json_each((SELECT triggered FROM instance WHERE key = ?1)))`, ghost, tx.Now)
}

func settleDebts(tx *db.Tx, key int64) { tx.Exec(`UPDATE state SET owes = 0 WHERE instance = ?`, key) }
