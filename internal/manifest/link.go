package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// A link is a reference that was looked up.
type link struct {
	from, to *declaration
	machine  string // set by a reference such as db@db1
	reference
}

func (r *reader) link() {
	var links []link
	for _, d := range r.declarations {
		for _, ref := range d.references {
			links = r.appendLinks(links, d, ref)
		}
	}
	// Count before anything is allocated: two composites make as many edges as the product of their sizes.
	edges, counts := 0, make([]int32, len(r.Instances))
	for _, l := range links {
		const tooMany = "this reference takes the manifest past the limit of 10,000,000 edges"
		if l.machine == "" && edges+l.from.unitsBeneath*l.to.leaves > maxEdges {
			refuse(l.at, tooMany)
		}
		r.eachJoin(l, func(unit, first, end int) {
			counts[unit] += int32(end - first)
			if edges += end - first; edges > maxEdges {
				refuse(l.at, tooMany)
			}
		})
	}
	all := make([]Edge, edges)
	for i, count := range counts {
		r.Instances[i].Needs, all = all[:0:count], all[count:]
	}
	for _, l := range links {
		r.eachJoin(l, func(unit, first, end int) {
			for to := first; to < end; to++ {
				r.Instances[unit].Needs = append(r.Instances[unit].Needs, Edge{int32(to), l.triggers})
			}
		})
	}
	for i := range r.Instances {
		r.Instances[i].Needs = distinctEdges(r.Instances[i].Needs)
	}
	r.hashTriggers()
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

// appendLinks looks a reference up in the enclosing composite, then outwards.
func (r *reader) appendLinks(links []link, d *declaration, ref reference) []link {
	path, machine, _ := strings.Cut(ref.text, "@")
	absolute, isAbsolute := strings.CutPrefix(path, "/")
	for within := d.parent; within != nil; within = within.parent {
		candidate := joinPath(within.path, path)
		if isAbsolute {
			candidate = absolute
		}
		targets, found := r.byPath[candidate]
		if !found {
			continue
		}
		for _, to := range targets {
			if machine != "" && !slices.ContainsFunc(r.declarations[to.first:to.end], func(leaf *declaration) bool { return leaf.indexOf(machine) >= 0 }) {
				r.errorf(ref.at, "%s is not on machine %s", to.path, machine)
			}
			links = append(links, link{d, to, machine, ref})
		}
		if len(links) > maxEdges {
			refuse(ref.at, "this reference takes the manifest past the limit of 10,000,000 edges")
		}
		return links
	}
	r.errorf(ref.at, "%s refers to %q, which isn't a resource%s", d.path, ref.text, r.hint(absolute, func() []string {
		var names []string
		for path := range r.byPath {
			names = append(names, strings.TrimPrefix(path, d.parent.path+"/"))
		}
		return names
	}))
	return links
}

func (d *declaration) indexOf(machine string) int {
	if d.typeName == Composite || d.typeName == applicationType || machine == "" {
		return -1
	}
	i, found := slices.BinarySearchFunc(d.machines, machine, func(m *Machine, name string) int { return strings.Compare(m.Name, name) })
	if !found {
		return -1
	}
	return i
}

// eachJoin gives each unit that a link holds for, and for each resource that it names, the range
// of instances it needs: the one on its own machine if there is one, and otherwise all.
func (r *reader) eachJoin(l link, visit func(unit, first, end int)) {
	for _, to := range r.declarations[l.to.first:l.to.end] {
		if to.typeName == Composite || l.machine != "" && to.indexOf(l.machine) < 0 {
			continue
		}
		for _, from := range r.declarations[l.from.first:l.from.end] {
			if from.typeName == Composite {
				continue
			}
			for unit := from.firstUnit; unit < from.firstUnit+len(from.machines); unit++ {
				if i := to.indexOf(cmp.Or(l.machine, r.Instances[unit].Machine)); i >= 0 {
					visit(unit, to.firstUnit+i, to.firstUnit+i+1)
				} else {
					visit(unit, to.firstUnit, to.firstUnit+len(to.machines))
				}
			}
		}
	}
}

// hashTriggers visits each unit after all that it needs, and reports the cycles that prevent that.
// It keeps its own stack, since a chain has no limit.
func (r *reader) hashTriggers() {
	const unseen, open, done = 0, 1, 2
	type frame struct{ unit, next int32 }
	marks, inputHashes := make([]byte, len(r.Instances)), make([]string, len(r.Instances))
	var stack []frame
	cycles := 0
	for start := range r.Instances {
		if marks[start] != unseen || r.Instances[start].Spec == nil {
			continue
		}
		marks[start], stack = open, append(stack, frame{unit: int32(start)})
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			unit := &r.Instances[top.unit]
			if int(top.next) == len(unit.Needs) {
				inputHashes[top.unit] = unit.hashInputs(inputHashes)
				marks[top.unit], stack = done, stack[:len(stack)-1]
				continue
			}
			to := unit.Needs[top.next].To
			top.next++
			if marks[to] == unseen {
				marks[to], stack = open, append(stack, frame{unit: to})
			} else if marks[to] == open && cycles < 10 {
				cycles++
				var ids []string
				for _, f := range stack[slices.IndexFunc(stack, func(f frame) bool { return f.unit == to }):] {
					ids = append(ids, r.Instances[f.unit].ID)
				}
				path, _, _ := strings.Cut(ids[0], "@")
				r.errorf(r.byPath[path][0].at, "dependency cycle: %s → %s", strings.Join(ids, " → "), ids[0])
			}
		}
	}
}

// hashInputs sets the trigger hash and returns the input hash. Neither holds an id, so a rename moves nothing.
func (unit *Instance) hashInputs(inputHashes []string) string {
	var triggers []string
	for _, edge := range unit.Needs {
		if edge.Triggers {
			triggers = append(triggers, inputHashes[edge.To])
		}
	}
	if len(triggers) == 0 {
		return unit.Spec.Hash
	}
	slices.Sort(triggers)
	unit.TriggerHash = hashHex([]byte(strings.Join(triggers, "")))
	return hashHex([]byte(unit.Spec.Hash + unit.TriggerHash))
}
