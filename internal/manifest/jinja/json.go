package jinja

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

func dataFilters() table {
	return table{
		"to_json(; indent?, sort_keys?, ensure_ascii?, separators?)": func(c call) Value {
			return c.toJSON(None, false)
		},
		"to_nice_json(indent?, sort_keys?; ensure_ascii?)": func(c call) Value {
			return c.toJSON(Int(4), true)
		},
		"tojson(indent?)": toJSONInHTML,
		"from_json()":     fromJSON,

		"to_yaml(; indent?, width?, sort_keys?, default_flow_style?, explicit_start?)": func(c call) Value {
			return c.toYAML(2, None)
		},
		"to_nice_yaml(indent?; width?, sort_keys?, default_flow_style?, explicit_start?)": func(c call) Value {
			return c.toYAML(4, Bool(false))
		},
		"from_yaml()": fromYAML,
		"pprint()":    prettyPrint,
	}
}

// A jsonWriter lays a value out as Python's json module does.
type jsonWriter struct {
	textBuilder
	indent             *string // nil for one line
	comma, colon       string
	sortsKeys, isASCII bool
}

func (r *run) newJSONWriter(indent Value, sortsKeys bool) *jsonWriter {
	w := &jsonWriter{textBuilder: textBuilder{run: r}, comma: ", ", colon: ": ", sortsKeys: sortsKeys, isASCII: true}
	if indent == None {
		return w
	}
	margin, isText := asString(indent)
	if !isText {
		margin = r.repeat(" ", r.int(indent))
	}
	w.indent, w.comma = &margin, ","
	return w
}

func (c call) toJSON(indent Value, sortsKeys bool) Value {
	w := c.newJSONWriter(c.or("indent", indent), c.flagOr("sort_keys", sortsKeys))
	w.isASCII = c.flagOr("ensure_ascii", true)
	switch {
	case c.builtin.name == "to_nice_json":
		w.comma = ","
	case c.has("separators") && len(c.sequence(c.given("separators"))) == 2:
		w.comma, w.colon = c.text(c.sequence(c.given("separators"))[0]), c.text(c.sequence(c.given("separators"))[1])
	case c.has("separators"):
		c.fail("to_json takes two separators")
	}
	w.write(c.subject, 0)
	return w.value()
}

func toJSONInHTML(c call) Value {
	w := c.newJSONWriter(c.or("indent", None), true)
	w.write(c.subject, 0)
	escapes := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
	return markup(c.newText(escapes.Replace(w.text.String())).(Text))
}

func (w *jsonWriter) write(v Value, level int) {
	r := w.run
	r.enter()
	defer r.leave()
	if items, isSequence := asSequence(v); isSequence {
		w.writeAll("[]", items, level, func(item Value) { w.write(item, level+1) })
		return
	}
	switch v := v.(type) {
	case Text, markup:
		w.writeText(r.text(v))
	case *Mapping:
		w.writeAll("{}", r.keysOf(v, w.sortsKeys), level, func(key Value) {
			name, isText := asString(key)
			if !isText {
				name = r.jsonScalar(key)
			}
			w.writeText(name)
			w.add(w.colon)
			w.write(r.member(v, key), level+1)
		})
	default:
		w.add(r.jsonScalar(v))
	}
}

func (r *run) keysOf(m *Mapping, isSorted bool) []Value {
	if isSorted {
		return r.sorted(m.keysInOrder(), unchanged, false)
	}
	return m.keysInOrder()
}

func (r *run) jsonScalar(v Value) string {
	switch v := v.(type) {
	case none:
		return "null"
	case Bool, Int:
		return strings.ToLower(spellScalar(v))
	case Float:
		if !math.IsInf(float64(v), 0) && !math.IsNaN(float64(v)) {
			return spellScalar(v)
		}
	}
	r.wrongType(v, "a value that JSON and YAML have")
	return ""
}

func (w *jsonWriter) writeAll(brackets string, items []Value, level int, write func(Value)) {
	newLine := func(level int) {
		if w.indent != nil && len(items) > 0 {
			w.add("\n", w.run.repeat(*w.indent, level))
		}
	}
	w.add(brackets[:1])
	for i, item := range items {
		if i > 0 {
			w.add(w.comma)
		}
		newLine(level + 1)
		write(item)
	}
	newLine(level)
	w.add(brackets[1:])
}

func (w *jsonWriter) writeText(text string) {
	w.add(`"`)
	for _, c := range text {
		switch at := strings.IndexRune("\"\\\b\f\n\r\t", c); {
		case at >= 0:
			w.add(`\`, `"\bfnrt`[at:at+1])
		case c < ' ' || c > '~' && w.isASCII:
			for _, unit := range utf16.Encode([]rune{c}) {
				w.add(fmt.Sprintf(`\u%04x`, unit))
			}
		default:
			w.add(string(c))
		}
	}
	w.add(`"`)
}

func fromJSON(c call) Value {
	decoder := json.NewDecoder(strings.NewReader(c.text(c.subject)))
	decoder.UseNumber()
	v := c.readJSON(decoder)
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		c.fail("from_json found more after the value")
	}
	return v
}

func (r *run) readJSON(decoder *json.Decoder) Value {
	r.enter()
	defer r.leave()
	token, err := decoder.Token()
	if err != nil {
		r.fail("from_json can't read that: %v", err)
	}
	switch token := token.(type) {
	case string:
		return r.newText(token)
	case bool:
		return Bool(token)
	case json.Number:
		if number, isWhole := r.parseInt(string(token), 10); isWhole {
			return number
		}
		number, _ := strconv.ParseFloat(string(token), 64)
		return Float(number)
	case json.Delim:
		return r.readJSONCollection(decoder, token)
	}
	return None
}

// readJSONCollection is nil for a closing bracket.
func (r *run) readJSONCollection(decoder *json.Decoder, bracket json.Delim) Value {
	if bracket == ']' || bracket == '}' {
		return nil
	}
	var items []Value
	for item := r.readJSON(decoder); item != nil; item = r.readJSON(decoder) {
		r.allowItems(float64(len(items)))
		items = append(items, item)
	}
	if bracket == '[' {
		return r.newList(items)
	}
	m := r.newMapping()
	for i := 0; i < len(items); i += 2 {
		r.put(m, items[i], items[i+1])
	}
	return m
}

// prettyPrint takes only what Python would neither break into lines nor put in another order.
func prettyPrint(c call) Value {
	const width = 80
	text := c.repr(c.subject)
	if len(text) > width || text != c.repr(c.withSortedKeys(c.subject)) {
		c.fail("state's pprint takes a value that fits on one line, and whose keys are in order: use to_nice_json")
	}
	return Text(text)
}

func (r *run) withSortedKeys(v Value) Value {
	switch v := v.(type) {
	case *list:
		return r.each(v.items, r.withSortedKeys)
	case tuple:
		return tuple(r.each(v, r.withSortedKeys).items)
	case *Mapping:
		sorted := r.newMapping()
		for _, key := range r.keysOf(v, true) {
			sorted.Add(key, r.withSortedKeys(r.member(v, key)))
		}
		return sorted
	}
	return v
}
