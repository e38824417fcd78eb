package manifest

import (
	"fmt"
	"slices"

	"github.com/state/state/internal/manifest/yamldoc"
)

const (
	maxInputBytes    = 256 << 20
	maxYAMLBytes     = 32 << 20 // of one file, which the YAML library holds at over twenty times its size
	maxUnits         = 1_000_000
	maxEdges         = 10_000_000
	maxNesting       = 64
	maxTemplateBytes = 16 << 20 // of one value
	maxSubstitutions = 100_000  // in one value
)

// A refusal is an error after which reading on would be pointless or too costly. Read recovers it.
type refusal yamldoc.Problem

func refuse(at yamldoc.Place, format string, args ...any) {
	panic(refusal(at.Problem(fmt.Sprintf(format, args...))))
}

const tooManyUnits = "this takes the manifest past the limit of 1,000,000 units"

type tally struct{ units, composites, depth int }

type countKey struct {
	resource *yamldoc.Node
	machines int
}

// refuseOversize counts what the manifest would expand to, before anything is expanded.
func (r *reader) refuseOversize(top *topLevel) {
	r.Muted = true
	expanded := r.expandedBytes
	var total tally
	for _, e := range slices.Concat(top.resources, top.checks) {
		total.add(r.count(e, scope{}, []*Machine{r.machines[localhost]}, 1), 1, e.At)
	}
	r.Muted = false
	r.expandedBytes = expanded
	clear(r.recipes) // read them again unmuted, so that their errors are reported
	clear(r.counts)
	r.files.bytes -= r.recipeBytes
	r.Instances = make([]Instance, 0, total.units+total.composites+1)
}

func (t *tally) add(other tally, times int, at yamldoc.Place) {
	t.units += other.units * times
	t.composites += other.composites * times
	t.depth = max(t.depth, other.depth)
	if t.units > maxUnits {
		refuse(at, tooManyUnits)
	}
	if t.composites > maxUnits {
		refuse(at, "this takes the manifest past the limit of 1,000,000 composites")
	}
}

// count multiplies wherever the answer didn't depend on an item or an input, and walks only where it did.
func (r *reader) count(e yamldoc.Entry, sc scope, machines []*Machine, level int) tally {
	key := countKey{e.Node, len(machines)}
	total, known := r.counts[key]
	if !known {
		usesBefore := r.scopeUses
		total = r.countItems(e, sc, machines, level)
		if total.composites > 0 && r.scopeUses == usesBefore {
			r.counts[key] = total
		}
	}
	if level-1+total.depth > maxNesting {
		refuse(e.At, "composites are nested past the limit of 64 levels")
	}
	return total
}

func (r *reader) countItems(e yamldoc.Entry, sc scope, machines []*Machine, level int) tally {
	var total tally
	keys := r.Entries(e.Value)
	items, _ := r.forEach(keys, sc, machines)
	for i, item := range items {
		usesBefore := r.scopeUses
		inner := sc.withItem(item)
		one := r.countOne(e, keys, inner, r.machinesToCount(keys, inner, item, machines), level)
		if r.scopeUses == usesBefore { // the other items will count the same
			total.add(one, len(items)-i, e.At)
			break
		}
		total.add(one, 1, e.At)
	}
	return total
}

func (r *reader) machinesToCount(keys []yamldoc.Entry, sc scope, item *item, inherited []*Machine) []*Machine {
	if item != nil && item.machines != nil {
		r.scopeUses++
		return item.machines
	}
	if own, ok := yamldoc.Find(keys, "machine"); ok {
		return r.selectMachines(r.words(own.Value, sc), own.At)
	}
	return inherited
}

func (r *reader) countOne(e yamldoc.Entry, keys []yamldoc.Entry, sc scope, machines []*Machine, level int) tally {
	switch typeName := r.typeOf(e, keys, sc); typeName {
	case Composite, recipeType:
		if level > maxNesting {
			refuse(e.At, "composites are nested past the limit of 64 levels")
		}
		total := tally{composites: 1}
		children, inner := r.children(typeName, e, keys, sc)
		for _, child := range children {
			total.add(r.count(child, inner, machines, level+1), 1, e.At)
		}
		total.depth++
		return total
	case applicationType:
		return tally{units: 1}
	}
	return tally{units: len(machines)}
}
