package osv

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/state/state/internal/version"
)

// A Range is some versions of one package that an advisory affects.
type Range struct {
	Release Release
	Package string
	Interval
	Streams  string // the module streams that the advisory names, with spaces between them
	Severity Severity
}

// An Interval has at most one of its two kinds of end.
type Interval struct{ Introduced, Fixed, LastAffected string }

// Has reports whether a version lies within it.
func (i Interval) Has(manager, v string) bool {
	return (i.Introduced == "" || compare(manager, v, i.Introduced) >= 0) &&
		(i.Fixed == "" || compare(manager, v, i.Fixed) < 0) &&
		(i.LastAffected == "" || compare(manager, v, i.LastAffected) <= 0)
}

func compare(manager, a, b string) int {
	order, _ := version.Compare(manager, a, b) // each distribution's manager is known
	return order
}

type event struct {
	Introduced   string `json:"introduced"`
	Fixed        string `json:"fixed"`
	LastAffected string `json:"last_affected"`
}

// intervals has those of the ranges, and one for each listed version that they leave out.
func (a affected) intervals(manager string) (all []Interval) {
	for _, r := range a.Ranges {
		if r.Type == "ECOSYSTEM" {
			all = append(all, intervalsOf(manager, r.Events)...)
		}
	}
	ranged := all
	for _, listed := range a.Versions {
		if !slices.ContainsFunc(ranged, func(i Interval) bool { return i.Has(manager, listed) }) {
			all = append(all, Interval{Introduced: listed, LastAffected: listed})
		}
	}
	return all
}

// intervalsOf takes events in any order.
func intervalsOf(manager string, events []event) (all []Interval) {
	events = slices.DeleteFunc(events, func(e event) bool { return e == event{} }) // a limit is only for commits
	slices.SortStableFunc(events, func(a, b event) int { return a.compare(manager, b) })
	isOpen := false
	for _, e := range events {
		switch {
		case e.Introduced == "0" && !isOpen:
			all = append(all, Interval{})
		case e.Introduced != "" && !isOpen:
			all = append(all, Interval{Introduced: e.Introduced})
		case e.Introduced == "" && isOpen:
			all[len(all)-1].Fixed = e.Fixed
			all[len(all)-1].LastAffected = e.LastAffected
		}
		isOpen = e.Introduced != ""
	}
	// Debian and Alpine give the fix "0" for a release that was never affected.
	return slices.DeleteFunc(all, func(i Interval) bool { return i.Fixed == "0" })
}

func (e event) compare(manager string, other event) int {
	switch {
	case e.Introduced == "0":
		return -1
	case other.Introduced == "0":
		return 1
	}
	at := func(e event) string { return cmp.Or(e.Introduced, e.Fixed, e.LastAffected) }
	return cmp.Or(compare(manager, at(e), at(other)), len(e.LastAffected)-len(other.LastAffected))
}

var streamName = regexp.MustCompile(`\b[a-z][\w.+-]*:\w+(\.\w+)*`)

func isModular(v string) bool { return strings.Contains(v, ".module") }

// IsForStream reports whether the range is about an rpm of some module, NAME:STREAM or none. The module of one that
// was gathered by an older release isn't known, and a record needn't name it. Then the versions tell.
func (r Range) IsForStream(installed, module string) bool {
	isOfModule := module != "" || isModular(installed)
	if r.Fixed == "" || !isOfModule || !isModular(r.Fixed) {
		return r.Fixed == "" || isOfModule == isModular(r.Fixed)
	}
	streams := strings.Fields(r.Streams)
	name, _, _ := strings.Cut(module, ":")
	if slices.ContainsFunc(streams, func(stream string) bool { return strings.HasPrefix(stream, name+":") }) {
		return slices.Contains(streams, module)
	}
	installed, fixed := version.WithoutEpoch(installed), version.WithoutEpoch(r.Fixed)
	for _, stream := range append(streams, module) {
		_, number, _ := strings.Cut(stream, ":")
		ours, theirs := strings.HasPrefix(installed, number+"."), strings.HasPrefix(fixed, number+".")
		if ours || theirs {
			return ours && theirs
		}
	}
	major, _, _ := strings.Cut(installed, ".")
	return strings.HasPrefix(fixed, major+".")
}
