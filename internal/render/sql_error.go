package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/suggest"
	"github.com/state/state/queries"
)

// PointAt makes a query's error show its place in the SQL, and the nearest view or column. Other errors pass as they are.
func PointAt(err error, query string) error {
	fault, ok := errors.AsType[*db.SQLError](err)
	if !ok {
		return err
	}
	message, offset := fault.Message, fault.Offset
	if what, name, missing := strings.Cut(message, ": "); missing && (what == "no such table" || what == "no such column") {
		name, _, _ = strings.Cut(name, " - ")
		name = strings.Trim(name[strings.LastIndexByte(name, '.')+1:], `"`)
		if offset < 0 {
			offset = indexWord(query, name)
		}
		message += suggest.Hint(name, schemaNames(what == "no such table", strings.ToLower(query)))
	}
	if offset < 0 || offset > len(query) {
		return &db.SQLError{Message: message, Offset: -1}
	}
	start := strings.LastIndexByte(query[:offset], '\n') + 1
	rest, _, _ := strings.Cut(query[offset:], "\n")
	flat := strings.NewReplacer("\t", " ", "\r", "")
	before := []rune(Safe(flat.Replace(query[start:offset])))
	message += fmt.Sprintf(" (line %d, column %d)", 1+strings.Count(query[:start], "\n"), 1+len(before))
	if len(before) > 60 {
		before = append([]rune("…"), before[len(before)-50:]...)
	}
	message += "\n  " + string(before) + cut(Safe(flat.Replace(rest)), 40) + "\n  " + strings.Repeat(" ", widthOf(string(before))) + "^"
	return &db.SQLError{Message: message, Offset: offset}
}

func indexWord(query, word string) int {
	isWordByte := func(at int) bool {
		return at >= 0 && at < len(query) && (query[at] == '_' || query[at]|0x20 >= 'a' && query[at]|0x20 <= 'z')
	}
	for from := 0; word != ""; {
		at := strings.Index(query[from:], word)
		if at < 0 {
			break
		}
		if at += from; !isWordByte(at-1) && !isWordByte(at+len(word)) {
			return at
		}
		from = at + 1
	}
	return -1
}

// schemaNames lists the views, or the columns of those that the query names, or failing that of all.
func schemaNames(views bool, query string) []string {
	var all, named []string
	for _, view := range queries.Views() {
		if views {
			all = append(all, view.Name)
			continue
		}
		for _, column := range view.Columns {
			if all = append(all, column.Name); indexWord(query, view.Name) >= 0 {
				named = append(named, column.Name)
			}
		}
	}
	if named != nil {
		return named
	}
	return all
}
