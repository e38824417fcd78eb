package load

import (
	"encoding/json"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
)

// storeFacts stores which facts the manifest asks for, so that those which are never gathered are a problem.
func storeFacts(tx *db.Tx, m *manifest.Manifest) {
	for _, move := range m.Moves {
		from, isOfMachine := strings.CutPrefix(move.From, "@")
		if isOfMachine {
			tx.Exec(`
				UPDATE OR IGNORE fact_machine SET name = ?2
				WHERE name = ?1 AND name NOT IN (SELECT name FROM host WHERE NOT retired)`,
				from, strings.TrimPrefix(move.To, "@"))
		}
	}
	tx.Exec(`
		UPDATE fact_machine SET retired_at = unixepoch(?)
		WHERE retired_at IS NULL AND name NOT IN (SELECT name FROM host WHERE NOT retired)`, tx.Now)

	var config []byte
	asked := &manifest.Facts{}
	if m.Facts != nil {
		asked = m.Facts
		config, _ = json.Marshal(asked)
	}
	if tx.Exec(`UPDATE project SET facts = ?1 WHERE facts IS NOT ?1`, db.Null(string(config))) > 0 {
		declareLooks(tx, asked)
	}
}

func storeAdvisories(tx *db.Tx, asked *manifest.Advisories) {
	var config []byte
	if asked != nil {
		config, _ = json.Marshal(asked)
		ledger.ExpectAdvisories(tx)
	}
	isEdited := tx.Exec(`UPDATE project SET advisories = ?1 WHERE advisories IS NOT ?1`, db.Null(string(config))) > 0
	if isEdited && asked == nil {
		ledger.ForgetAdvisories(tx)
	}
}

func declareLooks(tx *db.Tx, asked *manifest.Facts) {
	tx.Exec(`UPDATE fact_poll SET declared = 0, expected = 0 WHERE declared`)
	for _, machine := range asked.Machines {
		tx.Exec(`
			INSERT INTO fact_poll (machine, kind, declared) SELECT ?, value, 1 FROM json_each(?) WHERE TRUE
			ON CONFLICT DO UPDATE SET declared = 1, expected = 1`,
			ledger.FactMachine(tx, machine), db.JSON(asked.Kinds))
	}
}

// voidFacts is for a machine at a new address, of which the last look says nothing.
func voidFacts(tx *db.Tx, machine string) {
	tx.Exec(`
		UPDATE fact_poll SET outcome = NULL, digest = NULL, asked = iif(kind = 'facts', NULL, asked)
		WHERE machine = (SELECT key FROM fact_machine WHERE name = ?)`, machine)
}

// Undeclared stores a machine that a flag has named, and no manifest. A load leaves it alone.
func Undeclared(tx *db.Tx, m *manifest.Machine) (key int64) {
	key = storeHost(tx, m)
	tx.Exec(`UPDATE host SET undeclared = 1 WHERE key = ?`, key)
	return key
}
