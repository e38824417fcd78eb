package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/queries"
)

// A ListedUnit is a unit on the board.
type ListedUnit struct {
	ID        ledger.UnitID
	Machine   string
	Type      string
	Condition ledger.Condition
	Verdict   resource.Verdict // empty if it has none
	Detail    string
	CheckedAt string
	Assertion bool
	Severity  Severity
	Hold      *ledger.Hold

	foldedID string
}

// Every unit, with its verdict if that still holds.
const unitListSQL = `
	SELECT i.id, i.machine, i.type, i.assertion, s.condition, v.verdict, v.detail, v.last_seen AS checked_at
	FROM instance i
	CROSS JOIN internal_shown_state s ON s.instance = i.key
	LEFT JOIN verdict v ON v.instance = i.key AND v.void IS NULL`

func (b *Board) readUnits(tx *db.Tx) {
	b.unitByID = map[ledger.UnitID]*ListedUnit{}
	b.UnitTally = Tally{}
	for u := range db.Rows[ListedUnit](tx.Query(unitListSQL + ` ORDER BY i.id`)) {
		u.foldedID = fold(u.ID.String())
		u.Hold = b.held.Unit(u.ID)
		u.Severity = b.severityOfUnit(&u)
		b.units = append(b.units, &u)
		b.UnitTally[u.Severity]++
	}
	slices.SortStableFunc(b.units, func(a, b *ListedUnit) int { return a.Severity.compare(b.Severity) })
	b.unitsIn = map[string][]*ListedUnit{}
	for _, u := range b.units {
		b.unitByID[u.ID] = u
		for _, word := range []string{string(u.Condition), string(u.Verdict), string(u.Severity)} {
			b.unitsIn[word] = append(b.unitsIn[word], u)
		}
		if m := b.machineByName[u.Machine]; m != nil {
			m.units = append(m.units, u)
			m.Units[u.Severity]++
		}
	}
}

func (b *Board) severityOfUnit(u *ListedUnit) Severity {
	if u.Hold != nil {
		return Held
	}
	severity := severityOf(b.ProblemsOf(OfUnit, u.ID.String()))
	if m := b.machineByName[u.Machine]; m != nil && m.IsDown() { // also for a unit without a check
		return Unseen
	}
	if u.Condition != ledger.Current {
		return severity.worse(Pending)
	}
	return severity
}

// Unit is nil for one that isn't there.
func (b *Board) Unit(id ledger.UnitID) *ListedUnit { return b.unitByID[id] }

// A UnitFilter is as a user typed it. An empty field lets all through, and a word that doesn't exist none.
// A name may be a glob, and is refused if the store doesn't know it.
type UnitFilter struct {
	IDHolds, Path                string
	Condition, Verdict, Severity string
	Machine                      string
	Group                        string // the name of a RoleGroup
}

// ListUnits has the worst first, and then goes by id.
func (b *Board) ListUnits(filter UnitFilter, r Range) (Page[*ListedUnit], error) {
	if filter == (UnitFilter{}) {
		return PageOf(b.units, r), nil
	}
	machines, machineErr := namesMatching(queries.OfMachine, filter.Machine, b.MachineNames())
	groups, groupErr := b.groupsMatching(filter.Group)
	if err := cmp.Or(machineErr, groupErr); err != nil {
		return Page[*ListedUnit]{}, err
	}
	holds := fold(filter.IDHolds)
	condition, verdict, severity := fold(filter.Condition), fold(filter.Verdict), fold(filter.Severity)
	candidates := b.units
	if word := cmp.Or(condition, verdict, severity); word != "" {
		candidates = b.unitsIn[word]
	}
	return pageWhere(candidates, r, func(u *ListedUnit) bool {
		return admits(condition, u.Condition) && admits(verdict, u.Verdict) && admits(severity, u.Severity) &&
			machines.admits(u.Machine) && strings.Contains(u.foldedID, holds) &&
			(filter.Path == "" || u.ID.Path() == filter.Path) &&
			b.machineByName[u.Machine].isIn(groups)
	}), nil
}
