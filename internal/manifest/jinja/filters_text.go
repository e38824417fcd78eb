package jinja

import (
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

func textFilters() table {
	return table{
		"upper()":       onText(call.upper),
		"lower()":       onText(call.lower),
		"capitalize()":  onText(call.capitalize),
		"title()":       func(c call) Value { return c.newText(c.titleAsJinja(c.anyText(c.subject))) },
		"trim(chars?)":  stripping(strings.TrimFunc),
		"format(*, **)": formatFilter,
		"replace(old, new, count?)": func(c call) Value {
			count := -1
			if c.has("count") {
				count = c.intOr("count", 0)
			}
			return c.newText(c.replace(c.anyText(c.subject), c.anyText(c.given("old")), c.str(c.given("new")), count))
		},
		"split(sep?, maxsplit?)": func(c call) Value { return c.split(c.text(c.subject)) },
		"wordcount()": func(c call) Value {
			count := 0
			for range strings.FieldsFuncSeq(c.anyText(c.subject), func(r rune) bool { return !isWordCharacter(r) }) {
				count++
			}
			return Int(count)
		},
		"quote()": shellQuote,

		"safe()":              func(c call) Value { return markup(c.str(c.subject)) },
		"escape|e()":          func(c call) Value { return markup(c.escaped(c.subject)) },
		"forceescape()":       func(c call) Value { return markup(c.escaped(Text(c.str(c.subject)))) },
		"striptags()":         stripTags,
		"xmlattr(autospace?)": xmlAttributes,

		"basename()":  func(c call) Value { return Text(c.text(c.subject)[len(folderOf(c.text(c.subject))):]) },
		"dirname()":   dirname,
		"splitext()":  splitExtension,
		"path_join()": joinPaths,
	}
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }

func (c call) titleAsJinja(text string) string {
	belongs := func(r rune) bool { return !isSpace(r) && !strings.ContainsRune("-({[<", r) }
	return mapWords(text, belongs, func(word string) string {
		_, size := utf8.DecodeRuneInString(word)
		return c.upper(word[:size]) + c.lower(word[size:])
	})
}

func formatFilter(c call) Value {
	if _, isMarkup := c.subject.(markup); isMarkup || len(c.others) > 0 && len(c.positional) > 0 {
		c.fail("format takes plain text, and arguments that all have names or none")
	}
	if len(c.others) > 0 {
		return c.percentFormat(c.anyText(c.subject), c.update(c.newMapping()))
	}
	return c.percentFormat(c.anyText(c.subject), tuple(c.positional))
}

func shellQuote(c call) Value {
	text := ""
	if c.subject != None {
		text = c.anyText(c.subject)
	}
	isSafe := func(r rune) bool {
		return r < utf8.RuneSelf && isWordCharacter(r) || strings.ContainsRune("@%+=:,./-", r)
	}
	if text != "" && strings.TrimFunc(text, isSafe) == "" {
		return Text(text)
	}
	return c.newText("'" + c.replace(text, "'", `'"'"'`, -1) + "'")
}

func (r *run) escaped(v Value) string {
	if text, isMarkup := v.(markup); isMarkup {
		return string(text)
	}
	return r.text(r.newText(html.EscapeString(r.anyText(v))))
}

func stripTags(c call) Value {
	text := regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(c.anyText(c.subject), "")
	text = regexp.MustCompile(`<[^>]*>`).ReplaceAllString(text, "")
	return c.newText(html.UnescapeString(strings.Join(strings.FieldsFunc(text, isSpace), " ")))
}

func xmlAttributes(c call) Value {
	out := textBuilder{run: c.run}
	m := c.mapping(c.subject)
	for _, key := range m.keysInOrder() {
		value := c.member(m, key)
		if value == None || c.isUndefined(value) {
			continue
		}
		if strings.ContainsAny(c.text(key), " \t\n\r\f\v/>=") {
			c.fail("%q can't be the name of an attribute", c.text(key))
		}
		if out.text.Len() > 0 || c.flagOr("autospace", true) {
			out.add(" ")
		}
		out.add(c.escaped(key), `="`, c.escaped(value), `"`)
	}
	return out.value()
}

// folderOf has the last slash.
func folderOf(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }

func dirname(c call) Value {
	folder := folderOf(c.text(c.subject))
	if trimmed := strings.TrimRight(folder, "/"); trimmed != "" {
		return Text(trimmed)
	}
	return Text(folder)
}

func splitExtension(c call) Value {
	path := c.text(c.subject)
	name := strings.TrimLeft(path[len(folderOf(path)):], ".")
	extension := ""
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		extension = name[dot:]
	}
	return tuple{Text(strings.TrimSuffix(path, extension)), Text(extension)}
}

func joinPaths(c call) Value {
	parts, isList := asSequence(c.subject)
	if !isList || len(parts) == 0 {
		return Text(c.text(c.subject))
	}
	joined := ""
	for _, part := range parts {
		switch next := c.text(part); {
		case strings.HasPrefix(next, "/") || joined == "":
			joined = next
		default:
			joined = c.text(c.newText(strings.TrimSuffix(joined, "/") + "/" + next))
		}
	}
	return Text(joined)
}
