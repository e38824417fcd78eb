package report

import (
	_ "embed" // for the SQL

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

//go:embed sql/graph_reached.sql
var graphReachedSQL string

// A Graph is some units with all that they depend on, or all that depends on them.
type Graph struct {
	Dependents bool            `json:"dependents"`
	Roots      []ledger.UnitID `json:"roots"` // where a tree starts
	Nodes      []Node          `json:"nodes"`
	Edges      []Edge          `json:"edges"`
}

// A Node is a unit of a graph.
type Node struct {
	ID        ledger.UnitID    `json:"id"`
	Parent    *ledger.UnitID   `json:"parent"`
	Condition ledger.Condition `json:"condition"`
	Assertion bool             `json:"assertion"`
}

// An Edge is a row of the edges view.
type Edge struct {
	ID    ledger.UnitID `json:"id"`
	Needs ledger.UnitID `json:"needs"`
	Kind  EdgeKind      `json:"kind"`
}

// An EdgeKind is the key of the manifest that an edge comes from.
type EdgeKind string

// The kinds of edge.
const (
	DependsOn EdgeKind = "depends_on"
	Triggers  EdgeKind = "triggers"
)

// Ends gives an edge's units in the direction that the graph follows.
func (g *Graph) Ends(edge Edge) (from, to ledger.UnitID) {
	if g.Dependents {
		return edge.Needs, edge.ID
	}
	return edge.ID, edge.Needs
}

// The units whose keys are in the JSON array ?1.
const graphNodesSQL = `
	SELECT i.id, parent.id AS parent, s.condition, i.assertion
	FROM json_each(?1) reached
	CROSS JOIN instance i ON i.key = reached.value
	CROSS JOIN internal_shown_state s ON s.instance = i.key
	LEFT JOIN instance parent ON parent.key = i.parent
	ORDER BY i.id`

// The edges that lead on from the units whose keys are in the JSON array ?1.
// ?2: true for those to their dependents, false for those to their dependencies.
const graphEdgesSQL = `
	WITH reached(id) AS (
	  SELECT i.id FROM json_each(?1) named CROSS JOIN instance i ON i.key = named.value
	)
	SELECT e.id, e.needs, e.kind FROM reached CROSS JOIN edges e ON e.id = reached.id WHERE NOT ?2
	UNION ALL
	SELECT e.id, e.needs, e.kind FROM reached CROSS JOIN edges e ON e.needs = reached.id WHERE ?2
	ORDER BY 1, 2`

// ReadGraph starts from the units beneath the targets, or from all.
func ReadGraph(tx *db.Tx, targets []string, dependents bool) (*Graph, error) {
	keys, err := ledger.Resolve(tx, targets)
	if err != nil {
		return nil, err
	}
	starts := ledger.Beneath(tx, keys)
	fromAll := len(targets) == 0
	reached := db.JSON(db.All[int64](tx.Query(graphReachedSQL, fromAll, db.JSON(starts), dependents)))
	graph := &Graph{
		Dependents: dependents,
		Nodes:      db.All[Node](tx.Query(graphNodesSQL, reached)),
		Edges:      db.All[Edge](tx.Query(graphEdgesSQL, reached, dependents)),
	}
	graph.Roots = graph.findRoots()
	return graph, nil
}

// findRoots lists the units that no edge leads to.
func (g *Graph) findRoots() []ledger.UnitID {
	ledTo := map[ledger.UnitID]bool{}
	for _, edge := range g.Edges {
		_, to := g.Ends(edge)
		ledTo[to] = true
	}
	roots := []ledger.UnitID{}
	for _, node := range g.Nodes {
		if !ledTo[node.ID] {
			roots = append(roots, node.ID)
		}
	}
	return roots
}
