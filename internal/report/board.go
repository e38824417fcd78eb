package report

import (
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/queries"
)

// A Board is the present state of everything, from one snapshot, each with its severity and the worst first. Reading it
// costs a pass over the fleet, and then any list of it is quick. It is never changed once it is read.
type Board struct {
	*Status
	UnitTally, MachineTally, ApplicationTally Tally
	Groups                                    []*RoleGroup

	problems     []*LinkedProblem
	units        []*ListedUnit
	machines     []*ListedMachine
	applications []*ListedApplication
	clusterNames []string
	held         ledger.Held

	roots             []*LinkedProblem
	effects           map[string][]*LinkedProblem // by the subject of their root cause
	problemsOn        map[string][]*LinkedProblem // by machine: those that nothing else on it explains
	unitsIn           map[string][]*ListedUnit    // by condition, by verdict and by severity, whose words all differ
	rootCauses        map[problemkind.Kind][]*LinkedProblem
	problemsOf        map[subject][]*LinkedProblem
	unitByID          map[ledger.UnitID]*ListedUnit
	machineByName     map[string]*ListedMachine
	applicationByName map[string]*ListedApplication // as cluster/namespace/name
}

type subject struct {
	of   SubjectType
	name string
}

// A LinkedProblem knows its place among the causes.
type LinkedProblem struct {
	Problem
	Root     *LinkedProblem // nil for a root cause
	Explains int
}

// Severity is what the problem makes of its subject.
func (p *LinkedProblem) Severity() Severity {
	switch {
	case p.IsHeld():
		return Held
	case p.Unseen:
		return Unseen
	}
	return Wrong
}

// ReadBoard reads the board around a status, and the problems that it was read with.
func ReadBoard(tx *db.Tx, status *Status, problems []Problem) *Board {
	b := &Board{Status: status, held: ledger.ReadHeld(tx), problemsOf: map[subject][]*LinkedProblem{}}
	b.linkProblems(problems)
	b.readMachines(tx)
	b.readUnits(tx)
	b.rankMachines()
	b.readApplications(tx)
	b.Groups = groupByRole(b.machines)
	return b
}

func (b *Board) linkProblems(problems []Problem) {
	SortProblems(problems)
	for _, problem := range problems {
		linked := &LinkedProblem{Problem: problem}
		b.problems = append(b.problems, linked)
		about := subject{problem.SubjectType, problem.Subject}
		b.problemsOf[about] = append(b.problemsOf[about], linked)
	}
	b.rootCauses = map[problemkind.Kind][]*LinkedProblem{}
	b.effects = map[string][]*LinkedProblem{}
	b.problemsOn = map[string][]*LinkedProblem{}
	for i, rootIndex := range Roots(problems) {
		p, root := b.problems[i], b.problems[rootIndex]
		switch {
		case p != root:
			p.Root = root
			root.Explains++
			b.effects[root.Subject] = append(b.effects[root.Subject], p)
		case !p.IsHeld():
			b.roots = append(b.roots, p)
			b.rootCauses[p.Kind] = append(b.rootCauses[p.Kind], p)
		}
		if p.Machine != nil && (p == root || !equal(root.Machine, p.Machine)) {
			b.problemsOn[*p.Machine] = append(b.problemsOn[*p.Machine], p)
		}
	}
}

// RootCauses returns those of one kind that aren't held.
func (b *Board) RootCauses(kind problemkind.Kind) []*LinkedProblem { return b.rootCauses[kind] }

// ProblemsOf returns those whose subject it is.
func (b *Board) ProblemsOf(of SubjectType, name string) []*LinkedProblem {
	return b.problemsOf[subject{of, name}]
}

// A ProblemFilter is as a user typed it, and only one of its fields counts. The zero one gives all root causes.
type ProblemFilter struct {
	Kind    string // or a glob
	Beneath string // the subject of a root cause
}

// ListProblems has what can't be seen first.
func (b *Board) ListProblems(filter ProblemFilter, r Range) (Page[*LinkedProblem], error) {
	if filter.Beneath != "" {
		return PageOf(b.effects[filter.Beneath], r), nil
	}
	var known []string
	for _, kind := range problemkind.All {
		known = append(known, string(kind))
	}
	kinds, err := namesMatching(queries.OfKind, filter.Kind, known)
	if err != nil {
		return Page[*LinkedProblem]{}, err
	}
	return pageWhere(b.roots, r, func(p *LinkedProblem) bool { return kinds.admits(string(p.Kind)) }), nil
}

// ProblemsOn lists those of a machine that nothing else on it explains.
func (b *Board) ProblemsOn(machine string, r Range) Page[*LinkedProblem] {
	return PageOf(b.problemsOn[machine], r)
}

// fold normalizes what a user typed, or a name, so that case and outer spaces don't count.
func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// admits reports whether a folded filter is empty, or is that word.
func admits[T ~string](filter string, word T) bool {
	return filter == "" || strings.EqualFold(filter, string(word))
}
