package report

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

// A nameSet is the names that a filter lets through. The nil one lets all through.
type nameSet map[string]bool

func (s nameSet) admits(name string) bool { return s == nil || s[name] }

// json is an empty list for the set that lets all through.
func (s nameSet) json() string { return db.JSON(slices.AppendSeq([]string{}, maps.Keys(s))) }

// namesMatching reads a name or a glob as a user typed it. It refuses one that matches nothing, since an empty list
// would read as "nothing is wrong there".
func namesMatching(of queries.NameType, typed string, known []string) (nameSet, error) {
	return namesWhere(of, typed, known, matchesGlob)
}

// namesHolding is namesMatching for a box in which a part of a name is enough.
func namesHolding(of queries.NameType, typed string, known []string) (nameSet, error) {
	return namesWhere(of, typed, known, holdsOrMatches)
}

func namesWhere(
	of queries.NameType, typed string, known []string, fits func(filter, name string) bool,
) (nameSet, error) {
	filter := fold(typed)
	if filter == "" {
		return nil, nil //nolint:nilnil // that set lets all through
	}
	set := nameSet{}
	for _, name := range known {
		if fits(filter, fold(name)) {
			set[name] = true
		}
	}
	if len(set) == 0 {
		return nil, gate.NoSuch(of, strings.TrimSpace(typed), slices.Compact(slices.Sorted(slices.Values(known))))
	}
	return set, nil
}

// matchesGlob lets a star match a slash, as SQLite's GLOB does, since a cluster's name may hold one.
func matchesGlob(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched || glob == name
}

func holdsOrMatches(filter, name string) bool {
	return strings.Contains(name, filter) || matchesGlob(filter, name)
}
