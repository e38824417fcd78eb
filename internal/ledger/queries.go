package ledger

import (
	"encoding/json"

	"github.com/state/state/db"
)

// HasQueries reports whether any unit's check is a question to the store.
func HasQueries(tx *db.Tx) bool {
	return tx.Query(`SELECT 1 FROM instance INDEXED BY query_units WHERE type = 'query'`).Exists()
}

// QueryUnits reads the live units whose check is such a question.
func QueryUnits(tx *db.Tx) []*Unit {
	const query = `
		SELECT key FROM instance INDEXED BY query_units CROSS JOIN state ON instance = key
		WHERE type = 'query' AND unsupported IS NULL AND NOT ghost`
	return UnitsByKey(tx, db.All[int64](tx.Query(query)))
}

// storeOffenders writes only what differs from the policy's last rows.
func storeOffenders(tx *db.Tx, unit int64, offenders map[string]string) {
	encoded, err := json.Marshal(offenders)
	tx.Fail(err)
	const rows = `json_each(?2) WHERE key IS NOT NULL`
	tx.Exec(`DELETE FROM offender WHERE instance = ?1 AND identity NOT IN (SELECT key FROM `+rows+`)`,
		unit, string(encoded))
	tx.Exec(`INSERT OR IGNORE INTO offender SELECT ?1, key, value FROM `+rows, unit, string(encoded))
}
