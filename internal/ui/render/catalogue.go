package render

import (
	"strings"

	"github.com/state/state/queries"
)

// Views writes each view with its columns.
func (s Screen) Views(views []queries.View) {
	for i, view := range views {
		if i > 0 {
			s.Linef("")
		}
		s.Linef("%s  %s", s.paint(bold, view.Name), view.Description)
		width := 0
		for _, column := range view.Columns {
			width = max(width, len(column.Name))
		}
		for _, column := range view.Columns {
			s.Linef("  %s  %s", pad(column.Name, width), column.Description)
		}
	}
}

// Queries writes each saved query with its parameters.
func (s Screen) Queries(saved []queries.Query) {
	width := 0
	for _, q := range saved {
		width = max(width, widthOf(Safe(q.Name)))
	}
	for _, q := range saved {
		s.Linef("%s  %s", s.paint(bold, pad(Safe(q.Name), width)), Safe(q.Description))
		var flags []string
		for _, p := range q.Parameters {
			flags = append(flags, parameterUsage(p))
		}
		if flags != nil {
			s.Linef("%s  %s", spaces(width), s.paint(faint, Safe(strings.Join(flags, " "))))
		}
	}
}

func parameterUsage(p queries.Parameter) string {
	usage := "-p " + p.Name + "=" + strings.ToUpper(p.Type)
	if p.Default != nil {
		usage = "-p " + p.Name + "=" + *p.Default
	}
	if p.Required {
		return usage
	}
	return "[" + usage + "]"
}
