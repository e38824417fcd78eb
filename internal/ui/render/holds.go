package render

import (
	"fmt"
	"maps"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/planner"
)

// Held says what new holds hold, by its type.
func (s Screen) Held(held []ledger.HeldSubject, until string) {
	const maxNamed = 5
	byType := map[ledger.HeldType][]string{}
	for _, subject := range held {
		byType[subject.Type] = append(byType[subject.Type], subject.Name)
	}
	for _, of := range slices.Sorted(maps.Keys(byType)) {
		names := slices.Compact(slices.Sorted(slices.Values(byType[of])))
		s.Linef("Held %s until %s: %s", Count(len(names), string(of)), until, Safe(firstFew(names, maxNamed)))
	}
}

// holds writes each hold, with the root causes that it keeps apart.
func (s Screen) holds(holds []report.Hold, now string) {
	const maxShown = 10
	if len(holds) == 0 {
		return
	}
	s.heading("Held")
	for _, hold := range holds[:min(len(holds), maxShown)] {
		s.Linef("  %s is %s", Safe(hold.Subject), Safe(hold.InWords()))
		s.rootCauses(hold.Problems, "    ", now)
	}
	if more := len(holds) - maxShown; more > 0 {
		s.Linef("  and %d more: see the view holds", more)
	}
}

// HeldLines has one for each hold that keeps steps out of a plan.
func HeldLines(steps []planner.HeldStep) (lines []string) {
	const maxNamed = 3
	var holds []ledger.Hold
	byHold := map[ledger.Hold][]string{}
	for _, step := range steps {
		if byHold[step.Hold] == nil {
			holds = append(holds, step.Hold)
		}
		byHold[step.Hold] = append(byHold[step.Hold], string(step.Action)+" "+step.ID.String())
	}
	for _, hold := range holds {
		named := firstFew(byHold[hold], maxNamed)
		lines = append(lines, fmt.Sprintf("%s is %s. That leaves out: %s.", hold.Subject, hold.InWords(), named))
	}
	return lines
}
