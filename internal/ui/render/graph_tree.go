package render

import (
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
)

// Past this depth a chain starts a tree of its own, or the text would grow with its square.
const maxIndent = 40

// A branch leads to a unit.
type branch struct {
	id   ledger.UnitID
	note string
}

// A forest is a graph that is being written as trees.
type forest struct {
	screen     Screen
	conditions map[ledger.UnitID]string
	branches   map[ledger.UnitID][]branch
	opened     map[ledger.UnitID]bool
	roots      []ledger.UnitID // it grows while the trees are written
}

// Tree writes a graph as trees. A unit that was shown before isn't opened again.
func (s Screen) Tree(graph *report.Graph) {
	f := &forest{
		screen:     s,
		conditions: map[ledger.UnitID]string{},
		branches:   branchesOf(graph),
		opened:     map[ledger.UnitID]bool{},
		roots:      slices.Clone(graph.Roots),
	}
	for _, node := range graph.Nodes {
		f.conditions[node.ID] = ConditionWord(node.Condition, node.Assertion)
	}
	for i := 0; i < len(f.roots); i++ {
		if !f.opened[f.roots[i]] {
			f.write(branch{id: f.roots[i]}, "", "", 0)
		}
	}
}

func branchesOf(graph *report.Graph) map[ledger.UnitID][]branch {
	branches := map[ledger.UnitID][]branch{}
	for _, edge := range graph.Edges {
		from, to := graph.Ends(edge)
		next := branch{id: to}
		if edge.Kind == report.Triggers {
			next.note = " (trigger)"
		}
		branches[from] = append(branches[from], next)
	}
	return branches
}

// write puts the stem before the branch's own line, and the indent before those of its children.
func (f *forest) write(b branch, stem, indent string, depth int) {
	children, elsewhere := f.open(b.id, depth)
	condition := f.screen.word(f.conditions[b.id], 0)
	f.screen.Linef("%s%s [%s]%s", stem, Safe(b.id.String()), condition, b.note+elsewhere)
	for i, child := range children {
		if i == len(children)-1 {
			f.write(child, indent+"└─ ", indent+"   ", depth+1)
		} else {
			f.write(child, indent+"├─ ", indent+"│  ", depth+1)
		}
	}
}

// open returns the branches to write beneath a unit, or a note on where else they are.
func (f *forest) open(id ledger.UnitID, depth int) (children []branch, elsewhere string) {
	switch {
	case len(f.branches[id]) == 0:
		return nil, ""
	case f.opened[id]:
		return nil, " (see above)"
	case depth == maxIndent:
		f.roots = append(f.roots, id)
		return nil, " (see below)"
	}
	f.opened[id] = true
	return f.branches[id], ""
}
