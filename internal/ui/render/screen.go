// Package render writes rows, plans, graphs and reports as text. Whatever came from a user, a host
// or a cluster passes through Safe, so that it can't drive a terminal.
package render

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A Screen is where text goes. Writes are expected to be buffered, and their error read by the caller at the end.
type Screen struct {
	io.Writer
	Width int // 0 unless it is a terminal
	Color bool
}

func (s Screen) isTerminal() bool { return s.Width > 0 }

// Linef writes one line.
func (s Screen) Linef(format string, args ...any) { _, _ = fmt.Fprintf(s, format+"\n", args...) }

// JSON writes a value as encoding/json would, but without holding all its text. On a terminal it is indented.
func (s Screen) JSON(value any) error {
	options := []json.Options{jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)}
	if s.isTerminal() {
		options = append(options, jsontext.WithIndent("  "))
	}
	return json.MarshalEncode(jsontext.NewEncoder(s, options...), value, options...)
}

// Warnings writes each on a line.
func (s Screen) Warnings(warnings []string) {
	for _, warning := range warnings {
		s.Linef("%s %s", s.paint(yellow, "warning:"), Safe(warning))
	}
}

// Progress shows one line of a terminal, over the one before; empty text clears it. Elsewhere it does nothing.
func (s Screen) Progress(text string) {
	const clearLine = "\r\x1b[K"
	if s.isTerminal() {
		_, _ = fmt.Fprint(s, clearLine+cut(Safe(text), s.Width-1))
	}
}

// heading writes a blank line and a title.
func (s Screen) heading(title string) { s.Linef("\n%s", s.paint(bold, title)) }

// block writes text of several lines behind a prefix.
func (s Screen) block(prefix, text string) {
	for line := range safeLinesOf(text) {
		s.Linef("%s%s", prefix, line)
	}
}

// safeLinesOf leaves out the blank lines at the end.
func safeLinesOf(text string) iter.Seq[string] {
	return strings.SplitSeq(strings.TrimRight(SafeLines(text), "\n"), "\n")
}
