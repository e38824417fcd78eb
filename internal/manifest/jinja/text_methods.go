package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var textMethods = builtinsOf(textMethodTable, textQuestionTable)

// onText makes a method or a filter of a function from text to text.
func onText(convert func(c call, text string) string) func(call) Value {
	return func(c call) Value {
		converted := c.newText(convert(c, c.anyText(c.subject)))
		if _, isMarkup := c.subject.(markup); isMarkup {
			return markup(converted.(Text))
		}
		return converted
	}
}

func textMethodTable() table {
	return table{
		"upper()":      onText(call.upper),
		"lower()":      onText(call.lower),
		"capitalize()": onText(call.capitalize),
		"title()":      onText(call.titleAsPython),

		"strip(chars?)":  stripping(strings.TrimFunc),
		"lstrip(chars?)": stripping(strings.TrimLeftFunc),
		"rstrip(chars?)": stripping(strings.TrimRightFunc),
		"removeprefix(prefix)": onText(func(c call, s string) string {
			return strings.TrimPrefix(s, c.textOf("prefix"))
		}),
		"removesuffix(suffix)": onText(func(c call, s string) string {
			return strings.TrimSuffix(s, c.textOf("suffix"))
		}),
		"replace(old, new, count?)": onText(func(c call, text string) string {
			return c.replace(text, c.textOf("old"), c.textOf("new"), c.intOr("count", -1))
		}),

		"ljust(width, fill?)":  padding('<'),
		"rjust(width, fill?)":  padding('>'),
		"center(width, fill?)": padding('c'),
		"zfill(width)": onText(func(c call, text string) string {
			sign := text[:min(1, len(text)-len(strings.TrimLeft(text, "+-")))]
			return sign + c.pad(text[len(sign):], c.intOr("width", 0)-len(sign), "0", '>')
		}),

		"split(sep?, maxsplit?)":  func(c call) Value { return c.split(c.text(c.subject)) },
		"rsplit(sep?, maxsplit?)": splitFromRight,
		"splitlines(keepends?)": func(c call) Value {
			return c.newTexts(c.lines(c.text(c.subject), c.flag("keepends")))
		},
		"partition(sep)":  partition,
		"rpartition(sep)": partition,
		"join(items)":     joinTexts,
		"format(*, **)":   braceFormat,
	}
}

// casable refuses the few characters that Python maps to several, or by their place in a word.
func (c call) casable(text string) string {
	isSpecial := func(r rune) bool {
		return r >= 0x130 && (strings.ContainsRune("İŉǰΐΰΣև", r) || r >= 0x1c4 && r <= 0x1f3 ||
			r >= 0x1e96 && r <= 0x1e9e || r >= 0x1f50 && r <= 0x1fff || r >= 0xfb00 && r <= 0xfb17)
	}
	if at := strings.IndexFunc(text, isSpecial); at >= 0 {
		special, _ := utf8.DecodeRuneInString(text[at:])
		c.fail("state can't change the case of %q", special)
	}
	return text
}

func (c call) upper(text string) string {
	return strings.ReplaceAll(strings.ToUpper(c.casable(text)), "ß", "SS")
}

func (c call) lower(text string) string { return strings.ToLower(c.casable(text)) }

func (c call) capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.Replace(strings.ToTitle(c.casable(text[:size])), "ß", "Ss", 1) + c.lower(text[size:])
}

func (c call) titleAsPython(text string) string {
	isCased := func(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) }
	return mapWords(text, isCased, c.capitalize)
}

// mapWords converts each longest run of characters that belong to a word.
func mapWords(text string, belongs func(rune) bool, convert func(string) string) string {
	var mapped strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, belongs)
		next := strings.TrimLeftFunc(rest, func(r rune) bool { return !belongs(r) })
		mapped.WriteString(convert(text[:len(text)-len(rest)]) + rest[:len(rest)-len(next)])
		text = next
	}
	return mapped.String()
}

func stripping(trim func(string, func(rune) bool) string) func(call) Value {
	return onText(func(c call, text string) string {
		if !c.has("chars") {
			return trim(text, isSpace)
		}
		chars := c.textOf("chars")
		return trim(text, func(r rune) bool {
			c.step()
			return strings.ContainsRune(chars, r)
		})
	})
}

func (r *run) replace(text, old, replacement string, count int) string {
	times := strings.Count(text, old)
	if count >= 0 {
		times = min(times, count)
	}
	r.allowText(float64(len(text)) + float64(times)*float64(len(replacement)-len(old)))
	return strings.Replace(text, old, replacement, times)
}

func padding(align byte) func(call) Value {
	return onText(func(c call, text string) string {
		fill := c.textOr("fill", " ")
		if utf8.RuneCountInString(fill) != 1 {
			c.fail("%s fills with one character", c.builtin.name)
		}
		return c.pad(text, c.intOr("width", 0), fill, align)
	})
}

// pad aligns as <, > and ^ do in a format, or for c as center() does, which puts an odd space elsewhere.
func (r *run) pad(text string, width int, fill string, align byte) string {
	room := max(0, max(width, 0)-utf8.RuneCountInString(text))
	left := map[byte]int{'>': room, '^': room / 2, 'c': room/2 + room&width&1}[align]
	return r.repeat(fill, left) + text + r.repeat(fill, room-left)
}

func (c call) separator() string {
	if c.textOf("sep") == "" {
		c.fail("%s can't split at nothing", c.builtin.name)
	}
	return c.textOf("sep")
}

func (c call) split(text string) *list {
	return c.splitAt(text, func(separator string) string { return separator })
}

// splitAt lets the separator be turned round, for a text that is.
func (c call) splitAt(text string, turn func(string) string) *list {
	most := c.intOr("maxsplit", -1)
	if most < 0 || most > longestList {
		most = longestList
	}
	if c.has("sep") {
		return c.newTexts(strings.SplitN(text, turn(c.separator()), most+1))
	}
	var words []string
	for text = strings.TrimLeftFunc(text, isSpace); text != ""; text = strings.TrimLeftFunc(text, isSpace) {
		end := strings.IndexFunc(text, isSpace)
		if end < 0 || len(words) == most {
			end = len(text)
		}
		words = append(words, text[:end])
		text = text[end:]
	}
	return c.newTexts(words)
}

func splitFromRight(c call) Value {
	parts := c.splitAt(reversedText(c.text(c.subject)), reversedText)
	return c.each(reversed(parts.items), func(part Value) Value { return c.newText(reversedText(c.text(part))) })
}

func reversedText(text string) string { return string(reversed([]rune(text))) }

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func (r *run) lines(text string, keepsEnds bool) (lines []string) {
	for text != "" {
		r.allowItems(float64(len(lines)))
		end := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size++
		}
		next := end + size
		if keepsEnds {
			end = next
		}
		lines = append(lines, text[:end])
		text = text[next:]
	}
	return lines
}

func partition(c call) Value {
	text, separator := c.text(c.subject), c.separator()
	at, whole := strings.Index(text, separator), tuple{Text(text), Text(""), Text("")}
	if c.builtin.name == "rpartition" {
		at, whole = strings.LastIndex(text, separator), reversed(whole)
	}
	if at < 0 {
		return whole
	}
	return tuple{Text(text[:at]), Text(separator), Text(text[at+len(separator):])}
}

func joinTexts(c call) Value {
	items := c.items(c.given("items"))
	for _, item := range items {
		if _, isText := asString(item); !isText {
			c.wrongType(item, "text")
		}
	}
	return c.join(items, c.str(c.subject))
}

func (r *run) join(items []Value, separator string) Value {
	joined := textBuilder{run: r}
	for i, item := range items {
		if i > 0 {
			joined.add(separator)
		}
		joined.add(r.str(item))
	}
	return joined.value()
}
