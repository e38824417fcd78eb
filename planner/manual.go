package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// Aside returns the keys of the manual units and the arounds that a plan leaves out, whatever their condition.
func Aside(tx *db.Tx, options Options) (map[int64]bool, error) {
	s, err := newSelection(tx, options)
	if err != nil {
		return nil, err
	}
	return s.aside, nil
}

// LeavesAside reports whether a unit is one of those.
func (p *Plan) LeavesAside(key int64) bool { return p.aside[key] }

func hasManual(tx *db.Tx) bool { return tx.Query(`SELECT 1 FROM instance WHERE manual`).Exists() }

func (s *selection) readAside(tx *db.Tx) map[int64]bool {
	const anySQL = `SELECT 1 FROM instance WHERE manual UNION ALL SELECT 1 FROM instance WHERE type = 'around'`
	if !tx.Query(anySQL).Exists() {
		return nil
	}
	aside := map[int64]bool{}
	for key := range db.Rows[int64](s.bind(tx, s.read("aside.sql"))) {
		aside[key] = true
	}
	return aside
}

// withoutUnnamedManual drops what a glob only happens to match: '*@web1' must not reboot web1. A glob names what is
// manual only where it spells that out before its first wildcard, as 'patch/*' and 'reboot@web*' do.
func (s *selection) withoutUnnamedManual(tx *db.Tx, keys []int64) []int64 {
	if !hasManual(tx) {
		return keys
	}
	const manualSQL = `SELECT key FROM instance WHERE key IN (SELECT value FROM json_each(?)) AND manual`
	namesManual := func(target string) bool {
		wildcard := strings.IndexAny(target, "*?[")
		if wildcard < 0 {
			return true
		}
		spelled, _ := ledger.Resolve(tx, []string{target[:max(0, strings.LastIndexAny(target[:wildcard], "/@"))]})
		return tx.Query(manualSQL, db.JSON(spelled)).Exists()
	}
	unnamed := map[int64]bool{}
	for key := range db.Rows[int64](tx.Query(manualSQL, db.JSON(keys))) {
		unnamed[key] = true
	}
	for _, target := range s.Targets {
		if namesManual(target) {
			named, _ := ledger.Resolve(tx, []string{target})
			for _, key := range named {
				delete(unnamed, key)
			}
		}
	}
	return slices.DeleteFunc(keys, func(key int64) bool { return unnamed[key] })
}

// pendingManual lists the manual units with work to do, for an update of the whole project.
func (s *selection) pendingManual(tx *db.Tx) []ledger.UnitID {
	pending := []ledger.UnitID{}
	if len(s.aside) == 0 || s.Operation != Update || len(s.Targets)+len(s.Tags) > 0 {
		return pending
	}
	const query = `
		SELECT i.id FROM json_each(?1) aside CROSS JOIN instance i ON i.key = aside.value
		CROSS JOIN state s ON s.instance = i.key
		WHERE s.condition <> 'current' AND i.type <> 'around'
		  AND (?2 = '[]' OR i.machine IN (SELECT value FROM json_each(?2)))
		ORDER BY i.id`
	keys := slices.Collect(maps.Keys(s.aside))
	return append(pending, db.All[ledger.UnitID](tx.Query(query, db.JSON(keys), db.JSON(s.Machines)))...)
}
