package report

import "github.com/state/state/internal/txn"

// A Change is a row of the changes view.
type Change struct {
	NotBefore *string `json:"not_before"`
	SeenAt    string  `json:"seen_at"`
	Kind      string  `json:"kind"`
	Subject   string  `json:"subject"`
	Old       *string `json:"old"`
	New       *string `json:"new"`
	Actor     *string `json:"actor"`
	Run       *int64  `json:"run"`
	Detail    *string `json:"detail"`
	NotAfter  string  `json:"not_after"`

	Key int64 `json:"-"`
}

// LastChange is the key of the latest change, from which ChangesOf looks on.
func LastChange(tx *txn.Tx) (key int64) {
	tx.Query(`SELECT max(key) FROM change`).First(&key)
	return key
}

// ChangesOf returns what some runs found different.
func ChangesOf(tx *txn.Tx, runs []int64, afterKey int64) []Change {
	return Changes(tx, `key > ? AND run IN (SELECT value FROM json_each(?)) ORDER BY key`, afterKey, txn.JSON(runs))
}

// Changes returns the changes that meet an SQL condition, which may go on to order and limit them.
func Changes(tx *txn.Tx, where string, args ...any) []Change {
	var c Change
	changes := []Change{}
	for range tx.Query(`SELECT key, not_before, not_after, seen_at, kind, subject, old, new, actor, run, detail FROM change WHERE `+where, args...).
		Each(&c.Key, &c.NotBefore, &c.NotAfter, &c.SeenAt, &c.Kind, &c.Subject, &c.Old, &c.New, &c.Actor, &c.Run, &c.Detail) {
		changes = append(changes, c)
	}
	return changes
}
