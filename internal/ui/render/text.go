package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

func isUnsafe(r rune) bool {
	separatesOrOverrides := r >= 0x2028 && r <= 0x202e // line separators and bidi overrides
	isolates := r >= 0x2066 && r <= 0x2069
	return unicode.IsControl(r) || separatesOrOverrides || isolates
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

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// widthOf is how many of a terminal's cells text takes.
func widthOf(text string) int {
	if isPlainASCII(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

func pad(text string, width int) string { return text + spaces(width-widthOf(text)) }

func alignRight(text string, width int) string { return spaces(width-widthOf(text)) + text }

// cut shortens text to a width in cells, never within a character.
func cut(text string, width int) string {
	if widthOf(text) <= width {
		return text
	}
	var end, used int
	characters := uniseg.NewGraphemes(text)
	for characters.Next() && used+characters.Width() < width {
		_, end = characters.Positions()
		used += characters.Width()
	}
	return text[:end] + "…"
}
