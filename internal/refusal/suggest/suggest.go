// Package suggest finds the names that someone who mistyped one may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxNames = 3
	maxWord  = 200 // the distance is quadratic in the length
)

// Nearest returns up to three candidates that resemble word, best first.
func Nearest(word string, candidates []string) []string {
	if len(word) > maxWord {
		return nil
	}
	matches := resembling(strings.ToLower(word), candidates)
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(a.distance-b.distance, len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	var names []string
	for _, m := range slices.Compact(matches) {
		if len(names) == maxNames || m.distance > matches[0].distance+1 {
			break
		}
		names = append(names, m.name)
	}
	return names
}

type match struct {
	name     string
	distance int
}

// resembling returns the candidates that are a few edits from a lower-case word, or that hold it.
func resembling(word string, candidates []string) []match {
	reach := max(2, len(word)/3)
	var matches []match
	for _, name := range candidates {
		lower := strings.ToLower(name)
		distance := reach + 1
		if gap := len(lower) - len(word); -reach <= gap && gap <= reach {
			distance = levenshtein.ComputeDistance(word, lower)
		}
		if distance <= reach || len(word) >= 3 && strings.Contains(lower, word) {
			matches = append(matches, match{name, distance})
		}
	}
	return matches
}

// Hint is the end of an error message: "; did you mean a or b?", or nothing.
func Hint(word string, candidates []string) string {
	names := Nearest(word, candidates)
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}
