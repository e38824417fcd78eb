package ledger

import (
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
