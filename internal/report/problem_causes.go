package report

import (
	"slices"

	"github.com/state/state/internal/ledger/problemkind"
)

const unknownRoot = -1

// A causeTree leads from each problem, by its index, to the one at the root of its causes.
type causeTree struct {
	all       []Problem
	bySubject map[string][]int // only of the subjects that some problem names as its cause
	roots     []int
}

func newCauseTree(all []Problem) *causeTree {
	t := &causeTree{all: all, bySubject: map[string][]int{}, roots: slices.Repeat([]int{unknownRoot}, len(all))}
	for _, problem := range all {
		if problem.CausedBy != nil {
			t.bySubject[*problem.CausedBy] = nil
		}
	}
	for i, problem := range all {
		if others, isCause := t.bySubject[problem.Subject]; isCause {
			t.bySubject[problem.Subject] = append(others, i)
		}
	}
	return t
}

func (t *causeTree) rootOf(i int) int {
	var way []int
	for {
		if root := t.roots[i]; root != unknownRoot {
			i = root
			break
		}
		t.roots[i] = i // for now, so that causes which only share their names can't lead in a circle
		way = append(way, i)
		i = t.causeOf(i)
	}
	for _, passed := range way {
		t.roots[passed] = i
	}
	return i
}

// causeOf picks the likeliest of the problems whose subject has the name. Without any, a problem is its own cause.
func (t *causeTree) causeOf(i int) int {
	problem := t.all[i]
	if problem.CausedBy == nil {
		return i
	}
	best, bestFit := i, -1
	for _, candidate := range t.bySubject[*problem.CausedBy] {
		hidesIt := t.all[candidate].IsHeld() && !problem.IsHeld() // a hold silences only what it holds
		if fit := fitAsCause(t.all[candidate], problem); candidate != i && !hidesIt && fit > bestFit {
			best, bestFit = candidate, fit
		}
	}
	return best
}

// fitAsCause distinguishes a machine, a cluster and a unit of one name, and several problems of one subject.
func fitAsCause(cause, effect Problem) (fit int) {
	ofItsMachine := cause.SubjectType == OfMachine && equal(cause.Machine, effect.Machine)
	ofItsCluster := cause.SubjectType == OfCluster && equal(cause.Cluster, effect.Cluster)
	if ofItsMachine || ofItsCluster {
		fit += 4
	}
	if cause.Unseen == effect.Unseen || cause.Kind == problemkind.Unreachable || cause.Kind == problemkind.Cluster {
		fit += 2
	}
	if cause.Kind == problemkind.Unreachable || cause.Kind == effect.Kind && equal(cause.Detail, effect.Detail) {
		fit++
	}
	return fit
}

func equal(a, b *string) bool { return a != nil && b != nil && *a == *b }

// Roots gives for each problem the index of the one at the root of its causes, which may be its own.
func Roots(all []Problem) []int {
	tree := newCauseTree(all)
	roots := make([]int, len(all))
	for i := range all {
		roots[i] = tree.rootOf(i)
	}
	return roots
}
