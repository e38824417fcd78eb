package render

import (
	"fmt"
	"time"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
)

const outcomeWidth = len(apply.Skipped)

// Step writes one line on a step that has ended.
func (s Screen) Step(step apply.Result) {
	outcome := s.word(string(step.Outcome), outcomeWidth)
	action := pad(string(step.Action), actionWidth)
	subject := join("  ", step.ID.String(), timeTaken(step), orEmpty(step.Detail))
	s.Linef("%s  %s  %s", outcome, action, Safe(subject))
}

// timeTaken is empty for a step that didn't run.
func timeTaken(step apply.Result) string {
	switch step.Outcome {
	case apply.Done, apply.Failed:
		return fmt.Sprintf("(%v)", time.Duration(step.DurationMS)*time.Millisecond)
	case apply.Skipped, apply.Blocked:
	}
	return ""
}

// Summary writes each failure with its output and what it blocked, and then the counts.
func (s Screen) Summary(summary *apply.Summary) {
	blockedBy := map[ledger.UnitID][]ledger.UnitID{}
	for _, step := range summary.Steps {
		if step.BlockedBy != nil {
			blockedBy[*step.BlockedBy] = append(blockedBy[*step.BlockedBy], step.ID)
		}
	}
	for _, step := range summary.Steps {
		if isRootCause(step) {
			s.failure(step, blockedBy[step.ID])
		}
	}
	s.Linef("\nApply: %s.", summary.Counts())
}

// isRootCause is true of a step that went wrong, and not because another did.
func isRootCause(step apply.Result) bool {
	switch step.Outcome {
	case apply.Failed:
		return true
	case apply.Blocked:
		return step.BlockedBy == nil
	case apply.Done, apply.Skipped:
	}
	return false
}

func (s Screen) failure(step apply.Result, blocked []ledger.UnitID) {
	const maxNamed = 10
	s.Linef("\n%s %s", s.word(string(step.Outcome), 0), Safe(join(": ", step.ID.String(), orEmpty(step.Detail))))
	if step.Output != nil {
		s.block("  | ", *step.Output)
	}
	switch {
	case len(blocked) > maxNamed:
		s.Linef("  It blocked %s and %d more.", Safe(ledger.JoinIDs(blocked[:maxNamed], ", ")), len(blocked)-maxNamed)
	case len(blocked) > 0:
		s.Linef("  It blocked %s.", Safe(ledger.JoinIDs(blocked, ", ")))
	}
}
