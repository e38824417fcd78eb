package load

import (
	"database/sql"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// A row is what a load decides of one instance. Two are equal when nothing needs writing.
type row struct {
	ID                  ledger.UnitID
	Type, Machine, Tags string
	Family, Description string

	Parent, Host, Depth, TimeoutMS int64

	SettleMS  int64
	HasSettle bool // since 0 is a value too

	IsUnit, Checkable, Assertion, PreventDestroy, Leftover, KeepDiffs bool
	Manual, Latest                                                    bool

	Unsupported, IgnoreDrift, Destroy string

	Kept      string // set for the ghost of a task that was renamed
	Triggered string // the keys of the units that listed a ghost in their triggers

	Digest int64 // 0 for what isn't in the manifest
}

func (r *row) identity() identity { return identity{r.ID, r.IsUnit} }

func (r row) withoutDigest() row {
	r.Digest = 0
	return r
}

const (
	rowColumns = `(id, is_unit, parent, host, depth, timeout_ms, settle_ms, type, machine, tags,
		checkable, assertion, prevent_destroy, leftover, keep_diffs, manual, latest,
		family, unsupported, ignore_drift, kept, triggered, destroy, description, digest`
	rowPlaces = `(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`

	insertRow = `INSERT INTO instance ` + rowColumns + `, key)`
	updateRow = `UPDATE instance SET ` + rowColumns + `) = ` + rowPlaces + `) WHERE key = ?`
)

// values are those of rowColumns, and then the key.
func (r *row) values(key int64) []any {
	settle := sql.NullInt64{Int64: r.SettleMS, Valid: r.HasSettle}
	return []any{
		r.ID, r.IsUnit, db.Null(r.Parent), db.Null(r.Host), r.Depth, db.Null(r.TimeoutMS), settle,
		r.Type, db.Null(r.Machine), r.Tags,
		r.Checkable, r.Assertion, r.PreventDestroy, r.Leftover, r.KeepDiffs, r.Manual, r.Latest,
		db.Null(r.Family), db.Null(r.Unsupported), db.Null(r.IgnoreDrift),
		db.Null(r.Kept), db.Null(r.Triggered), db.Null(r.Destroy), db.Null(r.Description),
		db.Null(r.Digest), key,
	}
}

// An identity distinguishes an application from a composite with the same id.
type identity struct {
	id     ledger.UnitID
	isUnit bool
}

type edge struct {
	Needs, Opens, OpensBack int64
	Triggers                bool
}

// A stored is an instance as the store has it.
type stored struct {
	Key int64
	row
	Wanted       ledger.Hashes
	RecordedSpec string // empty without a record
	Ghost        bool
	OnlyObserved bool
	Owes         bool
	ChangedFacts []ledger.FactChange

	edges []edge // in order of needs
}

// hasRecord is true of an around only while its after is owed.
func (s *stored) hasRecord() bool {
	return s.RecordedSpec != "" && (s.Type != resource.AroundType || s.Owes)
}

// storedSQL selects the instances with the given keys, each with its record.
const storedSQL = `
	SELECT i.key, i.id, i.is_unit, i.parent, i.host, i.depth, i.timeout_ms, i.type, i.machine, i.tags,
	       i.settle_ms, i.settle_ms IS NOT NULL AS has_settle,
	       i.checkable, i.assertion, i.prevent_destroy, i.leftover, i.keep_diffs, i.manual, i.latest,
	       i.family, i.unsupported, i.ignore_drift, i.kept, i.triggered, i.destroy, i.description, i.digest,
	       s.wanted_spec AS "wanted.spec", s.wanted_triggers AS "wanted.triggers",
	       s.recorded_spec, s.ghost, s.changed_facts, s.origin IS 'observed' AS only_observed, s.owes > 0 AS owes
	FROM json_each(?) named
	CROSS JOIN instance i ON i.key = named.value
	LEFT JOIN state s ON s.instance = i.key`

func readStored(tx *db.Tx, keys []int64) map[identity]*stored {
	named := db.JSON(keys)
	byID := map[identity]*stored{}
	byKey := map[int64]*stored{}
	for s := range db.Rows[stored](tx.Query(storedSQL, named)) {
		byID[s.identity()] = &s
		byKey[s.Key] = &s
	}
	type dependency struct {
		Unit int64
		edge
	}
	const query = `
		SELECT unit, needs, opens, opens_back, triggers FROM dependency
		WHERE unit IN (SELECT value FROM json_each(?)) ORDER BY unit, needs`
	for d := range db.Rows[dependency](tx.Query(query, named)) {
		unit := byKey[d.Unit]
		unit.edges = append(unit.edges, d.edge)
	}
	return byID
}
