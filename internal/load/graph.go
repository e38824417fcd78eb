package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/txn"
)

// A node is an instance that the store will hold: one of the manifest, a ghost, or a ghost's composite.
type node struct {
	key int64
	row
	declared *manifest.Instance // nil unless it is in the manifest
	before   *stored            // nil if it is new
	needs    []manifest.Edge    // by index into graph.nodes
	parentID string
}

type graph struct {
	nodes   []node // a composite comes before what is beneath it
	byID    map[identity]int32
	stored  map[identity]*stored // what is left here at the end is dropped
	nextKey int64
}

func storeGraph(tx *txn.Tx, m *manifest.Manifest, result *Result) {
	g := &graph{nodes: make([]node, 0, len(m.Instances)), byID: make(map[identity]int32, len(m.Instances)), stored: readStored(tx)}
	tx.Query(`SELECT next_key FROM project`).First(&g.nextKey)
	applyMoves(tx, m, g.stored, result)
	hostKeys, endpoints := storeHosts(tx, m.Machines)
	for i := range m.Instances {
		g.addDeclared(&m.Instances[i], hostKeys)
	}
	g.addGhosts()
	g.measureDepths()
	g.markKeptClaims(tx, endpoints)
	result.Warnings = append(result.Warnings, g.contests()...)
	g.write(tx, m, result)
	tx.Exec(`UPDATE project SET next_key = ?1 WHERE next_key <> ?1`, g.nextKey)
}

func (g *graph) add(n node) {
	id := identity{n.id, n.isUnit}
	if n.before = g.stored[id]; n.before != nil {
		n.key = n.before.key
		delete(g.stored, id)
	} else {
		n.key = g.nextKey
		g.nextKey++
	}
	if n.parentID = parentOf(n.id); n.parentID != "" {
		parent := identity{n.parentID, false}
		if _, exists := g.byID[parent]; !exists {
			g.add(node{row: row{id: n.parentID, typeName: manifest.Composite, tags: "[]", leftover: true}})
		}
		n.parent = g.nodes[g.byID[parent]].key
	} else {
		n.parent = 0
	}
	g.byID[id], g.nodes = int32(len(g.nodes)), append(g.nodes, n)
}

func parentOf(id string) string { return id[:max(0, strings.LastIndexByte(id, '/'))] }

func (g *graph) addDeclared(in *manifest.Instance, hostKeys map[string]int64) {
	r := row{id: in.ID, typeName: in.Type, tags: txn.JSON(in.Tags), family: in.Family, description: in.Description}
	if in.Spec != nil {
		r.isUnit, r.machine, r.host, r.timeout = true, in.Machine, hostKeys[in.Machine], in.Timeout.Milliseconds()
		r.checkable, r.assertion, r.unsupported = in.Spec.Checkable(), in.Spec.Assertion(), in.Spec.Unsupported
		r.preventDestroy, r.destroy = in.PreventDestroy, in.Destroy
		if len(in.IgnoreDrift) > 0 {
			r.ignoreDrift = txn.JSON(in.IgnoreDrift)
		}
	}
	g.add(node{row: r, declared: in, needs: in.Needs})
}

// addGhosts keeps each unit that left the manifest with a record, with its composites and its own edges.
func (g *graph) addGhosts() {
	var ghosts []*stored
	for _, s := range g.stored {
		if s.recordedSpec != "" {
			ghosts = append(ghosts, s)
		}
	}
	if len(ghosts) == 0 {
		return
	}
	slices.SortFunc(ghosts, func(a, b *stored) int { return cmp.Compare(a.key, b.key) })
	for _, s := range ghosts {
		g.add(node{row: s.row})
	}
	byKey := make(map[int64]int32, len(g.nodes))
	for i := range g.nodes {
		byKey[g.nodes[i].key] = int32(i)
	}
	for _, s := range ghosts {
		ghost := &g.nodes[byKey[s.key]]
		for _, e := range s.edges {
			if to, stays := byKey[e.needs]; stays {
				ghost.needs = append(ghost.needs, manifest.Edge{To: to, Triggers: e.triggers})
			}
		}
	}
	g.noteFormerTriggers(byKey)
}

// noteFormerTriggers keeps with each new ghost the live units that it triggered, whose edges to it are about to go.
func (g *graph) noteFormerTriggers(byKey map[int64]int32) {
	triggered := map[*node][]int64{}
	for i := range g.nodes {
		if n := &g.nodes[i]; n.declared != nil && n.before != nil {
			for _, e := range n.before.edges {
				if to, stays := byKey[e.needs]; stays && e.triggers && g.nodes[to].declared == nil {
					triggered[&g.nodes[to]] = append(triggered[&g.nodes[to]], n.key)
				}
			}
		}
	}
	for ghost, keys := range triggered {
		ghost.triggered = txn.JSON(keys)
	}
}

// measureDepths sets the length of each unit's longest chain of dependencies, without recursion.
func (g *graph) measureDepths() {
	type frame struct{ node, next int32 }
	visited := make([]bool, len(g.nodes))
	var stack []frame
	for start := range g.nodes {
		if !visited[start] {
			visited[start], stack = true, append(stack, frame{node: int32(start)})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			n := &g.nodes[top.node]
			if int(top.next) < len(n.needs) {
				to := n.needs[top.next].To
				if top.next++; !visited[to] {
					visited[to], stack = true, append(stack, frame{node: to})
				}
				continue
			}
			n.depth = 0
			for _, e := range n.needs {
				n.depth = max(n.depth, g.nodes[e.To].depth+1)
			}
			stack = stack[:len(stack)-1]
		}
	}
}

// edgesOf works out, for the planner, which composite each edge would open in either direction.
func (g *graph) edgesOf(n *node, edges []edge) []edge {
	opened := func(pulled, puller *node) int64 {
		if rest, ok := strings.CutPrefix(puller.id, pulled.parentID); ok && strings.HasPrefix(rest, "/") {
			return 0
		}
		return pulled.parent
	}
	for _, e := range n.needs {
		to := &g.nodes[e.To]
		edges = append(edges, edge{needs: to.key, triggers: e.Triggers, opens: opened(to, n), opensBack: opened(n, to)})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.needs, b.needs) })
	return edges
}
