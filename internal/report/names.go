package report

import "github.com/state/state/db"

// A NameKind is a kind of thing that the store has names of.
type NameKind int

// The kinds.
const (
	InstanceNames NameKind = iota // the ids of units and composites
	MachineNames
	TagNames
	ClusterNames
	ApplicationNames
)

const maxNames = 2000

// namesSQL selects at most ?2 names that start with ?1. No character sorts after char(1114111).
var namesSQL = map[NameKind]string{
	InstanceNames: `SELECT id FROM instance WHERE id >= ?1 AND id < ?1 || char(1114111) AND +key > 0 LIMIT ?2`,
	MachineNames:  `SELECT name FROM machines WHERE name >= ?1 AND name < ?1 || char(1114111) LIMIT ?2`,
	ClusterNames:  `SELECT name FROM cluster WHERE name >= ?1 AND name < ?1 || char(1114111) LIMIT ?2`,
	TagNames: `
		SELECT DISTINCT value FROM instance, json_each(tags)
		WHERE value >= ?1 AND value < ?1 || char(1114111) LIMIT ?2`,
	ApplicationNames: `
		SELECT DISTINCT name FROM application
		WHERE gone_at IS NULL AND name >= ?1 AND name < ?1 || char(1114111) LIMIT ?2`,
}

// ReadNames reads the names that start with a prefix, in no order, and no more than a shell could offer.
func ReadNames(tx *db.Tx, kind NameKind, prefix string) []string {
	return db.All[string](tx.Query(namesSQL[kind], prefix, maxNames))
}
