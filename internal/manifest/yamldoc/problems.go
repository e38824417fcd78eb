package yamldoc

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Place is a position in a file. It holds no node, so it keeps no YAML alive.
type Place struct {
	File         string
	Line, Column int
}

// String names the file from the working folder, where that is shorter.
func (p Place) String() string {
	file := p.File
	if cwd, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(cwd, file); err == nil && len(relative) < len(file) {
			file = relative
		}
	}
	return fmt.Sprintf("%s:%d:%d", file, max(p.Line, 1), max(p.Column, 1))
}

// A Problem is one error in a file.
type Problem struct {
	Place   Place
	Message string
}

// Problem returns a problem at this place.
func (p Place) Problem(message string) Problem { return Problem{p, message} }

// Add records a problem, even while the walker is muted.
func (w *Walker) Add(p Problem) { w.problems[p] = true }

// Errorf records a problem, unless the walker is muted.
func (w *Walker) Errorf(at Place, format string, args ...any) {
	switch {
	case w.caught != nil:
		*w.caught = cmp.Or(*w.caught, fmt.Sprintf(format, args...))
	case !w.Muted:
		w.ErrorCount++
		w.Add(at.Problem(fmt.Sprintf(format, args...)))
	}
}

// FirstErrorOf runs work, and returns the message of its first error. None of its errors is recorded.
func (w *Walker) FirstErrorOf(work func()) (message string) {
	outer := w.caught
	w.caught = &message
	defer func() { w.caught = outer }()
	work()
	return message
}

// HasProblems reports whether any was recorded.
func (w *Walker) HasProblems() bool { return len(w.problems) > 0 }

// Problems lists each problem once, in order of place.
func (w *Walker) Problems() []Problem {
	return slices.SortedFunc(maps.Keys(w.problems), func(a, b Problem) int {
		return cmp.Or(
			strings.Compare(a.Place.File, b.Place.File),
			a.Place.Line-b.Place.Line,
			a.Place.Column-b.Place.Column,
			strings.Compare(a.Message, b.Message),
		)
	})
}
