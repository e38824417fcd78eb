package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/queries"
)

// A ListedMachine is a machine on the board.
type ListedMachine struct {
	Name, Addr, Transport string
	Roles                 []string
	Reachable             *bool  // nil if it has never been tried
	Detail                string // why not
	LastContact           string
	Retired               bool

	Severity Severity
	Hold     *ledger.Hold
	Units    Tally

	units []*ListedUnit
	group string
}

// IsDown reports whether the last attempt failed to reach it.
func (m *ListedMachine) IsDown() bool { return m.Reachable != nil && !*m.Reachable }

func (m *ListedMachine) isIn(groups nameSet) bool {
	return groups == nil || m != nil && groups[m.group]
}

// isHidden reports whether it is held or nothing of it can be seen, so that it stands for its units.
func (m *ListedMachine) isHidden() bool {
	return m.Hold != nil || m.Severity == Unseen && m.Units[Unseen] == len(m.units) && (m.IsDown() || len(m.units) > 1)
}

func (b *Board) readMachines(tx *db.Tx) {
	const query = `
		SELECT name, addr, transport, roles, reachable, detail, last_contact, retired FROM machines ORDER BY name`
	b.machineByName = map[string]*ListedMachine{}
	for m := range db.Rows[ListedMachine](tx.Query(query)) {
		m.Units = Tally{}
		m.Severity = Right
		m.group = cmp.Or(strings.Join(slices.Sorted(slices.Values(m.Roles)), " + "), "no role")
		b.machines = append(b.machines, &m)
		b.machineByName[m.Name] = &m
	}
}

// rankMachines gives each the worst severity of all that is on it. One that was never reached is not known to be right.
func (b *Board) rankMachines() {
	for _, p := range b.problems {
		if p.Machine != nil && b.machineByName[*p.Machine] != nil {
			m := b.machineByName[*p.Machine]
			m.Severity = m.Severity.worse(p.Severity())
		}
	}
	b.MachineTally = Tally{}
	for _, m := range b.machines {
		m.Severity = m.Severity.worse(m.Units.Worst())
		if m.IsDown() || m.Reachable == nil && m.Severity == Right {
			m.Severity = Unseen
		}
		if m.Hold = b.held.Machine(m.Name); m.Hold != nil {
			m.Severity = Held
		}
		b.MachineTally[m.Severity]++
	}
	slices.SortStableFunc(b.machines, func(a, b *ListedMachine) int { return a.Severity.compare(b.Severity) })
}

// Machine finds one whatever the case of its name. It is nil for one that isn't there.
func (b *Board) Machine(name string) *ListedMachine {
	if m := b.machineByName[name]; m != nil {
		return m
	}
	name = strings.TrimSpace(name)
	i := slices.IndexFunc(b.machines, func(m *ListedMachine) bool { return strings.EqualFold(m.Name, name) })
	if i >= 0 {
		return b.machines[i]
	}
	return nil
}

// MachineNames are in order.
func (b *Board) MachineNames() []string { return slices.Sorted(maps.Keys(b.machineByName)) }

// ListUnits has the worst first.
func (m *ListedMachine) ListUnits(r Range) Page[*ListedUnit] { return PageOf(m.units, r) }

// A MachineFilter is as a UnitFilter.
type MachineFilter struct{ NameHolds, Role, Severity, Group string }

// ListMachines has the worst first, and then goes by name.
func (b *Board) ListMachines(filter MachineFilter, r Range) (Page[*ListedMachine], error) {
	var knownRoles []string
	for _, m := range b.machines {
		knownRoles = append(knownRoles, m.Roles...)
	}
	names, nameErr := namesHolding(queries.OfMachine, filter.NameHolds, b.MachineNames())
	roles, roleErr := namesMatching(queries.OfRole, filter.Role, knownRoles)
	groups, groupErr := b.groupsMatching(filter.Group)
	if err := cmp.Or(nameErr, roleErr, groupErr); err != nil {
		return Page[*ListedMachine]{}, err
	}
	severity := fold(filter.Severity)
	return pageWhere(b.machines, r, func(m *ListedMachine) bool {
		hasRole := roles == nil || slices.ContainsFunc(m.Roles, roles.admits)
		return hasRole && admits(severity, m.Severity) && names.admits(m.Name) && m.isIn(groups)
	}), nil
}

// A UnitPair is one resource on two machines. One that lacks it has nil.
type UnitPair struct {
	Path string
	A, B *ListedUnit
}

// UnlikeUnits lists the resources that only one of two machines has, or that stand otherwise on each.
func UnlikeUnits(a, b *ListedMachine, r Range) Page[UnitPair] {
	return pageWhere(pairUnits(a, b), r, func(p UnitPair) bool {
		if p.A == nil || p.B == nil {
			return true
		}
		return !p.isUnseen() && (p.A.Severity != p.B.Severity || p.A.Condition != p.B.Condition)
	})
}

// UnseenUnits lists the resources that both have, and that can't be compared since one side can't be seen.
func UnseenUnits(a, b *ListedMachine, r Range) Page[UnitPair] {
	return pageWhere(pairUnits(a, b), r, UnitPair.isUnseen)
}

func (p UnitPair) isUnseen() bool {
	return p.A != nil && p.B != nil && (p.A.Severity == Unseen || p.B.Severity == Unseen)
}

func pairUnits(a, b *ListedMachine) []UnitPair {
	byPath := map[string]UnitPair{}
	for _, u := range a.units {
		byPath[u.ID.Path()] = UnitPair{Path: u.ID.Path(), A: u}
	}
	for _, u := range b.units {
		byPath[u.ID.Path()] = UnitPair{Path: u.ID.Path(), A: byPath[u.ID.Path()].A, B: u}
	}
	return slices.SortedFunc(maps.Values(byPath), func(x, y UnitPair) int { return cmp.Compare(x.Path, y.Path) })
}
