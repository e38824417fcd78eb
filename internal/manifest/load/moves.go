package load

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
)

// toNowhere picks the moves that end at a name which the manifest lacks: typos, or entries that have outlived
// their resource.
func toNowhere(m ledger.Moves, declared *manifest.Manifest) ledger.Moves {
	names := map[ledger.UnitID]bool{}
	for _, in := range declared.Instances {
		id := ledger.UnitID(in.ID)
		names[id] = true
		names[ledger.UnitID(id.Path())] = true
		names[ledger.UnitID(in.Family)] = true
	}
	for _, machine := range declared.Machines {
		names[ledger.IDOf("", machine.Name)] = true
	}
	astray := maps.Clone(m)
	maps.DeleteFunc(astray, func(from, _ ledger.UnitID) bool { return names[m.Follow(from)] })
	return astray
}

// A mover renames stored units, with their history, before they are compared with the manifest.
type mover struct {
	moves, astray ledger.Moves
	declared      map[ledger.UnitID]bool // the ids of the manifest's units
	instances     map[identity]*stored
	renamed       ledger.Moves
	warnings      []string
}

func movesOf(m *manifest.Manifest) ledger.Moves {
	all := ledger.Moves{}
	for _, move := range m.Moves {
		all[ledger.UnitID(move.From)] = ledger.UnitID(move.To)
	}
	return all
}

// movesAny reports whether a move leads away from one of some stored instances.
func movesAny(m *manifest.Manifest, instances map[identity]*stored) bool {
	all := movesOf(m)
	for _, s := range instances {
		if s.IsUnit && (all.Step(s.ID) != s.ID || all[ledger.UnitID(s.Family)] != "") {
			return true
		}
	}
	return false
}

func moveUnits(tx *db.Tx, m *manifest.Manifest, instances map[identity]*stored, result *Result) {
	if !movesAny(m, instances) {
		return
	}
	mv := newMover(m, instances)
	byID := func(a, b *stored) int { return cmp.Compare(a.ID, b.ID) }
	for _, s := range slices.SortedFunc(maps.Values(instances), byID) {
		mv.moveUnit(tx, s)
	}
	if len(mv.renamed) > 0 {
		moveHistory(tx, mv.renamed)
	}
	result.Moved = len(mv.renamed)
	result.Warnings = append(result.Warnings, mv.warnings...)
}

func newMover(m *manifest.Manifest, instances map[identity]*stored) *mover {
	mv := &mover{moves: movesOf(m), declared: map[ledger.UnitID]bool{}, instances: instances, renamed: ledger.Moves{}}
	for _, in := range m.Instances {
		mv.declared[ledger.UnitID(in.ID)] = in.Spec != nil
	}
	mv.astray = toNowhere(mv.moves, m)
	for _, s := range instances {
		mv.addItemMove(s)
	}
	return mv
}

// addItemMove makes the move of a for_each's name move each of its items.
func (mv *mover) addItemMove(s *stored) {
	path, family := ledger.UnitID(s.ID.Path()), ledger.UnitID(s.Family)
	item, inFamily := strings.CutPrefix(s.ID.Path(), s.Family)
	if !inFamily || mv.moves[family] == "" || mv.moves[path] != "" {
		return
	}
	mv.moves[path] = mv.moves.Follow(family) + ledger.UnitID(item)
	if mv.astray[family] != "" {
		mv.astray[path] = mv.astray[family]
	}
}

func (mv *mover) moveUnit(tx *db.Tx, s *stored) {
	to := identity{mv.moves.Follow(s.ID), true}
	if !s.IsUnit || to.id == s.ID || mv.declared[s.ID] {
		return
	}
	if s.hasRecord() && !mv.declared[to.id] && mv.astray.Step(s.ID) != s.ID {
		tx.Fail(fmt.Errorf("moved takes %s to %s, which isn't in the manifest: correct its to, or take the entry out",
			s.ID, to.id))
		return
	}
	if other := mv.instances[to]; other != nil {
		if !mv.mayReplace(s, other) {
			return
		}
		ledger.DeleteUnit(tx, other.Key)
	}
	delete(mv.instances, s.identity())
	mv.instances[to] = s
	mv.renamed[s.ID] = to.id
	s.ID = to.id
	s.Machine = s.ID.Machine()
	tx.Exec(`UPDATE instance SET id = ?, machine = ? WHERE key = ?`, s.ID, db.Null(s.Machine), s.Key)
}

// mayReplace reports whether a unit may take the place of the one that is there, and warns if a record stays behind.
func (mv *mover) mayReplace(s, other *stored) bool {
	switch {
	case !other.hasRecord():
		return true
	case !s.hasRecord():
		return false
	case other.OnlyObserved: // a move that is written late finds its unit adopted, which says less than the old record
		return true
	}
	mv.warnings = append(mv.warnings, fmt.Sprintf("%s was not moved: %s has a record of its own", s.ID, other.ID))
	return false
}

func moveMachines(tx *db.Tx, m *manifest.Manifest) {
	all := movesOf(m)
	for _, move := range m.Moves {
		if old, isMachine := strings.CutPrefix(move.From, "@"); isMachine {
			moveMachine(tx, old, all.Follow(ledger.IDOf("unit", old)).Machine())
		}
	}
}

func moveMachine(tx *db.Tx, old, name string) {
	if tx.Exec(`UPDATE OR IGNORE host SET name = ? WHERE name = ?`, name, old) > 0 {
		tx.Exec(`UPDATE change SET subject = ?1, machine = ?1 WHERE kind = 'reachability' AND machine = ?2`, name, old)
		ledger.MoveHolds(tx, ledger.HeldMachine, old, name)
	}
}

func moveHistory(tx *db.Tx, renamed ledger.Moves) {
	pairs, err := json.Marshal(renamed)
	tx.Fail(err)
	const (
		move         = `WITH move AS MATERIALIZED (SELECT key AS from_id, value AS to_id FROM json_each(?)) `
		idAndMachine = `
			SET id = to_id, machine = iif(machine IS NULL, NULL, substr(to_id, instr(to_id, '@') + 1))
			FROM move WHERE id = from_id`
	)
	tx.Exec(move+`UPDATE verdict_span`+idAndMachine, string(pairs))
	tx.Exec(move+`UPDATE step`+idAndMachine, string(pairs))
	tx.Exec(move+`
		UPDATE change SET subject = to_id, machine = iif(machine IS NULL, NULL, substr(to_id, instr(to_id, '@') + 1))
		FROM move WHERE subject = from_id`, string(pairs))
	for _, from := range slices.Sorted(maps.Keys(renamed)) {
		to := renamed[from].String()
		ledger.MoveMark(tx, from, renamed[from])
		ledger.MoveHolds(tx, ledger.HeldUnit, from.String(), to)
		ledger.LogAction(tx, ledger.Change{Kind: "manifest", Subject: to, Old: from.String(), New: to, Detail: "moved"})
	}
}
