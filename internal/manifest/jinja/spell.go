package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// str is Python's.
func (r *run) str(v Value) string { return r.spell(v, false) }

// printed is a value as {{ }} gives it, which for None and for a tuple isn't its str.
func (r *run) printed(v Value) string {
	if v == None {
		return ""
	}
	return r.spell(v, true)
}

func (r *run) spell(v Value, tuplesAsLists bool) string {
	if text, isText := asString(v); isText {
		return text
	}
	if _, isBlank := v.(blank); isBlank {
		return ""
	}
	s := speller{textBuilder: textBuilder{run: r}, tuplesAsLists: tuplesAsLists}
	s.write(v)
	return s.text.String()
}

func (r *run) repr(v Value) string {
	s := speller{textBuilder: textBuilder{run: r}}
	s.write(v)
	return s.text.String()
}

// A speller writes values as Python's repr does.
type speller struct {
	textBuilder
	tuplesAsLists bool
}

func (s *speller) write(v Value) {
	r := s.run
	r.enter()
	defer r.leave()
	switch v := v.(type) {
	case Text:
		s.add(spellText(r.text(v)))
	case Int, Float, Bool, none:
		s.add(spellScalar(v))
	case *list:
		s.writeItems("[", v.items, "]")
	case group:
		s.writeItems("(", v, ")")
	case tuple:
		s.writeTuple(v)
	case *numberRange:
		s.add(strings.TrimSuffix(fmt.Sprintf("range(%d, %d, %d", v.start, v.stop, v.step), ", 1"), ")")
	case *Mapping:
		s.writeMapping(v)
	case function:
		r.fail("a method or a macro can't be printed: call it, or for a key of that name write ['items'] for .items")
	default:
		r.wrongType(v, "a value that can be printed")
	}
}

func (s *speller) writeTuple(items tuple) {
	switch {
	case s.tuplesAsLists:
		s.writeItems("[", items, "]")
	case len(items) == 1:
		s.writeItems("(", items, ",)")
	default:
		s.writeItems("(", items, ")")
	}
}

func (s *speller) writeItems(opening string, items []Value, closing string) {
	s.add(opening)
	for i, item := range items {
		if i > 0 {
			s.add(", ")
		}
		s.write(item)
	}
	s.add(closing)
}

func (s *speller) writeMapping(m *Mapping) {
	s.add("{")
	for i, key := range m.keysInOrder() {
		if i > 0 {
			s.add(", ")
		}
		if _, isTuple := key.(tuple); isTuple && s.tuplesAsLists {
			s.run.fail("a mapping whose key is a tuple can't be printed")
		}
		s.write(key)
		s.add(": ")
		s.write(s.run.member(m, key))
	}
	s.add("}")
}

func spellScalar(v Value) string {
	switch v := v.(type) {
	case Text:
		return spellText(string(v))
	case Int:
		return strconv.FormatInt(int64(v), 10)
	case Float:
		return spellFloat(float64(v))
	case Bool:
		if v {
			return "True"
		}
		return "False"
	}
	return "None"
}

func spellFloat(number float64) string {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return "nan"
	case math.IsInf(number, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(number), "+"))
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func spellText(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var quoted strings.Builder
	quoted.WriteRune(quote)
	for _, c := range text {
		switch at := strings.IndexRune("\n\r\t", c); {
		case c == quote || c == '\\':
			quoted.WriteString(`\` + string(c))
		case at >= 0:
			quoted.WriteString(`\` + "nrt"[at:at+1])
		case unicode.IsPrint(c):
			quoted.WriteRune(c)
		default:
			quoted.WriteString(hexEscape(c, "x"))
		}
	}
	quoted.WriteRune(quote)
	return quoted.String()
}

// hexEscape takes x or X for the case of the digits.
func hexEscape(c rune, verb string) string {
	switch {
	case c <= 0xff:
		return fmt.Sprintf(`\x%02`+verb, c)
	case c <= 0xffff:
		return fmt.Sprintf(`\u%04`+verb, c)
	}
	return fmt.Sprintf(`\U%08`+verb, c)
}
