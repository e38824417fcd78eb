// Package render writes rows, plans, graphs and reports as text. Whatever came from a user, a host
// or a cluster passes through Safe, so that it can't drive a terminal.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/state/state/internal/report"
)

// A Screen is where text goes. Writes are expected to be buffered, and their error read by the caller at the end.
type Screen struct {
	io.Writer
	Width int // 0 unless it is a terminal
	Color bool
}

// Linef writes one line.
func (s Screen) Linef(format string, args ...any) { _, _ = fmt.Fprintf(s, format+"\n", args...) }

// JSON writes a value, indented on a terminal. Elsewhere that would only triple the memory of a large plan.
func (s Screen) JSON(value any) error {
	encoder := json.NewEncoder(s)
	encoder.SetEscapeHTML(false)
	if s.Width > 0 {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
	purple = "35"
	cyan   = "36"
)

var wordColors = map[string]string{
	"destroy": red, "failed": red, "fail": red, "problem": red, "unreachable": red, "Degraded": red, "sync Failed": red, "sync Error": red,
	"create": green, "current": green, "pass": green, "done": green, "ok": green, "deployed": green, "landed": green,
	"update": yellow, "drifted": yellow, "changed": yellow, "behind": yellow, "blocked": yellow, "not landed": yellow,
	"unknown": purple, "forget": purple, "ghost": purple,
	"check": cyan, "wait": cyan, "undeployed": cyan, "skipped": faint,
}

func (s Screen) paint(color, text string) string {
	if !s.Color || color == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// word pads a state's name, and gives it its colour.
func (s Screen) word(word string, width int) string {
	return s.paint(wordColors[word], pad(Safe(word), width))
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069 // line separators and bidi overrides
}

// Safe shows control characters, and bytes that aren't UTF-8, as escapes.
func Safe(text string) string {
	if isPlainASCII(text) {
		return text
	}
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case isUnsafe(r):
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}

// SafeLines is Safe for text whose line ends and tabs should stand.
func SafeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = Safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// block writes text of several lines behind a prefix.
func (s Screen) block(prefix, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(SafeLines(text), "\n"), "\n") {
		s.Linef("%s%s", prefix, line)
	}
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func widthOf(text string) int {
	if isPlainASCII(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-widthOf(text)))
}

// cut shortens text to a width in cells, never within a character.
func cut(text string, width int) string {
	if widthOf(text) <= width {
		return text
	}
	end, used := 0, 0
	for characters := uniseg.NewGraphemes(text); characters.Next() && used+characters.Width() < width; {
		_, end = characters.Positions()
		used += characters.Width()
	}
	return text[:end] + "…"
}

// Count is "1 unit" or "2 units".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Age is how long before now a time was, in its largest unit: "5m ago".
func Age(then, now string) string {
	switch age := report.Between(then, now); {
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", max(0, int(age.Seconds())))
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%dd ago", int(age.Hours()/24))
	}
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// join joins the parts that aren't empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// fold names a path on several machines once: "edge/site@{web1,web2}".
func fold(path string, machines []string) string {
	const most = 4
	switch {
	case len(machines) == 1 && machines[0] == "":
		return path
	case len(machines) == 1:
		return path + "@" + machines[0]
	case len(machines) > most:
		return fmt.Sprintf("%s@{%s and %d more}", path, strings.Join(machines[:most-1], ","), len(machines)-most+1)
	}
	return path + "@{" + strings.Join(machines, ",") + "}"
}
