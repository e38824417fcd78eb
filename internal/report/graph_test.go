package report_test

import (
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
)

func TestAGraphFollowsEdgesOneWay(t *testing.T) {
	cases := []struct {
		name                string
		targets             []string
		dependents          bool
		roots, nodes, edges string
	}{
		{
			name:    "what a unit needs",
			targets: []string{"edge/run@web1"},
			roots:   "[edge/run@web1]",
			nodes:   "[edge/run@web1 edge/site@web1 schema@db1]",
			edges:   "[{edge/run@web1 edge/site@web1 triggers} {edge/site@web1 schema@db1 depends_on}]",
		},
		{
			name:       "what needs a unit",
			targets:    []string{"edge/site@web2"},
			dependents: true,
			roots:      "[edge/site@web2]",
			nodes:      "[edge/run@web2 edge/site@web2]",
			edges:      "[{edge/run@web2 edge/site@web2 triggers}]",
		},
		{
			name:       "a composite is the units beneath it",
			targets:    []string{"edge"},
			dependents: true,
			roots:      "[edge/site@web1 edge/site@web2]",
			nodes:      "[edge/run@web1 edge/run@web2 edge/site@web1 edge/site@web2]",
			edges:      "[{edge/run@web1 edge/site@web1 triggers} {edge/run@web2 edge/site@web2 triggers}]",
		},
		{
			name:  "no target is every unit",
			roots: "[edge/run@web1 edge/run@web2]",
			nodes: "[edge/run@web1 edge/run@web2 edge/site@web1 edge/site@web2 schema@db1]",
			edges: "[{edge/run@web1 edge/site@web1 triggers} {edge/run@web2 edge/site@web2 triggers} " +
				"{edge/site@web1 schema@db1 depends_on} {edge/site@web2 schema@db1 depends_on}]",
		},
	}
	inSnapshot(t, newFleet(t), func(tx *db.Tx) {
		for _, c := range cases {
			graph, err := report.ReadGraph(tx, c.targets, c.dependents)
			testbed.Must(t, err)
			wantPrinted(t, c.name, graph.Roots, c.roots)
			wantPrinted(t, c.name, pluck(graph.Nodes, func(n report.Node) string { return n.ID.String() }), c.nodes)
			wantPrinted(t, c.name, graph.Edges, c.edges)
		}
	})
}
