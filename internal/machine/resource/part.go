package resource

import (
	_ "embed"
	"iter"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

// A Part is what can be ours or not, on its own: a claim, or one aspect of it, such as a service's being enabled.
type Part struct {
	Claim
	Aspect string // empty for the claim itself

	// IsOptional says that only some hosts have such a thing, so that without evidence it isn't spoken of.
	IsOptional bool
}

// RunPart is a task's work. It has one name, since a task whose check is reworded is still the same work.
const RunPart = "run"

// Key is the part as it is stored: "service ssh (enabled)".
func (p Part) Key() string {
	switch {
	case p.NamesTask():
		return RunPart
	case p.Aspect != "":
		return p.String() + " (" + p.Aspect + ")"
	}
	return p.String()
}

// Parts lists what applying the spec may put on a host, and destroying it takes away.
func (s Spec) Parts() []Part {
	if s.traits().remover == nil {
		return nil
	}
	footprint := s.Footprint()
	if footprint.Parts != nil {
		return footprint.Parts
	}
	parts := make([]Part, len(footprint.Claims))
	for i, claim := range footprint.Claims {
		parts[i] = Part{Claim: claim}
	}
	return parts
}

// HasPart reports whether one of its parts has the key.
func (s Spec) HasPart(key string) bool {
	return slices.ContainsFunc(s.Parts(), func(part Part) bool { return part.Key() == key })
}

// DroppedParts returns the parts of an earlier spec that an edit no longer claims, and that clean-up could remove.
func DroppedParts(earlier, wanted Spec) []Part {
	if !earlier.Removable() || earlier.Type == wanted.Type && wanted.traits().replacesOwn {
		return nil
	}
	claims := wanted.Claims()
	return slices.DeleteFunc(earlier.Parts(), func(part Part) bool { return slices.Contains(claims, part.Claim) })
}

// ReplacesOwn reports whether the spec's own apply takes away what an earlier spec of its type made.
func (s Spec) ReplacesOwn() bool { return s.traits().replacesOwn }

// MakesWay reports whether what an edit drops of the spec must go before the new is applied. A file must, if it is
// where the new needs a folder.
func (s Spec) MakesWay(wanted Spec) bool {
	can := s.traits()
	isBeneath := func(needed string) bool { return slices.Contains(FoldersAbove(needed), can.file.Path) }
	return can.makesWay || can.file != nil && slices.ContainsFunc(wanted.Footprint().Paths, isBeneath)
}

// MayVanishMidway reports whether a step that is cut off can leave away what it found, as a restart can.
func (s Spec) MayVanishMidway() bool { return s.traits().restarts }

// A Thing is a part where it really is.
type Thing struct {
	Part
	Place string // such as a whole path, or whose crontab; empty where the part says it all, or nothing is known
	Stamp string // identifies the bytes that we last wrote there
}

// A surveyor is a type that can tell which of its parts are on a host. Its script runs in a subshell before and after
// each apply, only reads, and has a surveyPart for each part. What it doesn't report is never taken for ours.
type surveyor interface{ survey() string }

var (
	//go:embed sh/note.sh
	noteShell string
	//go:embed sh/survey.sh
	surveyShell string

	surveyFunctions = shell.Compact(noteShell, surveyShell)
)

// surveyPart is a line of a survey. test is a function and its arguments: see survey_part in sh/survey.sh.
func surveyPart(part Part, test ...string) string {
	return shell.Call("survey_part", append([]string{part.Key()}, test...)...)
}

// surveyed runs a script between two surveys.
func surveyed(script, survey string, makesNotes bool) string {
	return surveyFunctions + shell.Function("survey_parts", survey) + shell.Function("step", script) +
		shell.Call("run_surveyed", shell.Flag(makesNotes))
}

// A PartObservation is what a survey saw of a part.
type PartObservation struct {
	There bool
	Place string
}

// Notes are what a step reported as data.
type Notes struct {
	Before, After map[string]PartObservation // by the part's key; an unknown one is left out
	Started       bool                       // a user's command began
	Home          string                     // with this home
	Stamp         string                     // of what it wrote
	Unchanged     bool                       // a removal found nothing that it could remove
	Remarks       []string                   // for the step's detail
}

// noteRecords gives each note as it came, and its fields, of which there are at least three. It passes over a last note
// that was cut off.
func noteRecords(text string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for record := range strings.SplitAfterSeq(text, "\x1e") {
			body, isWhole := strings.CutSuffix(record, "\x1e")
			if fields := strings.Split(body, "\x1f"); isWhole && len(fields) >= 3 && !yield(record, fields) {
				return
			}
		}
	}
}

// ReadNotes reads what a step has reported.
func ReadNotes(text string) Notes {
	notes := Notes{Before: map[string]PartObservation{}, After: map[string]PartObservation{}}
	for _, fields := range noteRecords(text) {
		switch fields[0] {
		case "before":
			addObservation(notes.Before, fields[1:])
		case "after":
			addObservation(notes.After, fields[1:])
		case "started":
			notes.Started = true
			notes.Home = fields[1]
		case "stamp":
			notes.Stamp = fields[1]
		case "unchanged":
			notes.Unchanged = true
		case "remark":
			notes.Remarks = append(notes.Remarks, fields[1])
		}
	}
	return notes
}

// addObservation takes the test's exit code, the part's key and its place.
func addObservation(observations map[string]PartObservation, fields []string) {
	if len(fields) >= 3 && slices.Contains([]string{"0", "1"}, fields[0]) {
		observations[fields[1]] = PartObservation{There: fields[0] == "0", Place: fields[2]}
	}
}
