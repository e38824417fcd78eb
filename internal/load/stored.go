package load

import (
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

// A row is what a load decides of one instance. Two are equal when nothing needs writing.
type row struct {
	id                                             string
	isUnit                                         bool
	parent, host, depth, timeout                   int64
	typeName, machine, tags                        string
	checkable, assertion, preventDestroy, leftover bool
	family, unsupported, ignoreDrift               string
	kept, triggered, destroy, description          string
}

const rowColumns = `id, is_unit, parent, host, depth, timeout_ms, type, machine, tags, checkable, assertion, prevent_destroy, leftover,
	family, unsupported, ignore_drift, kept, triggered, destroy, description`

const rowPlaces = `?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`

// values are those of rowColumns, and then the key.
func (r *row) values(key int64) []any {
	return []any{
		r.id, r.isUnit, txn.Null(r.parent), txn.Null(r.host), r.depth, txn.Null(r.timeout), r.typeName, txn.Null(r.machine), r.tags,
		r.checkable, r.assertion, r.preventDestroy, r.leftover,
		txn.Null(r.family), txn.Null(r.unsupported), txn.Null(r.ignoreDrift), txn.Null(r.kept), txn.Null(r.triggered),
		txn.Null(r.destroy), txn.Null(r.description), key,
	}
}

// An identity tells an application from a composite of the same id.
type identity struct {
	id     string
	isUnit bool
}

type edge struct {
	needs, opens, opensBack int64
	triggers                bool
}

// A stored is an instance as the store has it.
type stored struct {
	key int64
	row
	wanted       ledger.Hashes
	recordedSpec string // empty without a record
	ghost        bool
	onlyObserved bool
	edges        []edge // in order of needs
}

func readStored(tx *txn.Tx) map[identity]*stored {
	byID, byKey := map[identity]*stored{}, map[int64]*stored{}
	var s stored
	for range tx.Query(`
		SELECT key, `+rowColumns+`, wanted_spec, wanted_triggers, recorded_spec, ghost, origin IS 'observed'
		FROM instance LEFT JOIN state ON instance = key`).Each(
		&s.key, &s.id, &s.isUnit, &s.parent, &s.host, &s.depth, &s.timeout, &s.typeName, &s.machine, &s.tags,
		&s.checkable, &s.assertion, &s.preventDestroy, &s.leftover,
		&s.family, &s.unsupported, &s.ignoreDrift, &s.kept, &s.triggered, &s.destroy, &s.description,
		&s.wanted.Spec, &s.wanted.Triggers, &s.recordedSpec, &s.ghost, &s.onlyObserved,
	) {
		instance := s
		byID[identity{s.id, s.isUnit}], byKey[s.key] = &instance, &instance
	}
	var unit int64
	var e edge
	for range tx.Query(`SELECT unit, needs, opens, opens_back, triggers FROM dependency ORDER BY unit, needs`).
		Each(&unit, &e.needs, &e.opens, &e.opensBack, &e.triggers) {
		byKey[unit].edges = append(byKey[unit].edges, e)
	}
	return byID
}
