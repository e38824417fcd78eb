package selector

import (
	"path"
	"slices"
	"strings"
)

// A Fleet is the machines that a resource's machine, or --machine, chooses among.
type Fleet[M comparable] struct {
	Named  func(name string) (M, bool) // finds any machine, also one that only its name selects
	All    []M                         // those that all and a glob select, in order of name
	Roles  map[string][]M              // each in order of name
	NameOf func(M) string
}

// Select returns machines in order of name, which the caller must not change. As in Ansible, the terms with & and !
// narrow what the others give, whatever their order. It calls missed with each term that matches no machine.
func (f Fleet[M]) Select(terms []string, missed func(index int, term string)) []M {
	find := func(index int, term string) []M {
		found := f.find(term)
		if len(found) == 0 {
			missed(index, term)
		}
		return found
	}
	if len(terms) == 1 && !f.narrows(terms[0]) {
		return find(0, terms[0])
	}
	var selected []M
	if !slices.ContainsFunc(terms, func(term string) bool { return !f.narrows(term) }) {
		selected = slices.Clone(find(0, "all"))
	}
	for i, term := range terms {
		if !f.narrows(term) {
			selected = append(selected, find(i, term)...)
		}
	}
	selected = f.distinct(selected)
	for i, term := range terms {
		if f.narrows(term) {
			selected = f.keep(selected, find(i, strings.TrimSpace(term[1:])), term[0] == '&')
		}
	}
	return selected
}

// RoleIn returns the role that a term names, if it names one.
func RoleIn(term string) (role string, isRole bool) {
	role, isRole = strings.CutPrefix(term, "role:")
	return strings.TrimSpace(role), isRole
}

func (f Fleet[M]) narrows(term string) bool {
	if strings.IndexAny(term, "&!") != 0 {
		return false
	}
	_, isName := f.Named(term)
	return !isName
}

func (f Fleet[M]) find(term string) []M {
	if role, isRole := RoleIn(term); isRole {
		return f.withRole(role)
	}
	if machine, isName := f.Named(term); isName {
		return []M{machine}
	}
	if term == "all" {
		return f.All
	}
	return slices.DeleteFunc(slices.Clone(f.All), func(m M) bool { return !MatchesGlob(term, f.NameOf(m)) })
}

func (f Fleet[M]) withRole(role string) []M {
	if machines := f.Roles[role]; machines != nil {
		return machines
	}
	var machines []M
	for name, members := range f.Roles {
		if MatchesGlob(role, name) {
			machines = append(machines, members...)
		}
	}
	return f.distinct(machines)
}

func (f Fleet[M]) compare(a, b M) int { return strings.Compare(f.NameOf(a), f.NameOf(b)) }

func (f Fleet[M]) distinct(machines []M) []M {
	slices.SortFunc(machines, f.compare)
	return slices.Compact(machines)
}

// keep returns those that are among some others, or those that aren't.
func (f Fleet[M]) keep(machines, others []M, among bool) []M {
	return slices.DeleteFunc(machines, func(m M) bool {
		_, found := slices.BinarySearchFunc(others, m, f.compare)
		return found != among
	})
}

// MatchesGlob takes a glob as a shell does, with [!…] for the characters that it may not be.
func MatchesGlob(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return matched
}
