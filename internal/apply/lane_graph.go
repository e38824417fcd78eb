package apply

import "slices"

// A vertex is a lane, or a unit that order passes through.
type vertex struct {
	lane       *lane
	waitsFor   []*vertex
	index, low int
	onStack    bool
}

// A laneGraph says which lanes wait for which.
type laneGraph struct {
	byLane map[*lane]*vertex
	byNode map[*node]*vertex
}

func newLaneGraph(phases []*phase, lanes []*lane) laneGraph {
	g := laneGraph{map[*lane]*vertex{}, map[*node]*vertex{}}
	for _, l := range lanes {
		g.byLane[l] = &vertex{lane: l}
	}
	for _, p := range phases {
		for _, n := range p.nodes {
			then := g.vertexOf(n)
			for _, first := range n.waitsFor {
				then.waitsFor = append(then.waitsFor, g.vertexOf(first))
			}
		}
	}
	if last := len(phases) - 1; last > 0 && phases[last].destroys() {
		g.cleanUpLast(phases[0], phases[last])
	}
	return g
}

func (g laneGraph) vertexOf(n *node) *vertex {
	if n.lane != nil {
		return g.byLane[n.lane]
	}
	if g.byNode[n] == nil {
		g.byNode[n] = &vertex{}
	}
	return g.byNode[n]
}

// cleanUpLast is for a machine that has only ghosts left. It may be another's old name or address, and is cleaned
// up after that one.
func (g laneGraph) cleanUpLast(updates, cleanUp *phase) {
	seen := map[*lane]bool{}
	updatedAt := map[string][]*vertex{}
	for _, n := range firstOfEachLane(updates.steps, seen) {
		for _, place := range placesOf(n.unit) {
			updatedAt[place] = append(updatedAt[place], g.vertexOf(n))
		}
	}
	for _, n := range firstOfEachLane(cleanUp.steps, seen) {
		onlyGhosts := g.vertexOf(n)
		for _, place := range placesOf(n.unit) {
			onlyGhosts.waitsFor = append(onlyGhosts.waitsFor, updatedAt[place]...)
		}
	}
}

// firstOfEachLane passes over the lanes that were seen, and adds to those.
func firstOfEachLane(steps []*node, seen map[*lane]bool) []*node {
	var firsts []*node
	for _, n := range steps {
		if !seen[n.lane] {
			seen[n.lane] = true
			firsts = append(firsts, n)
		}
	}
	return firsts
}

// groups returns the lanes that wait for each other, each group after all that it waits for.
// Lanes are tried in the order given.
func (g laneGraph) groups(lanes []*lane, order func(a, b *lane) int) [][]*lane {
	var search tarjan
	for _, l := range slices.SortedFunc(slices.Values(lanes), order) {
		if v := g.byLane[l]; v.index == 0 {
			search.visit(v)
		}
	}
	return search.groups
}

// tarjan is that algorithm for strongly connected components.
type tarjan struct {
	stack   []*vertex
	visited int
	groups  [][]*lane
}

func (t *tarjan) visit(v *vertex) {
	t.visited++
	v.index = t.visited
	v.low = t.visited
	v.onStack = true
	start := len(t.stack)
	t.stack = append(t.stack, v)
	for _, next := range v.waitsFor {
		if next.index == 0 {
			t.visit(next)
		}
		if next.onStack {
			v.low = min(v.low, next.low)
		}
	}
	if v.low < v.index {
		return
	}
	var group []*lane
	for _, member := range t.stack[start:] {
		member.onStack = false
		if member.lane != nil {
			group = append(group, member.lane)
		}
	}
	t.stack = t.stack[:start]
	t.groups = append(t.groups, group)
}
