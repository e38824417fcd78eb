package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

// selectMachines returns machines sorted by name. As in Ansible, the selectors with & and ! narrow what the others
// give, whatever their order.
func (r *reader) selectMachines(selectors []word, at yamldoc.Place) []*Machine {
	if len(selectors) == 0 {
		r.Errorf(at, "machine is an empty list")
		return nil
	}
	if len(selectors) == 1 && !r.narrows(selectors[0]) {
		return r.machinesFor(selectors[0])
	}
	errorsBefore := r.ErrorCount
	plain := slices.DeleteFunc(slices.Clone(selectors), r.narrows)
	if len(plain) == 0 {
		plain = []word{{"all", at}}
	}
	var selected []*Machine
	for _, selector := range plain {
		selected = append(selected, r.machinesFor(selector)...)
	}
	selected = distinctMachines(selected)
	for _, selector := range selectors {
		if r.narrows(selector) {
			named := r.machinesFor(word{strings.TrimSpace(selector.text[1:]), selector.at})
			selected = keepMachines(selected, named, selector.text[0] == '&')
		}
	}
	if len(selected) == 0 && r.ErrorCount == errorsBefore { // a slip must not turn its units into ghosts
		r.Errorf(at, "machine leaves no machine: for a resource that may have none, use when")
	}
	return selected
}

func (r *reader) narrows(selector word) bool {
	return strings.IndexAny(selector.text, "&!") == 0 && r.machines[selector.text] == nil
}

func byName(a, b *Machine) int { return strings.Compare(a.Name, b.Name) }

func distinctMachines(machines []*Machine) []*Machine {
	slices.SortFunc(machines, byName)
	return slices.Compact(machines)
}

// keepMachines returns those that are among some others, or those that aren't.
func keepMachines(machines, others []*Machine, among bool) []*Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m *Machine) bool {
		_, found := slices.BinarySearchFunc(others, m, byName)
		return found != among
	})
}

func (r *reader) machinesFor(selector word) []*Machine {
	if role, isRole := strings.CutPrefix(selector.text, "role:"); isRole {
		return r.machinesOfRole(word{strings.TrimSpace(role), selector.at})
	}
	if machine := r.machines[asName(selector.text)]; machine != nil {
		return []*Machine{machine}
	}
	switch selector.text {
	case "":
		r.Errorf(selector.at, "this names no machine: quote a selector that starts with & or !")
		return nil
	case "all":
		if r.everyHost == nil {
			r.Errorf(selector.at, "all means no machine here: are the machines or the inventory cut short? "+
				"For this one, write localhost")
		}
		return r.everyHost
	}
	isOther := func(m *Machine) bool { return !matches(selector.text, m.Name) }
	machines := slices.DeleteFunc(slices.Clone(r.everyHost), isOther)
	if len(machines) == 0 {
		r.Errorf(selector.at, "unknown machine %q%s", selector.text, r.hint(selector.text, keysOf(r.machines)))
	}
	return machines
}

func (r *reader) machinesOfRole(role word) []*Machine {
	if machines := r.roles[role.text]; machines != nil {
		return machines
	}
	var machines []*Machine
	for name, members := range r.roles {
		if matches(role.text, name) {
			machines = append(machines, members...)
		}
	}
	if machines == nil { // a typo must not turn a role's units into ghosts
		r.Errorf(role.at, "no machine has the role %q%s", role.text, r.hint(role.text, keysOf(r.roles)))
	}
	return distinctMachines(machines)
}

func matches(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return matched
}
