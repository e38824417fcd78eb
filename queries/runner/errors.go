package runner

import (
	"errors"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/queries"
)

// explainQueryError refuses a query that is at fault itself, with a *reader.SQLError. Other errors pass as they are.
func explainQueryError(err error, sql string) error {
	if !isFaultOfQuery(err) {
		return err
	}
	fault, _ := errors.AsType[*reader.SQLError](err)
	return refusal.Invalid.Wrap(withNearestName(*fault, sql))
}

// isFaultOfQuery goes by the reader's wrapping SQLite's message in advice of its own where the store is at fault.
func isFaultOfQuery(err error) bool {
	_, isSQL := errors.AsType[*reader.SQLError](err)
	return isSQL && errors.Unwrap(err) == nil
}

// withNearestName adds to an unknown table or column the nearest that exists, and its place if SQLite gave none.
func withNearestName(fault reader.SQLError, sql string) *reader.SQLError {
	what, name, _ := strings.Cut(fault.Message, ": ")
	var known []string
	switch what {
	case "no such table":
		known = viewNames()
	case "no such column":
		known = columnNames(strings.ToLower(sql))
	default:
		return &fault
	}
	name, _, _ = strings.Cut(name, " - ")        // without SQLite's advice on quotes
	name = name[strings.LastIndex(name, ".")+1:] // without what qualifies it
	name = strings.Trim(name, `"`)
	fault.Message += suggest.Hint(name, known)
	if fault.Offset < 0 {
		fault.Offset = indexOfWord(sql, name)
	}
	return &fault
}

func viewNames() []string {
	var names []string
	for _, view := range queries.Views() {
		names = append(names, view.Name)
	}
	return names
}

// columnNames lists the columns of the views that the SQL names, or failing that of all.
func columnNames(sql string) []string {
	var ofAll, ofNamed []string
	for _, view := range queries.Views() {
		isNamed := indexOfWord(sql, view.Name) >= 0
		for _, column := range view.Columns {
			ofAll = append(ofAll, column.Name)
			if isNamed {
				ofNamed = append(ofNamed, column.Name)
			}
		}
	}
	if len(ofNamed) > 0 {
		return ofNamed
	}
	return ofAll
}

// indexOfWord is where a word first stands with no letter or underscore beside it, or -1.
func indexOfWord(text, word string) int {
	if word == "" {
		return -1
	}
	for from := 0; ; {
		found := strings.Index(text[from:], word)
		if found < 0 {
			return -1
		}
		start := from + found
		if !isWordByte(text, start-1) && !isWordByte(text, start+len(word)) {
			return start
		}
		from = start + 1
	}
}

func isWordByte(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	b := text[at]
	return b == '_' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
