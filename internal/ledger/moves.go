package ledger

import (
	"slices"
	"strings"
)

// Moves lead from an id, a path or an @machine to another.
type Moves map[UnitID]UnitID

// Follow goes on until no move fits, so that a chain of renames may be listed in any order.
func (m Moves) Follow(id UnitID) UnitID {
	for range len(m) {
		next := m.Step(id)
		if next == id {
			break
		}
		id = next
	}
	return id
}

// Step makes the one move that fits best, if any does.
func (m Moves) Step(id UnitID) UnitID {
	if to, ok := m[id]; ok {
		return to
	}
	path, machine := id.Split()
	for prefix := UnitID(path); prefix != ""; prefix = prefix.Parent() {
		to, ok := m[prefix]
		// A move into itself, such as a to a/b, is done once the id is there.
		done := isBeneath(to, prefix) && isBeneath(UnitID(path+"/"), to)
		if ok && !done {
			return to + id[len(prefix):]
		}
	}
	if to, ok := m[IDOf("", machine)]; ok {
		return IDOf(path, to.Machine())
	}
	return id
}

func isBeneath(id, parent UnitID) bool { return strings.HasPrefix(id.String(), parent.String()+"/") }

// FormerMachines returns the names that have been moved to a machine's.
func (m Moves) FormerMachines(machine string) (former []string) {
	for from := range m {
		if from.Path() == "" && from.Machine() != machine && m.Follow(from).Machine() == machine {
			former = append(former, from.Machine())
		}
	}
	slices.Sort(former)
	return former
}
