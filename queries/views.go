package queries

import (
	_ "embed"
	"strings"
	"sync"
)

// views.txt has a line "VIEW: meaning" for each view, and beneath it an indented one for each column.
//
//go:embed views.txt
var viewText string

// A View is a public view. Its columns are added to, and never renamed or removed.
type View struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Columns     []Column `json:"columns"`
}

// A Column is a column of a view.
type Column struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Views describes every view, with its columns in order.
var Views = sync.OnceValue(func() []View {
	var views []View
	for line := range strings.Lines(viewText) {
		name, description, found := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case !found:
		case line[0] != ' ':
			views = append(views, View{Name: name, Description: description})
		default:
			last := &views[len(views)-1]
			last.Columns = append(last.Columns, Column{name, description})
		}
	}
	return views
})
