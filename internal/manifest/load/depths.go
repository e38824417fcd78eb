package load

import "github.com/state/state/internal/manifest"

// measureDepths sets the length of each unit's longest chain of dependencies, without recursion. It begins at a node,
// since those before it have theirs.
func (g *graph) measureDepths(from int) {
	type frame struct{ node, next int32 }
	visited := make([]bool, len(g.nodes))
	var stack []frame
	visit := func(index int32) {
		if int(index) >= from && !visited[index] {
			visited[index] = true
			stack = append(stack, frame{node: index})
		}
	}
	for start := from; start < len(g.nodes); start++ {
		visit(int32(start))
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			n := &g.nodes[top.node]
			if int(top.next) < len(n.needs) {
				to := n.needs[top.next].To
				top.next++
				visit(to)
				continue
			}
			n.Depth = g.depthAbove(n.needs)
			stack = stack[:len(stack)-1]
		}
	}
}

// depthAbove counts no level for a junction, whose own depth is that of a unit in its place.
func (g *graph) depthAbove(needs []manifest.Edge) int64 {
	var depth int64
	for _, e := range needs {
		if needed := &g.nodes[e.To]; needed.isJunction() {
			depth = max(depth, needed.Depth)
		} else {
			depth = max(depth, needed.Depth+1)
		}
	}
	return depth
}
