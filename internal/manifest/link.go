package manifest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest/yamldoc"
)

// A link is a reference that was looked up.
type link struct {
	to      []*declaration
	machine string // set by a reference such as db@db1
	*reference
}

// A linker turns references into edges. It goes over them twice: to count, and then to add.
type linker struct {
	*reader
	isCounting bool
	edges      int // as the view edges would have them
	targets    map[targetKey]*target

	junctions     []Instance
	junctionsByID map[string]int32
}

func (r *reader) link() {
	l := linker{reader: r, isCounting: true, targets: map[targetKey]*target{}, junctionsByID: map[string]int32{}}
	l.linkAll()
	if r.HasProblems() {
		r.Muted = true // the first pass reported them
		defer func() { r.Muted = false }()
	}
	l.isCounting = false
	l.linkAll()
	for i := range r.Instances {
		r.Instances[i].Needs = distinctEdges(r.Instances[i].Needs)
	}
	r.Instances = append(r.Instances, l.junctions...)
}

func (l *linker) linkAll() {
	var links []link
	for _, from := range l.declarations {
		links = links[:0]
		for i := range from.references {
			links = l.appendLink(links, from, &from.references[i])
		}
		if isFew(links) {
			l.linkDirectly(from, links)
		} else {
			l.linkInSets(from, links)
		}
	}
}

// isFew reports whether the links name too few units for a junction to be worth looking into.
func isFew(links []link) bool {
	units := 0
	for _, named := range links {
		for _, to := range named.to {
			units += max(1, to.unitsBeneath)
			if units > minJunctionUnits {
				return false
			}
		}
	}
	return true
}

func (l *linker) linkDirectly(from *declaration, links []link) {
	for _, named := range links {
		for to := range l.leaves(named) {
			for unit := range l.unitsOf(from) {
				first, end := to.unitsFor(cmp.Or(named.machine, l.Instances[unit].Machine))
				l.count(end-first, named.at)
				for needed := first; needed < end; needed++ {
					l.add(unit, Edge{To: int32(needed), Triggers: named.triggers})
				}
			}
		}
	}
}

func (l *linker) count(edges int, at yamldoc.Place) {
	if l.isCounting {
		l.edges += edges
		refuseExcessEdges(l.edges, at)
	}
}

func (l *linker) add(unit int, edge Edge) {
	if !l.isCounting {
		l.Instances[unit].Needs = append(l.Instances[unit].Needs, edge)
	}
}

// leaves yields the resources that a link names, other than composites.
func (r *reader) leaves(named link) iter.Seq[*declaration] {
	return func(yield func(*declaration) bool) {
		for _, top := range named.to {
			for _, d := range r.subtree(top) {
				isNamed := d.typeName != Composite && (named.machine == "" || d.indexOf(named.machine) >= 0)
				if isNamed && !yield(d) {
					return
				}
			}
		}
	}
}

// unitsOf yields the index of each unit at or beneath a declaration.
func (r *reader) unitsOf(top *declaration) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, d := range r.subtree(top) {
			for i := 0; d.typeName != Composite && i < len(d.machines); i++ {
				if !yield(d.firstUnit + i) {
					return
				}
			}
		}
	}
}

func refuseExcessEdges(edges int, at yamldoc.Place) {
	if edges > maxEdges {
		refuse(at, "this reference takes the manifest past the limit of 10,000,000 edges")
	}
}

// distinctEdges keeps the trigger where a unit both depends on another and is triggered by it.
func distinctEdges(edges []Edge) []Edge {
	rank := func(e Edge) int {
		if e.Triggers {
			return 0
		}
		return 1
	}
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.To, b.To), rank(a)-rank(b)) })
	return slices.CompactFunc(edges, func(a, b Edge) bool { return a.To == b.To })
}

// appendLink looks a reference up.
func (r *reader) appendLink(links []link, d *declaration, ref *reference) []link {
	path, machine := ledger.UnitID(ref.text).Split()
	targets, found := r.resolve(path, d.parent)
	if !found {
		hint := r.hint(strings.TrimPrefix(path, "/"), func() []string { return r.pathsSeenFrom(d.parent) })
		r.Errorf(ref.at, "%s refers to %q, which isn't a resource%s", d.path, ref.text, hint)
		return links
	}
	for _, to := range targets {
		if machine != "" && !anyOnMachine(r.subtree(to), machine) {
			r.Errorf(ref.at, "%s is not on machine %s", to.path, machine)
		}
	}
	return append(links, link{to: targets, machine: machine, reference: ref})
}

// resolve looks a path up in the enclosing composite, then outwards. One that starts with / is from the top.
func (r *reader) resolve(path string, enclosing *declaration) (targets []*declaration, found bool) {
	if fromTop, isAbsolute := strings.CutPrefix(path, "/"); isAbsolute {
		targets, found = r.byPath[fromTop]
		return targets, found
	}
	for within := enclosing; within != nil; within = within.parent {
		if targets, found := r.byPath[joinPath(within.path, path)]; found {
			return targets, true
		}
	}
	return nil, false
}

// pathsSeenFrom lists every path, as a resource in the composite would write it.
func (r *reader) pathsSeenFrom(composite *declaration) []string {
	var paths []string
	for path := range r.byPath {
		paths = append(paths, strings.TrimPrefix(path, composite.path+"/"))
	}
	return paths
}

// subtree is a declaration and all that is beneath it.
func (r *reader) subtree(d *declaration) []*declaration {
	return r.declarations[d.first:d.end]
}

func anyOnMachine(declarations []*declaration, machine string) bool {
	return slices.ContainsFunc(declarations, func(d *declaration) bool {
		return d.indexOf(machine) >= 0 || d.isLeftOutOn(machine)
	})
}

// indexOf returns the index of a resource's unit on a machine, or -1 if it has none.
func (d *declaration) indexOf(machine string) int { return d.indexAmong(d.machines, machine) }

// isLeftOutOn reports whether only when or for_each can have kept the resource from a machine.
func (d *declaration) isLeftOutOn(machine string) bool {
	return d.indexAmong(d.candidates, machine) >= 0
}

func (d *declaration) indexAmong(machines []*Machine, machine string) int {
	if d.typeName == Composite || d.typeName == applicationType || machine == "" {
		return -1
	}
	i, found := slices.BinarySearchFunc(machines, machine, func(m *Machine, name string) int {
		return strings.Compare(m.Name, name)
	})
	if !found {
		return -1
	}
	return i
}

// unitsFor is the range of a resource's instances that a unit on a machine needs: the one on that machine if there
// is one, none if it was left out there, and otherwise all.
func (d *declaration) unitsFor(machine string) (first, end int) {
	if i := d.indexOf(machine); i >= 0 {
		return d.firstUnit + i, d.firstUnit + i + 1
	}
	if d.isLeftOutOn(machine) {
		return 0, 0
	}
	return d.firstUnit, d.firstUnit + len(d.machines)
}
