package load

import (
	"iter"
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
)

// A node is an instance that the store will hold: one of the manifest, a ghost, or what a ghost keeps.
type node struct {
	key int64
	row
	declared  *manifest.Instance // nil unless it is in the manifest
	before    *stored            // nil if it is new, or settled
	needs     []manifest.Edge    // by index into graph.nodes
	isSettled bool               // the store has the same digest, so nothing needs writing

	changedFacts []ledger.FactChange // those that it uses, since the last load
}

func (n *node) isLiveUnit() bool { return n.IsUnit && n.declared != nil }
func (n *node) isGhost() bool    { return n.IsUnit && n.declared == nil }
func (n *node) isNew() bool      { return n.before == nil && !n.isSettled }
func (r *row) isJunction() bool  { return r.Type == manifest.Junction }

type graph struct {
	nodes      []node                  // a composite comes before what is beneath it
	composites map[ledger.UnitID]int64 // their keys, by id
	stored     map[identity]*stored    // what isn't settled; what is left here at the end is dropped
	nextKey    int64
}

func storeGraph(tx *db.Tx, m *manifest.Manifest, result *Result) {
	g := &graph{
		nodes:      make([]node, len(m.Instances)),
		composites: map[ledger.UnitID]int64{},
		nextKey:    db.One[int64](tx.Query(`SELECT next_key FROM project`)),
	}
	moveMachines(tx, m)
	hostKeys := storeHosts(tx, m.Machines)
	for i := range m.Instances {
		g.nodes[i] = declaredNode(&m.Instances[i], hostKeys)
	}
	g.measureDepths(0)
	g.compare(tx, m)
	moveUnits(tx, m, g.stored, result)
	for n := range g.all() {
		g.place(n)
	}
	g.addGhosts(tx, result.Moved > 0)
	g.measureDepths(len(m.Instances))
	g.markRenamedTasks(tx)
	g.takeChangedFacts(m)
	g.write(tx, m, result)
	tx.Exec(`UPDATE project SET next_key = ?1 WHERE next_key <> ?1`, g.nextKey)
}

func (g *graph) all() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for i := range g.nodes {
			if !yield(&g.nodes[i]) {
				return
			}
		}
	}
}

// compare settles the nodes whose digest the store has, and reads the rest of what it has.
func (g *graph) compare(tx *db.Tx, m *manifest.Manifest) {
	keys, others := readDigests(tx)
	var bytes summary
	for n := range g.all() {
		n.Digest = bytes.digestOf(&n.row, n.declared, m.Instances)
		n.key, n.isSettled = keys[n.Digest]
		delete(keys, n.Digest)
	}
	others = slices.AppendSeq(others, maps.Values(keys))
	g.stored = readStored(tx, others)
	if !movesAny(m, g.stored) {
		return
	}
	// A unit may move into the place of any other, and then the edges to that one go.
	for n := range g.all() {
		if n.isSettled {
			others = append(others, n.key)
			n.isSettled = false
		}
	}
	g.stored = readStored(tx, others)
}

// place gives a node its key and its parent's.
func (g *graph) place(n *node) {
	if !n.isSettled {
		n.before = g.stored[n.identity()]
		n.key = g.keyFor(n)
	}
	if !n.isJunction() {
		n.Parent = g.compositeKey(n.ID.Parent())
	}
	if n.Type == manifest.Composite {
		g.composites[n.ID] = n.key
	}
}

func (g *graph) keyFor(n *node) int64 {
	if n.before != nil {
		delete(g.stored, n.identity())
		return n.before.Key
	}
	g.nextKey++
	if n.isJunction() {
		return 1 - g.nextKey
	}
	return g.nextKey - 1
}

// keep adds what isn't in the manifest, and returns its index.
func (g *graph) keep(r row) int32 {
	n := node{row: r}
	n.Digest = 0
	n.Manual = false     // nothing is left to name it by, so it is cleaned up like any other
	if n.awaitsFacts() { // its clean-up goes by its record
		n.Unsupported = ""
	}
	g.place(&n)
	g.nodes = append(g.nodes, n)
	return int32(len(g.nodes) - 1)
}

// compositeKey adds the composite as a leftover if the manifest no longer has it. The project's own key is 0.
func (g *graph) compositeKey(id ledger.UnitID) int64 {
	if id != "" && g.composites[id] == 0 {
		g.keep(row{ID: id, Type: manifest.Composite, Tags: "[]", Leftover: true})
	}
	return g.composites[id]
}

func declaredNode(in *manifest.Instance, hostKeys map[string]int64) node {
	r := row{
		ID:          ledger.UnitID(in.ID),
		Type:        in.Type,
		Tags:        db.JSON(in.Tags),
		Family:      in.Family,
		Description: in.Description,
		Manual:      in.Manual,
		Latest:      in.Latest,
	}
	if in.Spec != nil {
		r.IsUnit = true
		r.Machine = in.Machine
		r.Host = hostKeys[in.Machine]
		r.TimeoutMS = in.Timeout.Milliseconds()
		if in.Settle != nil {
			r.SettleMS = in.Settle.Milliseconds()
			r.HasSettle = true
		}
		r.Checkable = in.Spec.Checkable()
		r.Assertion = in.Spec.Assertion()
		r.Unsupported = in.Spec.Unsupported
		r.PreventDestroy = in.PreventDestroy
		r.KeepDiffs = in.KeepDiffs
		r.Destroy = in.Destroy
		if len(in.IgnoreDrift) > 0 {
			r.IgnoreDrift = db.JSON(in.IgnoreDrift)
		}
	}
	return node{row: r, declared: in, needs: in.Needs}
}
