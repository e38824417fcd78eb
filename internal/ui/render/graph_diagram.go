package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
)

var conditionFills = map[ledger.Condition]string{
	ledger.Undeployed: "#dbe9fb",
	ledger.Applying:   "#dbe9fb",
	ledger.Current:    "#d8f0dc",
	ledger.Drifted:    "#ffd9ae",
	ledger.Failed:     "#f9c6c6",
	ledger.Changed:    "#fdf1c7",
	ledger.Ghost:      "#e4e0ea",
}

const dotHeader = `digraph state {
  rankdir=RL;
  fontname="sans-serif";
  node [shape=box, style="rounded,filled", fontname="sans-serif"];
  edge [fontname="sans-serif", fontsize=10];`

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(id ledger.UnitID) string { return dotEscapes.Replace(Safe(id.String())) }

// DOT writes a graph for Graphviz, with a box around the units of each composite. An arrow points at what is needed.
func (s Screen) DOT(graph *report.Graph) {
	s.Linef(dotHeader)
	byParent := map[ledger.UnitID][]report.Node{}
	for _, node := range graph.Nodes {
		parent := orEmpty(node.Parent)
		byParent[parent] = append(byParent[parent], node)
	}
	for i, parent := range slices.Sorted(maps.Keys(byParent)) {
		if parent == "" {
			s.dotNodes(parent, byParent[parent])
			continue
		}
		s.Linef("  subgraph cluster_%d {", i)
		s.Linef(`  label="%s"; style=rounded; color=gray;`, dotText(parent))
		s.dotNodes(parent, byParent[parent])
		s.Linef("  }")
	}
	for _, edge := range graph.Edges {
		style := ""
		if edge.Kind == report.Triggers {
			style = ` [style=dashed, label="trigger"]`
		}
		s.Linef(`  "%s" -> "%s"%s;`, dotText(edge.ID), dotText(edge.Needs), style)
	}
	s.Linef("}")
}

func (s Screen) dotNodes(parent ledger.UnitID, nodes []report.Node) {
	for _, node := range nodes {
		name := strings.TrimPrefix(dotText(node.ID), dotText(parent)+"/")
		fill := conditionFills[node.Condition]
		s.Linef(`  "%s" [label="%s\n%s", fillcolor="%s"];`, dotText(node.ID), name, node.Condition, fill)
	}
}

var mermaidEscapes = strings.NewReplacer(
	"#", "#35;",
	`"`, "#quot;",
	"<", "#lt;",
	">", "#gt;",
	"&", "#amp;",
	"`", "#96;",
)

// Mermaid writes a graph as a flowchart.
func (s Screen) Mermaid(graph *report.Graph) {
	s.Linef("flowchart RL")
	names := map[ledger.UnitID]string{}
	used := map[ledger.Condition]bool{}
	for i, node := range graph.Nodes {
		names[node.ID] = fmt.Sprint("n", i)
		used[node.Condition] = true
		label := mermaidEscapes.Replace(Safe(node.ID.String()))
		s.Linef(`  %s["%s<br>%s"]:::%[3]s`, names[node.ID], label, node.Condition)
	}
	for _, edge := range graph.Edges {
		arrow := "-->"
		if edge.Kind == report.Triggers {
			arrow = "-. trigger .->"
		}
		s.Linef("  %s %s %s", names[edge.ID], arrow, names[edge.Needs])
	}
	for _, condition := range report.Conditions {
		if used[condition] {
			s.Linef("  classDef %s fill:%s,color:#111", condition, conditionFills[condition])
		}
	}
}
