package manifest

import (
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/selector"
)

// selectMachines returns machines sorted by name. A term that matches none is an error, since a slip must not turn
// units into ghosts.
func (r *reader) selectMachines(selectors []word, at yamldoc.Place) []*Machine {
	if len(selectors) == 0 {
		r.Errorf(at, "machine is an empty list")
		return nil
	}
	fleet := selector.Fleet[*Machine]{
		Named: func(name string) (*Machine, bool) {
			machine, exists := r.machines[asName(name)]
			return machine, exists
		},
		All:    r.everyHost,
		Roles:  r.roles,
		NameOf: func(m *Machine) string { return m.Name },
	}
	terms := make([]string, len(selectors))
	for i, w := range selectors {
		terms[i] = w.text
	}
	errorsBefore := r.ErrorCount
	selected := fleet.Select(terms, func(i int, term string) { r.refuseSelector(word{term, selectors[i].at}) })
	if len(selected) == 0 && r.ErrorCount == errorsBefore {
		r.Errorf(at, "machine leaves no machine: for a resource that may have none, use when")
	}
	return selected
}

func (r *reader) refuseSelector(term word) {
	switch role, isRole := selector.RoleIn(term.text); {
	case isRole:
		r.Errorf(term.at, "no machine has the role %q%s", role, r.hint(role, keysOf(r.roles)))
	case term.text == "":
		r.Errorf(term.at, "this names no machine: quote a selector that starts with & or !")
	case term.text == "all":
		r.Errorf(term.at, "all means no machine here: are the machines or the inventory cut short? "+
			"For this one, write localhost")
	default:
		r.Errorf(term.at, "unknown machine %q%s", term.text, r.hint(term.text, keysOf(r.machines)))
	}
}

func byName(a, b *Machine) int { return strings.Compare(a.Name, b.Name) }

func distinctMachines(machines []*Machine) []*Machine {
	slices.SortFunc(machines, byName)
	return slices.Compact(machines)
}
