package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
)

type markdownRows struct{ screen Screen }

// An underscore within a word is no markup, and is too common in names to escape.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`,
	"|", `\|`,
	"`", "\\`",
	"*", `\*`,
	"[", `\[`,
	"<", "&lt;",
	"&", "&amp;",
)

func (m *markdownRows) Columns(names []string) error {
	cells := make([]string, len(names))
	for i, name := range names {
		cells[i] = markdownEscapes.Replace(Safe(name))
	}
	_ = m.write(cells)
	return m.write(slices.Repeat([]string{"---"}, len(names)))
}

func (m *markdownRows) Row(values []reader.Value) error {
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = markdownEscapes.Replace(Shown(v))
	}
	return m.write(cells)
}

func (m *markdownRows) write(cells []string) error {
	_, err := fmt.Fprintf(m.screen, "| %s |\n", strings.Join(cells, " | "))
	return err
}

func (m *markdownRows) End() error { return nil }
