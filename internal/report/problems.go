package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
)

// A SubjectType is what a problem is about.
type SubjectType string

// The types of subject.
const (
	OfProject     SubjectType = "project"
	OfMachine     SubjectType = "machine"
	OfUnit        SubjectType = "unit"
	OfFacts       SubjectType = "facts"
	OfCluster     SubjectType = "cluster"
	OfApplication SubjectType = "application"
	OfAdvisories  SubjectType = "advisories"
	OfReceiver    SubjectType = "receiver"
)

// A Problem is a row of the view of that name.
type Problem struct {
	Kind        problemkind.Kind `json:"kind"`
	Subject     string           `json:"subject"`
	Machine     *string          `json:"machine"`
	Cluster     *string          `json:"cluster"`
	Since       *string          `json:"since"`
	Detail      *string          `json:"detail"`
	CausedBy    *string          `json:"caused_by"`
	Unseen      bool             `json:"unseen"`
	SubjectType SubjectType      `json:"subject_type"`
	HeldUntil   *string          `json:"held_until"`
}

// IsHeld reports whether it counts for nothing just now.
func (p Problem) IsHeld() bool { return p.HeldUntil != nil }

// NotHeld is a copy with only those that count.
func NotHeld(all []Problem) []Problem { return slices.DeleteFunc(slices.Clone(all), Problem.IsHeld) }

// StoreProblem is that the store at a path can't be written.
func StoreProblem(path, detail string) Problem {
	return Problem{Kind: problemkind.Store, Subject: path, Detail: &detail, Unseen: true, SubjectType: OfProject}
}

// BareDetail is its detail, without a first word that only repeats its kind.
func (p Problem) BareDetail() string {
	if p.Detail == nil {
		return ""
	}
	return strings.TrimPrefix(*p.Detail, string(p.Kind)+": ")
}

// ReadProblems reads all of them, in no order.
func ReadProblems(tx *db.Tx) []Problem { return db.All[Problem](tx.Query(problemsSQL(tx))) }

// Problems are what is wrong, as people should see it: the root causes, with the rest folded beneath them.
// Those that are held are no part of them.
type Problems struct {
	Total  int            `json:"total"`
	Unseen int            `json:"unseen"` // how many of those are things that can't be seen
	Kinds  []ProblemGroup `json:"kinds"`
}

// A ProblemGroup is the first few root causes of one kind, and how many there are.
type ProblemGroup struct {
	Kind  problemkind.Kind `json:"kind"`
	Total int              `json:"total"`
	Items []RootCause      `json:"items"`
}

// A RootCause is a problem that no other explains.
type RootCause struct {
	Problem
	Explains int `json:"explains"` // how many others, directly or not

	// Wrong has the first few of those that are known to be wrong, and not just unseen.
	Wrong []Problem `json:"wrong,omitempty"`
}

// SortProblems puts them in the order that they are shown.
func SortProblems(all []Problem) { slices.SortFunc(all, CompareProblems) }

// CompareProblems gives that order.
func CompareProblems(a, b Problem) int {
	if a.Kind != b.Kind {
		byRank := slices.Index(problemkind.All, a.Kind) - slices.Index(problemkind.All, b.Kind)
		return cmp.Or(byRank, cmp.Compare(a.Kind, b.Kind))
	}
	return cmp.Compare(a.Subject, b.Subject)
}

// foldProblems sorts the problems, and keeps at most that many root causes of each kind.
func foldProblems(all []Problem, limit int) Problems {
	SortProblems(all)
	tree := newCauseTree(all)
	folded := Problems{Total: len(all), Kinds: []ProblemGroup{}}
	explained := map[int][]Problem{}
	for i, problem := range all {
		if problem.Unseen {
			folded.Unseen++
		}
		if root := tree.rootOf(i); root != i {
			explained[root] = append(explained[root], problem)
		}
	}
	for i, problem := range all {
		if tree.rootOf(i) == i {
			folded.add(newRootCause(problem, explained[i]), limit)
		}
	}
	return folded
}

func newRootCause(problem Problem, explained []Problem) RootCause {
	const maxNamed = 3
	root := RootCause{Problem: problem, Explains: len(explained)}
	for _, other := range explained {
		if !other.Unseen && len(root.Wrong) < maxNamed {
			root.Wrong = append(root.Wrong, other)
		}
	}
	return root
}

func (p *Problems) add(root RootCause, limit int) {
	if len(p.Kinds) == 0 || p.Kinds[len(p.Kinds)-1].Kind != root.Kind {
		p.Kinds = append(p.Kinds, ProblemGroup{Kind: root.Kind, Items: []RootCause{}})
	}
	group := &p.Kinds[len(p.Kinds)-1]
	group.Total++
	if len(group.Items) < limit {
		group.Items = append(group.Items, root)
	}
}
