package report

import (
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

// A Graph is some units with all that they depend on, or all that depends on them.
type Graph struct {
	Dependents bool     `json:"dependents"`
	Roots      []string `json:"roots"` // where a tree starts
	Nodes      []Node   `json:"nodes"`
	Edges      []Edge   `json:"edges"`
}

// A Node is a unit of a graph.
type Node struct {
	ID        string  `json:"id"`
	Parent    *string `json:"parent"`
	Condition string  `json:"condition"`
}

// An Edge is a row of the edges view.
type Edge struct {
	ID    string `json:"id"`
	Needs string `json:"needs"`
	Kind  string `json:"kind"`
}

// ReadGraph starts from the units beneath the targets, or from all.
func ReadGraph(tx *txn.Tx, targets []string, dependents bool) (*Graph, error) {
	keys, err := ledger.Resolve(tx, targets)
	if err != nil {
		return nil, err
	}
	direction := strings.NewReplacer("{from}", "unit", "{to}", "needs")
	if dependents {
		direction = strings.NewReplacer("{from}", "needs", "{to}", "unit")
	}
	reached := direction.Replace(`
		WITH RECURSIVE reached(key) AS (
		  SELECT instance FROM state WHERE ?1 = '[]'
		  UNION SELECT instance FROM state WHERE instance IN (` + ledger.BeneathSQL + `)
		  UNION SELECT {to} FROM reached CROSS JOIN dependency ON {from} = key)`)
	g := &Graph{Dependents: dependents, Roots: []string{}, Nodes: []Node{}, Edges: []Edge{}}
	led := map[string]bool{}
	var edge Edge
	for range tx.Query(reached+direction.Replace(`
		SELECT u.id, n.id, iif(triggers, 'triggers', 'depends_on') FROM reached r
		CROSS JOIN dependency ON {from} = r.key CROSS JOIN instance u ON u.key = unit CROSS JOIN instance n ON n.key = needs
		ORDER BY 1, 2`), txn.JSON(keys)).Each(&edge.ID, &edge.Needs, &edge.Kind) {
		if g.Edges = append(g.Edges, edge); dependents {
			led[edge.ID] = true
		} else {
			led[edge.Needs] = true
		}
	}
	var node Node
	for range tx.Query(reached+`
		SELECT i.id, p.id, s.condition FROM reached r
		CROSS JOIN instance i ON i.key = r.key CROSS JOIN state s ON s.instance = r.key LEFT JOIN instance p ON p.key = i.parent
		ORDER BY 1`, txn.JSON(keys)).Each(&node.ID, &node.Parent, &node.Condition) {
		if g.Nodes = append(g.Nodes, node); !led[node.ID] {
			g.Roots = append(g.Roots, node.ID)
		}
	}
	return g, nil
}
