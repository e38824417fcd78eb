package load

import (
	"cmp"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
)

// A keeper adds the ghosts to a graph.
type keeper struct {
	*graph
	byKey     map[int64]int32
	junctions map[int64]*stored // as the store has them
}

// addGhosts keeps each unit that left the manifest with a record, with its composites and its own edges.
func (g *graph) addGhosts(tx *db.Tx, hasMoved bool) {
	var ghosts []*stored
	for _, s := range g.stored {
		if s.hasRecord() {
			ghosts = append(ghosts, s)
		}
	}
	if len(ghosts) == 0 {
		return
	}
	slices.SortFunc(ghosts, func(a, b *stored) int { return cmp.Compare(a.Key, b.Key) })
	for _, s := range ghosts {
		g.keep(s.row)
	}
	k := keeper{graph: g, byKey: make(map[int64]int32, len(g.nodes)), junctions: g.readJunctions(tx)}
	for i := range g.nodes {
		k.byKey[g.nodes[i].key] = int32(i)
	}
	for _, s := range ghosts {
		edges := s.edges
		if hasMoved { // a junction's id names which composite it is within, and that may no longer hold
			edges = k.direct(edges)
		}
		needs := k.staying(edges)
		g.nodes[k.byKey[s.Key]].needs = needs
	}
	k.noteFormerTriggers()
}

func (g *graph) readJunctions(tx *db.Tx) map[int64]*stored {
	junctions := map[int64]*stored{}
	for _, s := range readStored(tx, db.All[int64](tx.Query(`SELECT key FROM instance WHERE key < 0`))) {
		junctions[s.Key] = s
	}
	return junctions
}

// staying gives the edges whose ends stay. A junction that has left the manifest stays for the ghosts that need it.
func (k *keeper) staying(edges []edge) (needs []manifest.Edge) {
	for _, e := range edges {
		to, stays := k.byKey[e.Needs]
		if junction := k.junctions[e.Needs]; junction != nil && !stays {
			members := k.staying(junction.edges)
			to, stays = k.keep(junction.row), true
			k.nodes[to].needs = members
			k.byKey[e.Needs] = to
		}
		if stays {
			needs = append(needs, manifest.Edge{To: to, Triggers: e.Triggers})
		}
	}
	return needs
}

// direct replaces each edge to a junction with edges to its members.
func (k *keeper) direct(edges []edge) (all []edge) {
	triggers := map[int64]bool{}
	for _, e := range edges {
		members := []edge{e}
		if junction := k.junctions[e.Needs]; junction != nil {
			members = junction.edges
		}
		for _, member := range members {
			triggers[member.Needs] = triggers[member.Needs] || e.Triggers
		}
	}
	for needs, isTrigger := range triggers {
		all = append(all, edge{Needs: needs, Triggers: isTrigger})
	}
	return all
}

// noteFormerTriggers keeps with each new ghost the live units that it triggered, whose edges to it are about to go.
func (k *keeper) noteFormerTriggers() {
	triggered := map[*node][]int64{}
	for n := range k.all() {
		if !n.isLiveUnit() || n.before == nil {
			continue
		}
		triggers := slices.DeleteFunc(slices.Clone(n.before.edges), func(e edge) bool { return !e.Triggers })
		for _, e := range k.direct(triggers) {
			if to, stays := k.byKey[e.Needs]; stays && k.nodes[to].isGhost() {
				ghost := &k.nodes[to]
				triggered[ghost] = append(triggered[ghost], n.key)
			}
		}
	}
	for ghost, keys := range triggered {
		ghost.Triggered = db.JSON(keys)
	}
}
