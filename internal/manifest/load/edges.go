package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
)

func (g *graph) writeEdges(tx *db.Tx) {
	var edges []edge
	for n := range g.all() {
		if !n.isSettled {
			edges = g.appendEdges(edges[:0], n)
			n.writeEdges(tx, edges)
		}
	}
}

// appendEdges works out, for the planner, which composite each edge would open in either direction.
func (g *graph) appendEdges(edges []edge, n *node) []edge {
	for _, e := range n.needs {
		to := &g.nodes[e.To]
		edges = append(edges, edge{Needs: to.key, Triggers: e.Triggers, Opens: opened(to, n), OpensBack: opened(n, to)})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.Needs, b.Needs) })
	return edges
}

// opened is the parent of a unit that is pulled in, or 0 if the puller is beneath that too.
func opened(pulled, puller *node) int64 {
	path := strings.TrimPrefix(puller.ID.String(), "@") // a junction's id starts with @
	if rest, ok := strings.CutPrefix(path, pulled.ID.Parent().String()); ok && strings.HasPrefix(rest, "/") {
		return 0
	}
	return pulled.Parent
}

// writeEdges merges two lists that are in order of what they need.
func (n *node) writeEdges(tx *db.Tx, wanted []edge) {
	var have []edge
	if n.before != nil {
		have = n.before.edges
	}
	for _, e := range wanted {
		for len(have) > 0 && have[0].Needs < e.Needs {
			n.deleteEdge(tx, have[0])
			have = have[1:]
		}
		unchanged := len(have) > 0 && have[0] == e
		if len(have) > 0 && have[0].Needs == e.Needs {
			have = have[1:]
		}
		if !unchanged {
			tx.Insert(`INSERT OR REPLACE INTO dependency (unit, needs, triggers, opens, opens_back)`,
				n.key, e.Needs, e.Triggers, db.Null(e.Opens), db.Null(e.OpensBack))
		}
	}
	for _, e := range have {
		n.deleteEdge(tx, e)
	}
}

func (n *node) deleteEdge(tx *db.Tx, e edge) {
	tx.Exec(`DELETE FROM dependency WHERE unit = ? AND needs = ?`, n.key, e.Needs)
}
