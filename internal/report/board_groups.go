package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/queries"
)

// A RoleGroup is the machines that have the same roles, with their resources by composite.
type RoleGroup struct {
	Name     string
	Machines Tally
	Hidden   []*ListedMachine // these are held or can't be seen, so their units are in none of the rest

	Troubled []*Resource  // those that aren't right everywhere
	Folded   []*Composite // those in which all is right
}

// IsPartlyKnown reports whether some of its machines are unseen or held, so that nothing holds for all of them.
func (g *RoleGroup) IsPartlyKnown() bool { return g.Machines[Unseen]+g.Machines[Held] > 0 }

// A Resource is one path across a group's machines.
type Resource struct {
	Composite, Path string
	Units           Tally
	Troubled        []*ListedUnit
}

// A Composite is the resources at the top, or those beneath one outermost composite.
type Composite struct {
	Name             string // empty at the top
	Resources, Units int

	isTroubled bool
}

func (b *Board) groupsMatching(typed string) (nameSet, error) {
	var known []string
	for _, group := range b.Groups {
		known = append(known, group.Name)
	}
	return namesMatching(queries.OfRole, typed, known)
}

func groupByRole(machines []*ListedMachine) []*RoleGroup {
	members := map[string][]*ListedMachine{}
	for _, m := range machines {
		members[m.group] = append(members[m.group], m)
	}
	var groups []*RoleGroup
	for name, ofGroup := range members {
		groups = append(groups, newRoleGroup(name, ofGroup))
	}
	slices.SortFunc(groups, func(a, b *RoleGroup) int {
		return cmp.Or(a.Machines.Worst().compare(b.Machines.Worst()), cmp.Compare(a.Name, b.Name))
	})
	return groups
}

func newRoleGroup(name string, machines []*ListedMachine) *RoleGroup {
	g := &RoleGroup{Name: name, Machines: Tally{}}
	resources := map[string]*Resource{}
	for _, m := range machines {
		g.Machines[m.Severity]++
		if m.isHidden() {
			g.Hidden = append(g.Hidden, m)
			continue
		}
		for _, u := range m.units {
			if resources[u.ID.Path()] == nil {
				resources[u.ID.Path()] = newResource(u.ID.Path())
			}
			resources[u.ID.Path()].add(u)
		}
	}
	g.sort(resources)
	return g
}

func newResource(path string) *Resource {
	composite, _, isBeneath := strings.Cut(path, "/")
	if !isBeneath {
		composite = ""
	}
	return &Resource{Composite: composite, Path: path, Units: Tally{}}
}

func (r *Resource) add(u *ListedUnit) {
	r.Units[u.Severity]++
	if u.Severity != Right {
		r.Troubled = append(r.Troubled, u)
	}
}

func (g *RoleGroup) sort(resources map[string]*Resource) {
	composites := map[string]*Composite{}
	for _, r := range resources {
		if composites[r.Composite] == nil {
			composites[r.Composite] = &Composite{Name: r.Composite}
		}
		c := composites[r.Composite]
		c.Resources++
		c.Units += r.Units[Right]
		if len(r.Troubled) > 0 {
			c.isTroubled = true
			g.Troubled = append(g.Troubled, r)
			slices.SortStableFunc(r.Troubled, func(a, b *ListedUnit) int { return a.Severity.compare(b.Severity) })
		}
	}
	slices.SortFunc(g.Troubled, func(a, b *Resource) int {
		return cmp.Or(a.Troubled[0].Severity.compare(b.Troubled[0].Severity), cmp.Compare(a.Path, b.Path))
	})
	for _, name := range slices.Sorted(maps.Keys(composites)) {
		if !composites[name].isTroubled {
			g.Folded = append(g.Folded, composites[name])
		}
	}
}
