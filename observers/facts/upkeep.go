package facts

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
)

// Prune drops closed spans, and all of a machine that was retired by then.
func (Observer) Prune(tx *db.Tx, options observers.PruneOptions) (pruned observers.Pruned) {
	const retired = `(SELECT key FROM fact_machine WHERE retired_at < ?1)`
	before := ledger.Seconds(options.Before)
	pruned.Spans = tx.DeleteSome(options.MaxSpans, "fact_span", "ended_at < ?1 OR machine IN "+retired, before)
	if options.MaxSpans > 0 && pruned.Spans == options.MaxSpans {
		return pruned
	}
	pruned.Spans += tx.Exec(`DELETE FROM fact WHERE machine IN `+retired, before)
	tx.Exec(`DELETE FROM fact_poll WHERE machine IN `+retired, before)
	tx.Exec(`DELETE FROM fact_machine WHERE retired_at < ?`, before)
	tx.Exec(`
			DELETE FROM fact_item
			WHERE NOT EXISTS (SELECT 1 FROM fact WHERE item = fact_item.item)
			  AND item NOT IN (SELECT item FROM fact_span)`)
	return pruned
}

// Retire stops expecting a machine's facts, but for those that the manifest asks for. One that no manifest has also
// leaves the views, and keeps its history. It reports whether the store has facts of such a machine.
func Retire(ctx context.Context, store *db.Store, machine string) (known bool, err error) {
	err = store.Write(ctx, func(tx *db.Tx) error {
		var key int64
		key, known = db.First[int64](tx.Query(`SELECT key FROM fact_machine WHERE name = ?`, machine))
		tx.Exec(`UPDATE fact_poll SET expected = 0 WHERE machine = ? AND NOT declared`, key)
		if tx.Exec(`DELETE FROM host WHERE name = ? AND undeclared`, machine) > 0 {
			known = true
			tx.Exec(`UPDATE fact_machine SET retired_at = unixepoch(?) WHERE key = ?`, tx.Now, key)
		}
		if known {
			ledger.ExpireCoverage(tx)
			ledger.LogAction(tx, ledger.Change{Kind: "record", Subject: machine, Machine: machine, New: "retired"})
		}
		return nil
	})
	return known, err
}
