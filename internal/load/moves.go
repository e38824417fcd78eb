package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/txn"
)

// movedID follows the moves until none fits, so that a chain of renames may be listed in any order.
func movedID(id string, moves map[string]string) string {
	for range len(moves) {
		next := movedOnce(id, moves)
		if next == id {
			break
		}
		id = next
	}
	return id
}

func movedOnce(id string, moves map[string]string) string {
	if to, ok := moves[id]; ok {
		return to
	}
	path, machine, hasMachine := strings.Cut(id, "@")
	for prefix := path; prefix != ""; prefix = parentOf(prefix) {
		// A move into itself, such as a to a/b, is done once the id is there.
		if to, ok := moves[prefix]; ok && (!strings.HasPrefix(to, prefix+"/") || !strings.HasPrefix(path+"/", to+"/")) {
			return to + id[len(prefix):]
		}
	}
	if to, ok := moves["@"+machine]; ok && hasMachine {
		return path + to
	}
	return id
}

// movesToNowhere picks the moves that end at a name which the manifest lacks: typos, or entries that have outlived their resource.
func movesToNowhere(m *manifest.Manifest, moves map[string]string) map[string]string {
	names := map[string]bool{}
	for _, in := range m.Instances {
		path, _, _ := strings.Cut(in.ID, "@")
		names[in.ID], names[path], names[in.Family] = true, true, true
	}
	for _, machine := range m.Machines {
		names["@"+machine.Name] = true
	}
	astray := maps.Clone(moves)
	maps.DeleteFunc(astray, func(from, _ string) bool { return names[movedID(from, moves)] })
	return astray
}

// applyMoves renames stored units, with their history, before they are compared with the manifest.
func applyMoves(tx *txn.Tx, m *manifest.Manifest, instances map[identity]*stored, result *Result) {
	list := m.Moves
	if len(list) == 0 {
		return
	}
	declared := map[string]bool{}
	for _, in := range m.Instances {
		declared[in.ID] = in.Spec != nil
	}
	moves, renamed := map[string]string{}, map[string]string{}
	for _, move := range list {
		moves[move.From] = move.To
	}
	astray := movesToNowhere(m, moves)
	for _, s := range instances { // a for_each's name moves all its items
		path, _, _ := strings.Cut(s.id, "@")
		if item, ok := strings.CutPrefix(path, s.family); ok && moves[s.family] != "" && moves[path] == "" {
			moves[path] = movedID(s.family, moves) + item
			if astray[s.family] != "" {
				astray[path] = astray[s.family]
			}
		}
	}
	for _, s := range slices.SortedFunc(maps.Values(instances), func(a, b *stored) int { return strings.Compare(a.id, b.id) }) {
		to := identity{movedID(s.id, moves), true}
		if !s.isUnit || to.id == s.id || declared[s.id] {
			continue
		}
		if s.recordedSpec != "" && !declared[to.id] && movedOnce(s.id, astray) != s.id {
			tx.Fail(fmt.Errorf("moved takes %s to %s, which isn't in the manifest: correct its to, or take the entry out", s.id, to.id))
			return
		}
		if other := instances[to]; other != nil {
			// A move that is written late finds its unit adopted already, which says less than the old record.
			if other.recordedSpec != "" && (!other.onlyObserved || s.recordedSpec == "") {
				if s.recordedSpec != "" {
					result.Warnings = append(result.Warnings, fmt.Sprintf("%s was not moved: %s has a record of its own", s.id, to.id))
				}
				continue
			}
			ledger.Drop(tx, other.key)
		}
		delete(instances, identity{s.id, true})
		renamed[s.id], instances[to] = to.id, s
		s.id = to.id
		_, s.machine, _ = strings.Cut(s.id, "@")
		tx.Exec(`UPDATE instance SET id = ?, machine = ? WHERE key = ?`, s.id, txn.Null(s.machine), s.key)
	}
	for _, move := range list {
		if old, isMachine := strings.CutPrefix(move.From, "@"); isMachine {
			name := movedID("unit"+move.From, moves)[len("unit@"):]
			if tx.Exec(`UPDATE OR IGNORE host SET name = ? WHERE name = ?`, name, old) > 0 {
				tx.Exec(`UPDATE change SET subject = ? WHERE kind = 'reachability' AND subject = ?`, name, old)
			}
		}
	}
	if result.Moved = len(renamed); len(renamed) > 0 {
		moveHistory(tx, renamed)
	}
}

func moveHistory(tx *txn.Tx, renamed map[string]string) {
	pairs, err := json.Marshal(renamed)
	tx.Fail(err)
	const move = `WITH move AS MATERIALIZED (SELECT key AS from_id, value AS to_id FROM json_each(?)) `
	const idAndMachine = `SET id = to_id, machine = iif(machine IS NULL, NULL, substr(to_id, instr(to_id, '@') + 1)) FROM move WHERE id = from_id`
	tx.Exec(move+`UPDATE verdict_span `+idAndMachine, string(pairs))
	tx.Exec(move+`UPDATE step `+idAndMachine, string(pairs))
	tx.Exec(move+`UPDATE change SET subject = to_id FROM move WHERE subject = from_id`, string(pairs))
	for _, from := range slices.Sorted(maps.Keys(renamed)) {
		ledger.LogAction(tx, ledger.Change{Kind: "manifest", Subject: renamed[from], Old: from, New: renamed[from], Detail: "moved"})
	}
}
