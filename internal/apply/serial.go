package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/planner"
)

// A vertex is a lane, or a unit that order passes through.
type vertex struct {
	lane       *lane
	waitsFor   []*vertex
	index, low int
	onStack    bool
}

// serialBatches puts machines in batches of at most size, each after those that it waits for.
// Machines that wait for each other must share a batch.
func serialBatches(phases []*phase, lanes []*lane, size int) ([][]*lane, error) {
	var batches [][]*lane
	var pending []*lane // applications, which join the batch of the first machine after them
	room := 0
	for _, group := range dependencyGroups(phases, lanes) {
		var machines []string
		for _, l := range group {
			if l.host != nil {
				machines = append(machines, l.name)
			}
		}
		if pending = append(pending, group...); len(machines) == 0 {
			continue
		}
		if len(machines) > size {
			slices.Sort(machines)
			return nil, fmt.Errorf("--serial %d is impossible: the steps on %s depend on each other, so these machines can't be done one after another; use --serial %d, or --machine",
				size, strings.Join(machines, ", "), len(machines))
		}
		if len(machines) > room {
			batches, room = append(batches, nil), size
		}
		room -= len(machines)
		batches[len(batches)-1], pending = append(batches[len(batches)-1], pending...), nil
	}
	if pending != nil {
		batches = append(batches, pending)
	}
	return batches, nil
}

// dependencyGroups returns the strongly connected components by Tarjan's algorithm, which finds
// each after all that it waits for. Lanes are tried in order of name.
func dependencyGroups(phases []*phase, lanes []*lane) (groups [][]*lane) {
	byLane, byNode := map[*lane]*vertex{}, map[*node]*vertex{}
	for _, l := range lanes {
		byLane[l] = &vertex{lane: l}
	}
	at := func(n *node) *vertex {
		if n.lane != nil {
			return byLane[n.lane]
		}
		if byNode[n] == nil {
			byNode[n] = &vertex{}
		}
		return byNode[n]
	}
	for _, p := range phases {
		for _, n := range p.nodes {
			for _, first := range n.waitsFor {
				at(n).waitsFor = append(at(n).waitsFor, at(first))
			}
		}
	}
	// A machine that has only ghosts left may be another's old name or address, and is cleaned up after that one.
	updated, updatedAt := map[*lane]bool{}, map[string][]*vertex{}
	if last := len(phases) - 1; last > 0 && phases[last].name == planner.Destroy {
		for _, n := range phases[0].steps {
			if !updated[n.lane] && n.lane.host != nil {
				for _, name := range []string{"@" + n.lane.name, n.lane.host.Address()} {
					updatedAt[name] = append(updatedAt[name], at(n))
				}
			}
			updated[n.lane] = true
		}
	}
	for _, l := range lanes {
		if !updated[l] && l.host != nil {
			byLane[l].waitsFor = slices.Concat(byLane[l].waitsFor, updatedAt["@"+l.name], updatedAt[l.host.Address()])
		}
	}
	var stack []*vertex
	var visit func(*vertex)
	visited := 0
	visit = func(v *vertex) {
		visited++
		v.index, v.low, v.onStack = visited, visited, true
		start := len(stack)
		stack = append(stack, v)
		for _, next := range v.waitsFor {
			if next.index == 0 {
				visit(next)
			}
			if next.onStack {
				v.low = min(v.low, next.low)
			}
		}
		if v.low < v.index {
			return
		}
		var group []*lane
		for _, member := range stack[start:] {
			if member.onStack = false; member.lane != nil {
				group = append(group, member.lane)
			}
		}
		stack, groups = stack[:start], append(groups, group)
	}
	for _, l := range slices.SortedFunc(slices.Values(lanes), func(a, b *lane) int { return strings.Compare(a.name, b.name) }) {
		if byLane[l].index == 0 {
			visit(byLane[l])
		}
	}
	return groups
}
