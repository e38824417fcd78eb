package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func layoutFilters() table {
	const commentOptions = "decoration?, newline?, beginning?, end?, prefix?, prefix_count?, postfix?, postfix_count?"
	return table{
		"center(width?)":                 onText(center),
		"indent(width?, first?, blank?)": onText(indent),

		"truncate(length?, killwords?, end?, leeway?)":                        truncate,
		"wordwrap(width?, break_long_words?, wrapstring?, break_on_hyphens?)": wrapWords,

		"comment(style?; " + commentOptions + ")": comment,
	}
}

func center(c call, text string) string { return c.pad(text, c.intOr("width", 80), " ", 'c') }

func indent(c call, _ string) string {
	margin, isText := asString(c.or("width", None))
	if !isText {
		margin = c.repeat(" ", c.intOr("width", 4))
	}
	out := textBuilder{run: c.run}
	for i, line := range c.lines(c.text(c.subject)+"\n", false) {
		if i > 0 {
			out.add("\n")
		}
		if i == 0 && c.flag("first") || i > 0 && (line != "" || c.flag("blank")) {
			out.add(margin)
		}
		out.add(line)
	}
	return out.text.String()
}

func truncate(c call) Value {
	text, end := []rune(c.text(c.subject)), c.textOr("end", "...")
	length, leeway := c.intOr("length", 255), c.intOr("leeway", 5)
	kept := length - utf8.RuneCountInString(end)
	switch {
	case kept < 0 || leeway < 0:
		c.fail("truncate takes a length of at least that of its end, and no leeway below 0")
	case len(text)-leeway <= length:
		return c.subject
	}
	start := string(text[:kept])
	if space := strings.LastIndexByte(start, ' '); space >= 0 && !c.flag("killwords") {
		start = start[:space]
	}
	return c.newText(start + end)
}

func wrapWords(c call) Value {
	w := wrapper{
		run: c.run, width: c.intOr("width", 79),
		breaksWords: c.flagOr("break_long_words", true), breaksAtHyphens: c.flagOr("break_on_hyphens", true),
	}
	if w.width < 1 {
		c.fail("wordwrap takes a width from 1")
	}
	var lines []string
	for _, paragraph := range c.lines(c.text(c.subject), false) {
		wrapped := w.wrap(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return c.join(c.newTexts(lines).items, c.textOr("wrapstring", "\n"))
}

// A wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	*run
	width                        int
	breaksWords, breaksAtHyphens bool
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// chunks are the words, the space between them, and the parts of a hyphenated word.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	if w.breaksAtHyphens && strings.Contains(string(text), "--") {
		w.fail("state can't wrap text with -- as Python does: give break_on_hyphens=false")
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isBlank(text[i]) != isBlank(text[i-1]) || w.breaksAtHyphens && isAfterHyphen(text, i) {
			w.spend(bytesPerItem)
			chunks = append(chunks, text[start:i])
			start = i
		}
	}
	return chunks
}

// isAfterHyphen takes two letters on each side, between which there may be another hyphen.
func isAfterHyphen(text []rune, i int) bool {
	at := func(i int) rune {
		if i < 0 || i >= len(text) {
			return 0
		}
		return text[i]
	}
	isLetter := func(i int) bool { return isWordCharacter(at(i)) && !unicode.IsDigit(at(i)) }
	hasTwoLetters := func(from, step int) bool {
		return isLetter(from) && (isLetter(from+step) || at(from+step) == '-' && isLetter(from+2*step))
	}
	return at(i-1) == '-' && hasTwoLetters(i-2, -1) && hasTwoLetters(i, 1)
}

func isAllSpace(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !isSpace(r) })
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		w.step()
		w.allowItems(float64(len(lines)))
		if len(lines) > 0 && isAllSpace(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		line, chunks = w.nextLine(chunks)
		if len(line) > 0 && isAllSpace(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

func (w wrapper) nextLine(chunks [][]rune) (line, rest [][]rune) {
	room := w.width
	for len(chunks) > 0 && len(chunks[0]) <= room {
		room -= len(chunks[0])
		line, chunks = append(line, chunks[0]), chunks[1:]
	}
	switch {
	case len(chunks) == 0 || len(chunks[0]) <= w.width:
	case w.breaksWords && room > 0:
		start := string(chunks[0][:room])
		if hyphen := strings.LastIndexByte(start, '-'); w.breaksAtHyphens && strings.Trim(start[:hyphen+1], "-") != "" {
			room = utf8.RuneCountInString(start[:hyphen+1])
		}
		line = append(line, chunks[0][:room])
		chunks[0] = chunks[0][room:]
	case len(line) == 0:
		line, chunks = chunks[:1], chunks[1:]
	}
	return line, chunks
}

var commentStyles = map[string]struct{ beginning, decoration, end string }{
	"plain":  {"", "# ", ""},
	"erlang": {"", "% ", ""},
	"c":      {"", "// ", ""},
	"cblock": {"/*", " * ", " */"},
	"xml":    {"<!--", " - ", "-->"},
}

func comment(c call) Value {
	style := commentStyles[c.oneOf("style", "plain", "erlang", "c", "cblock", "xml")]
	decoration, newline := c.textOr("decoration", style.decoration), c.textOr("newline", "\n")
	bare := strings.TrimRightFunc(decoration, isSpace)
	out := textBuilder{run: c.run}
	if beginning := c.textOr("beginning", style.beginning); beginning != "" {
		out.add(beginning, newline)
	}
	if prefix := c.textOr("prefix", bare); prefix == newline {
		out.add(c.repeat(prefix, c.intOr("prefix_count", 1)))
	} else if prefix != "" {
		out.add(c.repeat(prefix+newline, c.intOr("prefix_count", 1)))
	}
	decorated := decoration + c.replace(c.text(c.subject), newline, newline+decoration, -1)
	out.add(c.replace(decorated, decoration+newline, bare+newline, -1))
	out.add(c.repeat(newline+c.textOr("postfix", bare), c.intOr("postfix_count", 1)))
	if end := c.textOr("end", style.end); end != "" {
		out.add(newline, end)
	}
	return out.value()
}
