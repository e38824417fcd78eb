package gate

import (
	"fmt"
	"slices"

	"github.com/state/state/internal/ledger"
)

func (i *inquiry) readsProblemHistory() bool { return i.reads(problemHistory) || i.reads(pastProblems) }

// addUnrecordedProblems is for a store that is older than its history of problems.
func (i *inquiry) addUnrecordedProblems(w window) {
	if w.isNow || !i.readsProblemHistory() {
		return
	}
	for _, since := range i.column(`SELECT problems_since FROM project WHERE problems_since IS NOT NULL`, nil) {
		if w.since < since {
			i.found.Gaps = append(i.found.Gaps, Gap{
				Kind: ledger.OfChecks, Subject: "the problems", Until: since,
				Reason: notYetObserved, Detail: "an earlier release kept no history of them",
			})
		}
	}
}

// setHeldGapsApart makes notes of the gaps of what is held, so that they are named and count for nothing.
func (i *inquiry) setHeldGapsApart() {
	const maxNamed = 3
	if len(i.found.Gaps) == 0 || i.At != nil {
		return
	}
	held := ledger.Held{}
	for _, row := range i.rows(`SELECT subject_type, subject, until FROM main.internal_held ORDER BY until`, nil) {
		held[ledger.HeldSubject{Type: ledger.HeldType(row[0]), Name: row[1]}] = &ledger.Hold{Until: row[2]}
	}
	var notes []string
	i.found.Gaps = slices.DeleteFunc(i.found.Gaps, func(gap Gap) bool {
		hold := held.Of(gap.Subject, gap.Machine, gap.Cluster)
		if hold != nil {
			notes = append(notes, "held until "+hold.Until+": "+gap.String())
		}
		return hold != nil
	})
	if more := len(notes) - maxNamed; more > 0 {
		notes = append(notes[:maxNamed], fmt.Sprintf("and %d more gaps that are held: see the view coverage", more))
	}
	i.found.Notes = append(i.found.Notes, notes...)
}
