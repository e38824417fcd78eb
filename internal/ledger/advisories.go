package ledger

import "github.com/state/state/db"

// ExpectsAdvisories reports whether a manifest or a command has asked for them.
func ExpectsAdvisories(tx *db.Tx) bool { return tx.Query(`SELECT 1 FROM advisory_poll`).Exists() }

// ExpectAdvisories makes it a problem that they aren't read.
func ExpectAdvisories(tx *db.Tx) {
	tx.Exec(`INSERT OR IGNORE INTO advisory_poll (key) VALUES (1)`)
	ExpireCoverage(tx, OfAdvisories)
}

// ForgetAdvisories drops them, and all that was derived from them. Reading them again brings all of that back.
func ForgetAdvisories(tx *db.Tx) {
	for _, table := range []string{
		"build_match", "build_item", "build", "running_kernel", "machine_release",
		"advisory_range", "advisory", "advisory_release", "advisory_feed", "advisory_poll",
	} {
		tx.Exec(`DELETE FROM ` + table)
	}
	storeCoverage(tx, []CoverageKind{OfAdvisories})
}
