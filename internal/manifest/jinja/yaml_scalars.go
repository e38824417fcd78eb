package jinja

import (
	"regexp"
	"strings"
	"sync"
)

type scalarPatterns struct{ syntax, syntaxInFlow, otherType, needsEscapes *regexp.Regexp }

var yamlScalars = sync.OnceValue(func() scalarPatterns {
	return scalarPatterns{
		syntax:       regexp.MustCompile(`^[#,\[\]{}&*!|>'"%@` + "`" + ` ]|^[-?:]( |$)|^(---|\.\.\.)|: | #|[: ]$|\n`),
		syntaxInFlow: regexp.MustCompile(`[,?\[\]{}:]`),
		otherType:    regexp.MustCompile(`^(=|<<|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?[1-9][\d_]*(:[0-5]?\d)*)$`),
		needsEscapes: regexp.MustCompile(`[^\n -~\x{a0}-\x{d7ff}\x{e000}-\x{fefe}\x{ff00}-\x{fffd}]| \n|\n `),
	}
})

func (w *yamlWriter) writeScalar(v Value, at yamlPlace) {
	r := w.out.run
	if _, isText := v.(Text); !isText {
		text := r.jsonScalar(v)
		if _, isFloat := v.(Float); isFloat && !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		w.word(text)
		return
	}
	text, patterns := r.text(v), yamlScalars()
	if strings.ContainsAny(text, "\u0085\u2028\u2029") {
		r.fail("state can't write Unicode's line separators as YAML")
	}
	_, readsAsText := PlainInAnsible(text).(Text)
	readsAsText = readsAsText && !patterns.otherType.MatchString(text) && !yamlTypes().date.MatchString(text)
	switch {
	case patterns.needsEscapes.MatchString(text):
		w.word(`"`)
		w.writeEscaped([]rune(text), at)
		w.add(`"`)
	case !readsAsText || patterns.syntax.MatchString(text) || at.isInFlow && patterns.syntaxInFlow.MatchString(text):
		w.word("'")
		w.writeFolded([]rune(strings.ReplaceAll(text, "'", "''")), at)
		w.add("'")
	default:
		w.word("")
		w.writeFolded([]rune(text), at)
	}
}

// foldsAt reports whether a line ends at a space.
func (w *yamlWriter) foldsAt(text []rune, i int, at yamlPlace) bool {
	return text[i] == ' ' && !at.isKey && w.column > w.width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

func (w *yamlWriter) writeFolded(text []rune, at yamlPlace) {
	for i, c := range text {
		switch {
		case w.foldsAt(text, i, at) && text[i+1] != ' ':
			w.moveTo(w.inner(at))
		case c != '\n':
			w.add(string(c))
		default:
			if i == 0 || text[i-1] != '\n' {
				w.breakLine()
			}
			w.breakLine()
			if i == len(text)-1 || text[i+1] != '\n' {
				w.moveTo(w.inner(at))
			}
		}
	}
}

func (w *yamlWriter) writeEscaped(text []rune, at yamlPlace) {
	const special, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\", `0abtnvfre"\`
	for i, c := range text {
		switch known := strings.IndexRune(special, c); {
		case known >= 0:
			w.add(`\` + letters[known:known+1])
		case yamlScalars().needsEscapes.MatchString(string(c)):
			w.add(hexEscape(c, "X"))
		case !w.foldsAt(text, i, at):
			w.add(string(c))
		default:
			w.moveTo(w.inner(at))
			if text[i+1] == ' ' {
				w.add(`\`)
			}
		}
	}
}
