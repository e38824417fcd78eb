package render

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/report"
)

var conditionMeanings = map[string]string{
	"undeployed": "there is no record of it",
	"current":    "its record matches the manifest",
	"drifted":    "it was current, and its check then failed",
	"failed":     "its last apply failed or was cut off",
	"changed":    "it differs from its record, or owes a run",
	"ghost":      "it is deployed, and no longer in the manifest",
}

// Evidence says, a sentence at a time, why a unit is in its condition.
func Evidence(u *report.Unit) (sentences []string) {
	if u.Type == "application" {
		sentences = append(sentences, "its condition follows from what was last observed in its cluster")
	} else {
		sentences = append(sentences, conditionMeanings[u.Condition])
	}
	if u.Origin != nil {
		sentences = append(sentences, "record: "+join(" at ", *u.Origin, orEmpty(u.AppliedAt)))
	}
	if u.LastFailure != nil {
		sentences = append(sentences, "last apply: "+*u.LastFailure)
	}
	triggers := strings.Join(u.Triggers[:min(len(u.Triggers), 5)], ", ")
	if u.TriggersChanged {
		sentences = append(sentences, "it inherits a change through its triggers: "+cmp.Or(triggers, "it has none any more"))
	}
	if u.OwesRun {
		sentences = append(sentences, join(": ", "it owes a run to a trigger", triggers))
	}
	if u.Verdict == nil {
		return append(sentences, "last verdict: none")
	}
	verdict := "last verdict: " + join(": ", *u.Verdict+" at "+*u.CheckedAt, orEmpty(u.Detail))
	if u.VerdictOutdated != nil {
		verdict += " (from before its " + *u.VerdictOutdated + " changed)"
	}
	return append(sentences, verdict)
}

// Why writes a unit's condition, the evidence, and the chain from a target.
func (s Screen) Why(why *report.Why) {
	s.Linef("%s is %s", s.paint(bold, Safe(why.ID)), s.word(why.Condition, 0))
	for _, sentence := range Evidence(why.Unit) {
		s.Linef("  %s", Safe(sentence))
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
		s.Linef("  %s: %s", Safe(link.ID), Safe(cmp.Or(causeInWords(link.Reason, orEmpty(link.Cause)), "in the project, which is open without targets")))
	}
}

func (s Screen) edits(edits []report.Edit) {
	for _, edit := range edits {
		old, wanted := orEmpty(edit.Recorded), orEmpty(edit.Wanted)
		if !strings.Contains(old+wanted, "\n") {
			s.Linef("  %s: %s → %s", edit.Key, Safe(cmp.Or(old, "(unset)")), Safe(cmp.Or(wanted, "(unset)")))
			continue
		}
		s.Linef("  %s:", edit.Key)
		s.diff("    ", udiff.Unified("recorded", "wanted", old, wanted))
	}
}

func (s Screen) diff(indent, diff string) {
	for line := range strings.SplitSeq(strings.TrimRight(SafeLines(diff), "\n"), "\n") {
		s.Linef("%s%s", indent, s.paint(map[string]string{"+": green, "-": red, "@": cyan}[line[:min(1, len(line))]], line))
	}
}

// Preview writes what applying one unit would do.
func (s Screen) Preview(p *apply.Preview, isFile bool) {
	if len(p.Edits) == 0 {
		s.Linef("\nIts recorded spec is the wanted one.")
	} else {
		s.Linef("\n%s", s.paint(bold, "Recorded against wanted:"))
		s.edits(p.Edits)
	}
	switch {
	case p.DiffError != nil:
		s.Linef("\nThe host's file could not be read: %s", Safe(*p.DiffError))
	case orEmpty(p.Diff) != "":
		s.Linef("\n%s", s.paint(bold, "The host's file against the wanted one:"))
		s.diff("  ", *p.Diff)
	case p.Diff != nil:
		s.Linef("\nThe host's file needs no change of content.")
	case isFile:
		s.Linef("\nThis touched no host. `state apply preview` also compares the host's file, and changes nothing.")
	}
	if p.Commands != nil {
		s.Linef("\n%s", s.paint(bold, "Would run:"))
		s.block("  ", *p.Commands)
	}
}
