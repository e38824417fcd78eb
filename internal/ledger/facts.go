package ledger

import "github.com/state/state/db"

// FactMachine returns the key of a machine's facts. One that was retired starts again, so that the time in which
// nothing observed it stays a gap.
func FactMachine(tx *db.Tx, name string) int64 {
	type machine struct{ Key, RetiredAt int64 }
	m, known := db.First[machine](tx.Query(`SELECT key, retired_at FROM fact_machine WHERE name = ?`, name))
	if !known {
		return db.One[int64](tx.Query(`INSERT INTO fact_machine (name) VALUES (?) RETURNING key`, name))
	}
	if m.RetiredAt == 0 {
		return m.Key
	}
	tx.Exec(`
		INSERT INTO fact_span (item, machine, first_seen, last_seen, ended_at)
		SELECT item, f.machine, first_seen, coalesce(last_seen, unixepoch(seen_at)), ?2
		FROM fact f CROSS JOIN fact_item USING (item) CROSS JOIN fact_poll USING (machine, kind)
		WHERE f.machine = ?1 AND NOT fleeting`, m.Key, m.RetiredAt)
	tx.Exec(`DELETE FROM fact WHERE machine = ?`, m.Key)
	tx.Exec(`
		UPDATE fact_poll SET outcome = NULL, seen_at = NULL, whole_at = NULL, digest = NULL, expected = 0
		WHERE machine = ?`, m.Key)
	tx.Exec(`UPDATE fact_machine SET retired_at = NULL WHERE key = ?`, m.Key)
	return m.Key
}
