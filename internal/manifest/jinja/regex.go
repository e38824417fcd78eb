package jinja

import (
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

func regexFilters() table {
	return table{
		"regex_replace(pattern?, replacement?, ignorecase?, multiline?, count?)": replaceMatches,
		"regex_search(regex, *; ignorecase?, multiline?)":                        searchMatch,
		"regex_findall(regex, multiline?, ignorecase?)":                          findMatches,
		"regex_escape(re_type?)":                                                 escapeRegex,
	}
}

func regexTests() table {
	return table{
		"match(pattern?, ignorecase?, multiline?)":  func(c call) Value { return c.matches("match") },
		"search(pattern?, ignorecase?, multiline?)": func(c call) Value { return c.matches("search") },
		"regex(pattern?, ignorecase?, multiline?, match_type?)": func(c call) Value {
			return c.matches(c.oneOf("match_type", "search", "match", "fullmatch"))
		},
	}
}

func (c call) matches(how string) Value {
	return Bool(c.next(c.pattern("pattern", how), nil) != nil)
}

func (c call) pattern(parameter, how string) *pattern {
	return c.compile(patternKey{c.textOr(parameter, ""), how, c.flag("ignorecase"), c.flag("multiline")})
}

// next finds the first match in the subject, or the one after another.
func (c call) next(p *pattern, last *regexp2.Match) (match *regexp2.Match) {
	c.step()
	p.MatchTimeout = max(time.Until(c.deadline), time.Millisecond)
	var err error
	if last == nil {
		match, err = p.FindStringMatch(c.anyText(c.subject))
	} else {
		match, err = p.FindNextMatch(last)
	}
	c.requireWithin(err == nil, "5 s for one rendering, in a regular expression")
	if last != nil && last.Length == 0 && p.prefersNothing {
		c.fail("state can't go on as Python does after that pattern has matched nothing")
	}
	return match
}

// group is None for one that took no part in the match.
func (c call) group(p *pattern, match *regexp2.Match, name string) Value {
	number, err := strconv.Atoi(name)
	if err != nil {
		number = p.numberOf(name)
	}
	if number < 0 || number > len(p.groups) {
		c.fail("the pattern has no group %s", name)
	}
	if found := match.GroupByNumber(number); len(found.Captures) > 0 {
		return c.newText(found.String())
	}
	return None
}

func searchMatch(c call) Value {
	p := c.pattern("regex", "search")
	match := c.next(p, nil)
	switch {
	case match == nil:
		return None
	case len(c.positional) <= 1:
		return c.group(p, match, "0")
	}
	return c.each(c.positional[1:], func(reference Value) Value {
		name, rest := groupReference(strings.TrimPrefix(c.text(reference), `\`))
		if name == "" || rest != "" || !strings.HasPrefix(c.text(reference), `\`) {
			c.fail(`regex_search takes groups as \\1 or \\g<name>`)
		}
		return c.group(p, match, name)
	})
}

// groupReference reads 1, 12 or g<name>. The name is empty if the text begins with none.
func groupReference(text string) (name, rest string) {
	if inner, isNamed := strings.CutPrefix(text, "g<"); isNamed && strings.Contains(inner, ">") {
		name, rest, _ = strings.Cut(inner, ">")
		return name, rest
	}
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	if digits > 2 || strings.HasPrefix(text, "0") { // which may be octal
		return "", text
	}
	return text[:digits], text[digits:]
}

func findMatches(c call) Value {
	p := c.pattern("regex", "search")
	var found []Value
	for match := c.next(p, nil); match != nil; match = c.next(p, match) {
		c.allowItems(float64(len(found)))
		var groups tuple
		for number := min(1, len(p.groups)); number <= len(p.groups); number++ {
			groups = append(groups, Text(c.printed(c.group(p, match, strconv.Itoa(number)))))
		}
		if len(groups) == 1 {
			found = append(found, groups[0])
		} else {
			found = append(found, c.newTuple(groups))
		}
	}
	return c.newList(found)
}

func replaceMatches(c call) Value {
	p, text := c.pattern("pattern", "search"), []rune(c.anyText(c.subject))
	replacement, most := c.textOr("replacement", ""), c.intOr("count", 0)
	out := textBuilder{run: c.run}
	done := 0
	for match, count := c.next(p, nil), 0; match != nil && (most == 0 || count < most); count++ {
		out.add(string(text[done:match.Index]))
		c.expand(&out, replacement, p, match)
		done = match.Index + match.Length
		match = c.next(p, match)
	}
	out.add(string(text[done:]))
	return out.value()
}

func (c call) expand(out *textBuilder, replacement string, p *pattern, match *regexp2.Match) {
	const letters, meanings = `\abfnrtv`, "\\\a\b\f\n\r\t\v"
	for {
		before, after, found := strings.Cut(replacement, `\`)
		out.add(before)
		if !found {
			return
		}
		name, rest := groupReference(after)
		next := (after + "0")[0]
		switch at := strings.IndexByte(letters, next); {
		case name != "":
			out.add(c.printed(c.group(p, match, name)))
		case at >= 0:
			out.add(meanings[at : at+1])
			rest = after[1:]
		case isAlphanumeric(next):
			c.fail("the replacement has a backslash that can't be read")
		default:
			out.add(`\`)
		}
		replacement = rest
	}
}

func escapeRegex(c call) Value {
	special := "()[]{}?*+-|^$\\.&~# \t\n\r\v\f"
	if c.oneOf("re_type", "python", "posix_basic") == "posix_basic" {
		special = `].[^$*\`
	}
	out := textBuilder{run: c.run}
	for _, character := range c.anyText(c.subject) {
		if strings.ContainsRune(special, character) {
			out.add(`\`)
		}
		out.add(string(character))
	}
	return out.value()
}
