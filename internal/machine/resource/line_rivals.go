package resource

import (
	"regexp"
	"strings"
)

// fitter returns a test for the lines that l stands for, and so replaces or removes.
func (l *Line) fitter() func(text string) bool {
	pattern, err := regexp.Compile(l.Match)
	return func(text string) bool {
		return text == l.Line || l.Match != "" && err == nil && pattern.MatchString(text)
	}
}

// TakesOver reports whether the spec is an edit of an earlier line that goes on with it: it keeps that very line, or
// puts its own in its place.
func (s Spec) TakesOver(earlier Spec) bool {
	now, isLine := s.Fields.(*Line)
	old, wasLine := earlier.Fields.(*Line)
	return isLine && wasLine && now.present() && now.Path == old.Path && now.Section == old.Section &&
		now.fitter()(old.Line) && (old.Line == now.Line || !old.isComment())
}

func (l *Line) isComment() bool { return strings.IndexAny(strings.TrimLeft(l.Line, " \t"), "#;") == 0 }

// Undoes returns a test for the lines of the same file that l would replace or remove at each apply.
func (l *Line) Undoes() func(other *Line) bool {
	fits := l.fitter()
	return func(other *Line) bool {
		switch {
		case !other.present(), l.Section != "" && l.Section != other.Section:
			return false
		case other.Line == l.Line:
			return !l.present()
		case other.isComment(), l.staysAboveSections() && !other.staysAboveSections():
			return false
		}
		return fits(other.Line)
	}
}
