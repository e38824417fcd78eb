package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// textQuestionTable has the methods of text that give a number or a boolean.
func textQuestionTable() table {
	return table{
		"startswith(affix)":   hasAffix(strings.HasPrefix),
		"endswith(affix)":     hasAffix(strings.HasSuffix),
		"count(sub)":          func(c call) Value { return Int(strings.Count(c.text(c.subject), c.textOf("sub"))) },
		"find(sub, start?)":   finding(strings.Index, false),
		"rfind(sub, start?)":  finding(strings.LastIndex, false),
		"index(sub, start?)":  finding(strings.Index, true),
		"rindex(sub, start?)": finding(strings.LastIndex, true),

		"isdigit|isdecimal|isnumeric()": isAll(unicode.IsDigit),
		"isalpha()":                     isAll(unicode.IsLetter),
		"isalnum()":                     isAll(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }),
		"isspace()":                     isAll(isSpace),
		"islower()": func(c call) Value {
			return Bool(isOnly(c.text(c.subject), unicode.IsLower, unicode.IsUpper))
		},
		"isupper()": func(c call) Value {
			return Bool(isOnly(c.text(c.subject), unicode.IsUpper, unicode.IsLower))
		},
	}
}

func hasAffix(has func(text, affix string) bool) func(call) Value {
	return func(c call) Value {
		affixes, isTuple := c.given("affix").(tuple)
		if !isTuple {
			affixes = tuple{c.given("affix")}
		}
		return Bool(slices.ContainsFunc(affixes, func(affix Value) bool {
			return has(c.text(c.subject), c.text(affix))
		}))
	}
}

func finding(index func(text, sub string) int, isNeeded bool) func(call) Value {
	return func(c call) Value {
		text, start := c.text(c.subject), c.intOr("start", 0)
		rest := c.text(c.slice(c.subject, Int(start), None, None))
		at := index(rest, c.textOf("sub"))
		switch {
		case at >= 0 && start <= utf8.RuneCountInString(text):
			return Int(utf8.RuneCountInString(text[:len(text)-len(rest)+at]))
		case isNeeded:
			c.fail("%q is not in the text", c.textOf("sub"))
		}
		return Int(-1)
	}
}

func isAll(is func(rune) bool) func(call) Value {
	return func(c call) Value {
		text := c.text(c.subject)
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsNumber(r) && !unicode.IsDigit(r) }) {
			c.fail("state doesn't know how Python classes each character of %q", text)
		}
		return Bool(text != "" && strings.TrimFunc(text, is) == "")
	}
}

func isOnly(text string, inCase, inOtherCase func(rune) bool) bool {
	return strings.ContainsFunc(text, inCase) && !strings.ContainsFunc(text, inOtherCase)
}
