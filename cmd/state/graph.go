package main

import (
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
)

type graphCmd struct {
	Targets    []string `arg:"" optional:"" name:"target" help:"Where to start; by default every unit."`
	Dependents bool     `help:"Follow what depends on them, not what they depend on."`
}

func (graphCmd) formats() []string { return []string{"tree", "dot", "mermaid", "json"} }

func (graphCmd) Help() string {
	return `--format is tree, dot, mermaid or json. Examples:

  state graph schema --dependents
  state graph -o dot | dot -Tsvg > graph.svg`
}

func (c graphCmd) Run(e *env) error {
	if _, err := e.openProject(need{manifest: true}); err != nil {
		return err
	}
	var graph *report.Graph
	err := txn.Read(e.ctx, e.store, func(tx *txn.Tx) (err error) { graph, err = report.ReadGraph(tx, c.Targets, c.Dependents); return err })
	if err != nil {
		return err
	}
	return e.report(graph, func() {
		map[string]func(*report.Graph){"tree": e.stdout.Tree, "dot": e.stdout.DOT, "mermaid": e.stdout.Mermaid}[e.Format](graph)
	})
}
