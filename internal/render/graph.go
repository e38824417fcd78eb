package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/report"
)

// Tree writes a graph as trees. A unit that was shown before isn't opened again.
func (s Screen) Tree(g *report.Graph) {
	const deepestIndent = 40 // past this a chain starts a tree of its own, or the text would grow with its square
	type branch struct{ id, note string }
	conditions, branches, opened := map[string]string{}, map[string][]branch{}, map[string]bool{}
	for _, node := range g.Nodes {
		conditions[node.ID] = node.Condition
	}
	for _, edge := range g.Edges {
		from, to, note := edge.ID, edge.Needs, ""
		if g.Dependents {
			from, to = to, from
		}
		if edge.Kind == "triggers" {
			note = " (trigger)"
		}
		branches[from] = append(branches[from], branch{to, note})
	}
	roots := slices.Clone(g.Roots)
	var write func(b branch, stem, indent string, depth int)
	write = func(b branch, stem, indent string, depth int) {
		children := branches[b.id]
		switch {
		case len(children) == 0:
		case opened[b.id]:
			children, b.note = nil, b.note+" (see above)"
		case depth == deepestIndent:
			children, b.note, roots = nil, b.note+" (see below)", append(roots, b.id)
		default:
			opened[b.id] = true
		}
		s.Linef("%s%s [%s]%s", stem, Safe(b.id), s.word(conditions[b.id], 0), b.note)
		for i, child := range children {
			if i == len(children)-1 {
				write(child, indent+"└─ ", indent+"   ", depth+1)
			} else {
				write(child, indent+"├─ ", indent+"│  ", depth+1)
			}
		}
	}
	for i := 0; i < len(roots); i++ {
		if !opened[roots[i]] {
			write(branch{id: roots[i]}, "", "", 0)
		}
	}
}

var conditionFills = map[string]string{
	"current": "#d8f0dc", "undeployed": "#dbe9fb", "changed": "#fdf1c7", "drifted": "#ffd9ae", "failed": "#f9c6c6", "ghost": "#e4e0ea",
}

// DOT writes a graph for Graphviz, with a box around the units of each composite. An arrow points at what is needed.
func (s Screen) DOT(g *report.Graph) {
	escape := func(text string) string {
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(Safe(text))
	}
	s.Linef("digraph state {\n  rankdir=RL;\n  fontname=\"sans-serif\";\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];\n  edge [fontname=\"sans-serif\", fontsize=10];")
	byParent := map[string][]report.Node{}
	for _, node := range g.Nodes {
		byParent[orEmpty(node.Parent)] = append(byParent[orEmpty(node.Parent)], node)
	}
	for i, parent := range slices.Sorted(maps.Keys(byParent)) {
		if parent != "" {
			s.Linef("  subgraph cluster_%d {\n  label=\"%s\"; style=rounded; color=gray;", i, escape(parent))
		}
		for _, node := range byParent[parent] {
			s.Linef(`  "%s" [label="%s\n%s", fillcolor="%s"];`,
				escape(node.ID), escape(strings.TrimPrefix(node.ID, parent+"/")), node.Condition, conditionFills[node.Condition])
		}
		if parent != "" {
			s.Linef("  }")
		}
	}
	for _, edge := range g.Edges {
		style := ""
		if edge.Kind == "triggers" {
			style = ` [style=dashed, label="trigger"]`
		}
		s.Linef(`  "%s" -> "%s"%s;`, escape(edge.ID), escape(edge.Needs), style)
	}
	s.Linef("}")
}

// Mermaid writes a graph as a flowchart.
func (s Screen) Mermaid(g *report.Graph) {
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")
	names := map[string]string{}
	s.Linef("flowchart RL")
	for i, node := range g.Nodes {
		names[node.ID] = fmt.Sprint("n", i)
		s.Linef(`  n%d["%s<br>%s"]:::%[3]s`, i, escape.Replace(Safe(node.ID)), node.Condition)
	}
	for _, edge := range g.Edges {
		arrow := "-->"
		if edge.Kind == "triggers" {
			arrow = "-. trigger .->"
		}
		s.Linef("  %s %s %s", names[edge.ID], arrow, names[edge.Needs])
	}
	for _, condition := range report.Conditions {
		if slices.ContainsFunc(g.Nodes, func(n report.Node) bool { return n.Condition == condition }) {
			s.Linef("  classDef %s fill:%s,color:#111", condition, conditionFills[condition])
		}
	}
}
