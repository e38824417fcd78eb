package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

const maxCyclesReported = 10

// hashTriggers visits each unit after all that it needs, and reports the cycles that prevent that.
func (r *reader) hashTriggers() {
	walk := triggerWalk{
		reader:      r,
		marks:       make([]mark, len(r.Instances)),
		inputHashes: make([]string, len(r.Instances)),
		shared:      map[string]string{},
	}
	for unit := range r.Instances {
		if walk.marks[unit] == unseen && r.Instances[unit].Spec != nil {
			walk.from(int32(unit))
		}
	}
}

// A triggerWalk is a depth-first search. It keeps its own stack, since a chain has no limit.
type triggerWalk struct {
	*reader
	marks       []mark            // by instance
	inputHashes []string          // by instance
	shared      map[string]string // trigger hashes by their edges, where those have a junction
	stack       []frame
	cycles      int
}

type mark byte

const (
	unseen mark = iota
	onStack
	hashed
)

// A frame is a unit on the stack, with the edge to follow next.
type frame struct{ unit, nextEdge int32 }

func (w *triggerWalk) from(start int32) {
	w.push(start)
	for len(w.stack) > 0 {
		top := &w.stack[len(w.stack)-1]
		needs := w.Instances[top.unit].Needs
		if int(top.nextEdge) == len(needs) {
			w.hashAndPop()
			continue
		}
		needed := needs[top.nextEdge].To
		top.nextEdge++
		switch w.marks[needed] {
		case unseen:
			w.push(needed)
		case onStack:
			w.reportCycle(needed)
		case hashed:
		}
	}
}

func (w *triggerWalk) push(unit int32) {
	w.marks[unit] = onStack
	w.stack = append(w.stack, frame{unit: unit})
}

func (w *triggerWalk) hashAndPop() {
	unit := w.stack[len(w.stack)-1].unit
	if w.Instances[unit].Type != Junction {
		w.inputHashes[unit] = w.hashInputs(&w.Instances[unit])
	}
	w.noteAwaitedTriggers(&w.Instances[unit])
	w.marks[unit] = hashed
	w.stack = w.stack[:len(w.stack)-1]
}

func (w *triggerWalk) noteAwaitedTriggers(unit *Instance) {
	unit.TriggersAwaitFacts = len(w.FactUses) > 0 && slices.ContainsFunc(unit.Needs, func(e Edge) bool {
		needed := &w.Instances[e.To]
		mayTrigger := e.Triggers || unit.Type == Junction // that is up to the edge which leads to the junction
		return mayTrigger && (needed.Spec.AwaitsFacts() || needed.TriggersAwaitFacts)
	})
}

// reportCycle names the units from this one to the top of the stack.
func (w *triggerWalk) reportCycle(unit int32) {
	if w.cycles == maxCyclesReported {
		return
	}
	w.cycles++
	start := slices.IndexFunc(w.stack, func(f frame) bool { return f.unit == unit })
	var ids []string
	for _, f := range w.stack[start:] {
		if w.Instances[f.unit].Type != Junction {
			ids = append(ids, w.Instances[f.unit].ID)
		}
	}
	path := ledger.UnitID(ids[0]).Path()
	w.Errorf(w.byPath[path][0].at, "dependency cycle: %s → %s", strings.Join(ids, " → "), ids[0])
}

// hashInputs sets the trigger hash and returns the input hash. Neither holds an id, so a rename moves nothing.
func (w *triggerWalk) hashInputs(unit *Instance) string {
	var triggers []int32
	for _, edge := range unit.Needs {
		if edge.Triggers {
			triggers = append(triggers, edge.To)
		}
	}
	if len(triggers) == 0 {
		return unit.Spec.Hash
	}
	if last := triggers[len(triggers)-1]; w.Instances[last].Type == Junction {
		unit.TriggerHash = w.hashThroughJunctions(triggers)
	} else {
		unit.TriggerHash = w.hashAll(triggers)
	}
	return hashHex([]byte(unit.Spec.Hash + unit.TriggerHash))
}

func (w *triggerWalk) hashThroughJunctions(triggers []int32) string {
	key := fmt.Sprint(triggers)
	if w.shared[key] != "" {
		return w.shared[key]
	}
	var units []int32
	for _, trigger := range triggers {
		if w.Instances[trigger].Type != Junction {
			units = append(units, trigger)
			continue
		}
		for _, member := range w.Instances[trigger].Needs {
			units = append(units, member.To)
		}
	}
	slices.Sort(units)
	w.shared[key] = w.hashAll(slices.Compact(units))
	return w.shared[key]
}

func (w *triggerWalk) hashAll(units []int32) string {
	hashes := make([]string, len(units))
	for i, unit := range units {
		// Only the run of one of these triggers anything, since a plan may well leave its edit unapplied.
		if in := &w.Instances[unit]; !in.Manual && in.Type != resource.AroundType {
			hashes[i] = w.inputHashes[unit]
		}
	}
	slices.Sort(hashes)
	return hashHex([]byte(strings.Join(hashes, "")))
}
