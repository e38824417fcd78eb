package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

const minJunctionUnits = 4

// savesRows reports whether a junction would at least halve the edges from some units to some others.
func savesRows(needers, members int) bool { return needers*members > 2*(needers+members) }

// A targetKey names what some references of one declaration have in common. Which composite an edge opens depends
// on the nearest one above both its ends, so that is part of it.
type targetKey struct {
	within   *declaration
	triggers bool
	names    string
}

// A target is all that those references name, in groups of resources that are on the same machines.
type target struct {
	targetKey
	groups []*group
}

type group struct {
	leaves  []*declaration
	machine string // set where every unit needs those on one machine
	sets    map[string]*unitSet
}

// A unitSet is what the units on some machines need of a group.
type unitSet struct {
	members  []int32
	needers  int
	junction int32 // its index among the instances, once there is one
}

func (l *linker) linkInSets(from *declaration, links []link) {
	var keys []targetKey
	byKey := map[targetKey][]link{}
	for i, named := range links {
		if len(named.to) == 0 {
			continue
		}
		within, isApart := l.nearestAbove(from, named.to)
		if !isApart { // nearly always a cycle
			l.linkDirectly(from, links[i:i+1])
			continue
		}
		key := targetKey{within: within, triggers: named.triggers}
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], named)
	}
	for _, key := range keys {
		l.linkTarget(from, l.target(key, byKey[key]), byKey[key][0].at)
	}
}

// nearestAbove finds the composite that holds both a declaration and some siblings, unless one holds the other.
func (l *linker) nearestAbove(from *declaration, siblings []*declaration) (within *declaration, isApart bool) {
	first := siblings[0]
	if from.holds(first) {
		return nil, false
	}
	branch := from
	for branch.parent.parent != nil && !branch.parent.holds(first) {
		branch = branch.parent
	}
	isSibling := branch == first || len(siblings) > 1 && branch.family == first.family
	return branch.parent, !isSibling
}

func (d *declaration) holds(other *declaration) bool {
	return d.first <= other.first && other.first < d.end
}

func (l *linker) target(key targetKey, links []link) *target {
	var names []byte
	for _, named := range links {
		names = fmt.Appendf(names, "%d+%d@%s ", named.to[0].first, len(named.to), named.machine)
	}
	key.names = string(names)
	if l.targets[key] == nil {
		l.targets[key] = &target{targetKey: key, groups: l.groups(links)}
	}
	return l.targets[key]
}

func (l *linker) groups(links []link) (groups []*group) {
	byKey := map[string]*group{}
	for _, named := range links {
		for leaf := range l.leaves(named) {
			key := "@" + named.machine // also for what has one unit, which all need alike
			if named.machine == "" && (len(leaf.machines) != 1 || len(leaf.candidates) > 1) {
				key = fleetKey(leaf.machines) + "/" + fleetKey(leaf.candidates)
			}
			if byKey[key] == nil {
				byKey[key] = &group{machine: named.machine, sets: map[string]*unitSet{}}
				groups = append(groups, byKey[key])
			}
			byKey[key].leaves = append(byKey[key].leaves, leaf)
		}
	}
	return groups
}

func machineNames(machines []*Machine) []string {
	names := make([]string, len(machines))
	for i, machine := range machines {
		if machine != nil {
			names[i] = machine.Name
		}
	}
	return names
}

func fleetKey(machines []*Machine) string {
	return strconv.Itoa(len(machines)) + " " + strings.Join(machineNames(machines), " ")
}

// setFor is what a unit on a machine needs. The machines that need all of the group share one set.
func (g *group) setFor(machine string) *unitSet {
	machine = cmp.Or(g.machine, machine)
	if first, end := g.leaves[0].unitsFor(machine); g.machine == "" && end-first == len(g.leaves[0].machines) {
		machine = ""
	}
	if g.sets[machine] == nil {
		set := &unitSet{}
		for _, leaf := range g.leaves {
			first, end := leaf.unitsFor(machine)
			for unit := first; unit < end; unit++ {
				set.members = append(set.members, int32(unit))
			}
		}
		slices.Sort(set.members)
		set.members = slices.Compact(set.members)
		g.sets[machine] = set
	}
	return g.sets[machine]
}

func (l *linker) linkTarget(from *declaration, t *target, at yamldoc.Place) {
	for unit := range l.unitsOf(from) {
		for _, g := range t.groups {
			set := g.setFor(l.Instances[unit].Machine)
			switch {
			case l.isCounting:
				set.needers++
				l.count(len(set.members), at)
			case savesRows(set.needers, len(set.members)):
				l.add(unit, Edge{To: l.junction(t, set), Triggers: t.triggers})
			default:
				for _, member := range set.members {
					l.add(unit, Edge{To: member, Triggers: t.triggers})
				}
			}
		}
	}
}

// junction makes the set's on first use. Its id is @, the composite that it is within, and a hash of what it stands
// for. So a ghost, which keeps its edges, goes on needing just what it needed.
func (l *linker) junction(t *target, set *unitSet) int32 {
	if set.junction != 0 {
		return set.junction
	}
	junction := Instance{Type: Junction}
	described := strconv.AppendBool(nil, t.triggers)
	for _, member := range set.members {
		junction.Needs = append(junction.Needs, Edge{To: member, Triggers: t.triggers})
		described = append(append(described, ' '), l.Instances[member].ID...)
	}
	junction.ID = "@" + joinPath(t.within.path, hashHex(described)[:32])
	if l.junctionsByID[junction.ID] == 0 {
		l.junctionsByID[junction.ID] = int32(len(l.Instances) + len(l.junctions))
		l.junctions = append(l.junctions, junction)
	}
	set.junction = l.junctionsByID[junction.ID]
	return set.junction
}
