// Package ledger stores what a verdict, a step or another tool's outcome does to a unit's record.
package ledger

import (
	"cmp"
	_ "embed"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// Hashes identify a spec and what came through its triggers.
type Hashes struct{ Spec, Triggers string }

// A Unit is a unit as it stood when it was read.
type Unit struct {
	Key          int64
	ID           UnitID
	Machine      string
	Host         *Host // nil for an application
	Spec         resource.Spec
	Wanted       Hashes
	Record       Record
	Condition    Condition
	Owes         int64
	NeedsRecheck bool // see RequireRecheck
	Timeout      time.Duration
	Settle       *time.Duration // nil unless the manifest gives it
	Ignored      resource.Ignored
	KeepDiffs    bool
	Manual       bool
	Boot         string // see NoteBoot

	DestroyCommand string // a task's, as the manifest last had it
	Renamed        bool   // it is the ghost of a task whose command came back under another name

	// SeenDone is set by an apply whose check passed just before its step.
	SeenDone bool
	// Lists is set by an apply whose check is to read the repositories anew.
	Lists resource.Lists

	version int64
	last    lastVerdict
}

// A lastVerdict is a unit's open span.
type lastVerdict struct {
	Verdict resource.Verdict
	Detail  string
	Void    Voided
	Churn   int
}

// LastFailed reports whether the unit's check, as it stands, failed when it was last run.
func (u *Unit) LastFailed() bool { return u.last.Verdict == resource.Fail && u.last.Void == "" }

// RecordedSpec reads the spec of the unit's record. It is the zero Spec if there is none.
func (u *Unit) RecordedSpec(tx *db.Tx) resource.Spec {
	switch u.Record.Spec {
	case "":
		return resource.Spec{}
	case u.Wanted.Spec:
		return u.Spec
	}
	return Spec(tx, u.Record.Spec)
}

//go:embed sql/units.sql
var unitsSQL string

type unitRow struct {
	Unit
	HostKey   int64
	TimeoutMS int64
	SettleMS  *int64
	Latest    bool
	Version   int64
	Last      lastVerdict
	Stored    storedSpec

	Unsupported string // a unit that waits for facts keeps its spec, which doesn't say so
}

// UnitsByKey reads the units among some instances, in order of id.
func UnitsByKey(tx *db.Tx, keys []int64) []*Unit {
	var units []*Unit
	hosts := hostCache{}
	specs := newSpecCache()
	for row := range db.Rows[unitRow](tx.Query(unitsSQL, db.JSON(keys))) {
		u := row.Unit
		u.Host = hosts.get(tx, row.HostKey)
		u.Spec = specs.get(tx, u.Wanted.Spec, row.Stored)
		u.Spec.Unsupported = cmp.Or(row.Unsupported, u.Spec.Unsupported)
		if row.Latest {
			u.Spec = u.Spec.WithLatest()
		}
		u.Timeout = time.Duration(row.TimeoutMS) * time.Millisecond
		if row.SettleMS != nil {
			u.Settle = new(time.Duration(*row.SettleMS) * time.Millisecond)
		}
		u.version = row.Version
		u.last = row.Last
		if u.Record.Exists() && u.Record.Spec == "" {
			u.Record.Spec = u.Wanted.Spec
		}
		units = append(units, &u)
	}
	if tx.Err() != nil { // one of them may have no spec
		return nil
	}
	slices.SortFunc(units, func(a, b *Unit) int { return cmp.Compare(a.ID, b.ID) })
	return units
}

// UnitsByID reads the units with those ids.
func UnitsByID(tx *db.Tx, ids []UnitID) []*Unit { return UnitsByKey(tx, KeysByID(tx, ids)) }

// KeysByID finds the keys of the units with those ids.
func KeysByID(tx *db.Tx, ids []UnitID) []int64 {
	const query = `SELECT key FROM instance WHERE id IN (SELECT value FROM json_each(?)) AND is_unit`
	return db.All[int64](tx.Query(query, db.JSON(ids)))
}

// Applications reads the live units that are applications.
func Applications(tx *db.Tx) []*Unit {
	const query = `SELECT key FROM instance CROSS JOIN state ON instance = key WHERE type = 'application' AND NOT ghost`
	keys := db.All[int64](tx.Query(query))
	if len(keys) == 0 {
		return nil
	}
	return UnitsByKey(tx, keys)
}

// Keys returns each unit's key.
func Keys(units []*Unit) []int64 {
	keys := make([]int64, len(units))
	for i, u := range units {
		keys[i] = u.Key
	}
	return keys
}

// LoadMark is text that changes with each load of an edited manifest, whichever process made it.
func LoadMark(tx *db.Tx) string {
	return db.One[string](tx.Query(`SELECT 'inputs ' || coalesce(group_concat(hash), '') FROM input`))
}

func conditionOf(tx *db.Tx, key int64) Condition {
	return db.One[Condition](tx.Query(`SELECT condition FROM state WHERE instance = ?`, key))
}

// DeleteUnit deletes a unit and keeps its history.
func DeleteUnit(tx *db.Tx, key int64) {
	EndVerdict(tx, key)
	tx.Exec(`DELETE FROM instance WHERE key = ?`, key)
}

// Sweep deletes the composites, junctions and machines that only ghosts were keeping, once those are gone.
func Sweep(tx *db.Tx) {
	for emptied := true; emptied; {
		emptied = tx.Exec(`
			DELETE FROM instance
			WHERE leftover AND NOT EXISTS (SELECT 1 FROM instance child WHERE child.parent = instance.key)`) > 0
	}
	tx.Exec(`DELETE FROM instance WHERE key < 0 AND NOT EXISTS (SELECT 1 FROM dependency WHERE needs = instance.key)`)
	tx.Exec(`DELETE FROM host WHERE retired AND NOT EXISTS (SELECT 1 FROM instance WHERE host = host.key)`)
}
