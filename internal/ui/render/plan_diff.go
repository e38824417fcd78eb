package render

import (
	"strings"

	"github.com/state/state/internal/apply"
)

// Diffs writes what a plan's steps would change.
func (s Screen) Diffs(diffs []apply.Diff) {
	for _, diff := range diffs {
		s.heading(Safe(diffTitle(diff)))
		s.diffBody(diff)
	}
}

func diffTitle(diff apply.Diff) string {
	var path string
	machines := make([]string, len(diff.Steps))
	for i, id := range diff.Steps {
		path, machines[i] = id.Split()
	}
	return strings.TrimSpace(actionLabels[diff.Action]) + " " + fold(path, machines)
}

func (s Screen) diffBody(diff apply.Diff) {
	s.edits(diff.Edits)
	if diff.Error != nil {
		s.Linef("  The host's file could not be read: %s", Safe(*diff.Error))
	}
	if diff.Diff != nil {
		s.diff("", *diff.Diff)
	}
}
