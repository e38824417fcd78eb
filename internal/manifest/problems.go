package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/refusal/suggest"
)

// Problems are all of a manifest's errors.
type Problems []yamldoc.Problem

func (problems Problems) Error() string {
	var text strings.Builder
	if len(problems) > 1 {
		fmt.Fprintf(&text, "the manifest has %d errors:", len(problems))
	}
	for _, p := range problems {
		if len(problems) > 1 {
			text.WriteByte('\n')
		}
		text.WriteString(p.Place.String() + ": " + p.Message)
	}
	return text.String()
}

// hint suggests names for the first few errors only, since each costs a pass over all of them.
func (r *reader) hint(word string, candidates func() []string) string {
	if r.Muted {
		return ""
	}
	r.hints++
	if r.hints > 50 {
		return ""
	}
	return suggest.Hint(word, candidates())
}

// keysOf offers a map's keys to hint.
func keysOf[V any](m map[string]V) func() []string {
	return func() []string { return slices.Collect(maps.Keys(m)) }
}
