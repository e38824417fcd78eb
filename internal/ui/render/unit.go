package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
)

var conditionMeanings = map[ledger.Condition]string{
	ledger.Undeployed: "there is no record of it",
	ledger.Applying:   "its step is running",
	ledger.Current:    "its record matches the manifest",
	ledger.Drifted:    "it was current, and its check then failed",
	ledger.Failed:     "its last apply failed or was cut off",
	ledger.Changed:    "it was edited, or has yet to run after a trigger",
	ledger.Ghost:      "it is deployed, and no longer in the manifest",
}

// Evidence says, a sentence at a time, why a unit is in its condition.
func Evidence(unit *report.Unit) []string {
	const maxTriggers = 5
	if unit.Type == resource.AroundType {
		return aroundEvidence(unit)
	}
	sentences := []string{conditionInWords(unit)}
	if unit.Origin != nil {
		sentences = append(sentences, "record: "+join(" at ", string(*unit.Origin), orEmpty(unit.AppliedAt)))
	}
	if unit.LastFailure != nil {
		sentences = append(sentences, "last apply: "+*unit.LastFailure)
	}
	triggers := ledger.JoinIDs(unit.Triggers[:min(len(unit.Triggers), maxTriggers)], ", ")
	if more := len(unit.Triggers) - maxTriggers; more > 0 {
		triggers += fmt.Sprintf(" and %d more", more)
	}
	if unit.TriggersChanged {
		through := cmp.Or(triggers, "it has none any more")
		sentences = append(sentences, "one of its triggers has changed: "+through)
	}
	if unit.SecretChanged {
		sentences = append(sentences, ledger.Rotated)
	}
	if unit.OwesRun {
		sentences = append(sentences, join(": ", "it has yet to run after a trigger", triggers))
	}
	return append(sentences, "last check: "+verdictInWords(unit))
}

func aroundEvidence(unit *report.Unit) []string {
	switch {
	case !unit.OwesRun:
		return []string{"it runs around its composite's changes, and its machine isn't drained"}
	case unit.LastFailure != nil:
		return []string{"its after is owed, so its machine is drained", "last apply: " + *unit.LastFailure}
	}
	return []string{"its after is owed, so its machine is drained"}
}

func conditionInWords(unit *report.Unit) string {
	if unit.Type == "application" {
		return "its condition follows from what was last observed in its cluster"
	}
	if ConditionWord(unit.Condition, unit.Assertion) == NeverPassed {
		return "it is only a check, so nothing can be applied: it is current once it passes"
	}
	return conditionMeanings[unit.Condition]
}

func verdictInWords(unit *report.Unit) string {
	if unit.Verdict == nil {
		return "none"
	}
	words := join(": ", string(*unit.Verdict)+" at "+*unit.CheckedAt, orEmpty(unit.Detail))
	if unit.VerdictOutdated != nil {
		words += " (from before its " + *unit.VerdictOutdated + " changed)"
	}
	return words
}

// Why writes a unit's condition, the evidence, and the chain from a target.
func (s Screen) Why(why *report.Why) {
	state := "is " + s.condition(why.Condition)
	if ConditionWord(why.Condition, why.Assertion) == NeverPassed {
		state = "has " + NeverPassed
	}
	s.Linef("%s %s", s.paint(bold, Safe(why.ID.String())), state)
	for _, sentence := range Evidence(why.Unit) {
		s.Linef("  %s", Safe(sentence))
	}
	if why.Hold != nil {
		s.Linef("  %s", Safe(why.Hold.InWords()))
	}
	if len(why.Suspects) > 0 {
		s.Linef("\nChanged just before:")
	}
	for _, suspect := range why.Suspects {
		s.Linef("  %s  %s (%s)", Safe(suspect.At), Safe(suspect.InWords()), Safe(suspect.Relation))
	}
	if len(why.Edits) > 0 {
		s.Linef("\nEdited since its record:")
		s.edits(why.Edits)
	}
	if !why.Selected {
		s.Linef("\nIt is not in this %s plan.", why.Operation)
		return
	}
	s.Linef("\nIt is in this %s plan:", why.Operation)
	for _, link := range why.Chain {
		cause := causeInWords(link.Reason, orEmpty(link.Cause))
		cause = cmp.Or(cause, "no target was named, so the plan covers everything")
		s.Linef("  %s: %s", Safe(link.ID), Safe(cause))
	}
}

func (s Screen) edits(edits []report.Edit) {
	for _, edit := range edits {
		recorded := orEmpty(edit.Recorded)
		wanted := orEmpty(edit.Wanted)
		if strings.Contains(recorded+wanted, "\n") {
			s.Linef("  %s:", edit.Key)
			s.diff("    ", udiff.Unified("recorded", "wanted", recorded, wanted))
		} else {
			s.Linef("  %s: %s → %s", edit.Key, Safe(cmp.Or(recorded, "(unset)")), Safe(cmp.Or(wanted, "(unset)")))
		}
	}
}

func (s Screen) diff(indent, diff string) {
	for line := range safeLinesOf(diff) {
		s.Linef("%s%s", indent, s.paint(diffColor(line), line))
	}
}

func diffColor(line string) color {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@"):
		return cyan
	}
	return plain
}

// Preview writes what applying one unit would do.
func (s Screen) Preview(preview *apply.Preview, isFile bool) {
	if len(preview.Edits) == 0 {
		s.Linef("\nIts recorded spec is the wanted one.")
	} else {
		s.heading("Recorded against wanted:")
		s.edits(preview.Edits)
	}
	switch {
	case preview.DiffError != nil:
		s.Linef("\nThe host's file could not be read: %s", Safe(*preview.DiffError))
	case orEmpty(preview.Diff) != "":
		s.heading("The host's file against the wanted one:")
		s.diff("  ", *preview.Diff)
	case preview.Diff != nil:
		s.Linef("\nThe host's file needs no change of content.")
	case isFile:
		s.Linef("\nThis touched no host. `state apply preview` also compares the host's file, and changes nothing.")
	}
	if preview.Commands != nil {
		s.heading("Would run:")
		s.block("  ", *preview.Commands)
	}
}
