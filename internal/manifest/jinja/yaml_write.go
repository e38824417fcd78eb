package jinja

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A yamlWriter lays a value out as PyYAML does over libyaml, whose indents and quotes no Go library has.
type yamlWriter struct {
	out         textBuilder
	step, width int
	sortsKeys   bool
	flowStyle   Value // True, False, or None for the collections that hold no other
	written     map[Value]bool

	column        int
	endsInSpace   bool
	isIndentation bool // the line so far has only spaces and dashes
}

// A yamlPlace is where a value stands.
type yamlPlace struct {
	indent             int // of the collection that it is in; -1 at the top
	isInFlow           bool
	isKey, isOfMapping bool
}

func (c call) toYAML(indent int, flowStyle Value) Value {
	w := &yamlWriter{
		out: textBuilder{run: c.run}, step: c.intOr("indent", indent), width: c.intOr("width", 80),
		sortsKeys: c.flagOr("sort_keys", true), flowStyle: c.or("default_flow_style", flowStyle),
		written: map[Value]bool{}, endsInSpace: true, isIndentation: true,
	}
	if w.step < 2 || w.step > 9 {
		w.step = 2
	}
	if w.width < 0 {
		w.width = math.MaxInt
	} else if w.width <= 2*w.step {
		w.width = 80
	}
	if c.flag("explicit_start") {
		w.word("---")
	}
	w.write(c.subject, yamlPlace{indent: -1})
	w.moveTo(0)
	return w.out.value()
}

func (w *yamlWriter) add(text string) {
	w.out.add(text)
	w.column += utf8.RuneCountInString(text)
	w.endsInSpace, w.isIndentation = false, false
}

// word is add with a space before it, unless there is one.
func (w *yamlWriter) word(text string) {
	if !w.endsInSpace {
		w.add(" ")
	}
	w.add(text)
}

func (w *yamlWriter) breakLine() {
	w.out.add("\n")
	w.column, w.isIndentation = 0, true
}

// moveTo starts a new line, unless this one has only come as far as a dash.
func (w *yamlWriter) moveTo(column int) {
	if !w.isIndentation || w.column > column || w.column == column && !w.endsInSpace {
		w.breakLine()
	}
	w.add(strings.Repeat(" ", column-w.column))
	w.endsInSpace, w.isIndentation = true, true
}

// inner is the indent for the further lines of a scalar or of brackets.
func (w *yamlWriter) inner(at yamlPlace) int { return max(at.indent, 0) + w.step }

func isCollection(v Value) bool {
	_, isSequence := asSequence(v)
	_, isMapping := v.(*Mapping)
	return isSequence || isMapping
}

func (w *yamlWriter) write(v Value, at yamlPlace) {
	r := w.out.run
	r.enter()
	defer r.leave()
	if !isCollection(v) {
		w.writeScalar(v, at)
		return
	}
	keys, values := w.split(v)
	inFlow := IsTrue(w.flowStyle) || w.flowStyle == None && !slices.ContainsFunc(values, isCollection)
	if _, isMapping := v.(*Mapping); at.isInFlow || inFlow || len(values) == 0 {
		w.writeFlow(map[bool]string{false: "[]", true: "{}"}[isMapping], keys, values, w.inner(at))
	} else {
		w.writeBlock(keys, values, at)
	}
}

// split gives a list no keys.
func (w *yamlWriter) split(v Value) (keys, values []Value) {
	r := w.out.run
	l, isList := v.(*list)
	m, isMapping := v.(*Mapping)
	if isVariable := isList && !l.isOwn || isMapping && !m.isOwn; isVariable && w.written[v] {
		r.fail("the same list or mapping is in it twice, for which Ansible writes an anchor, and state doesn't")
	} else if isVariable {
		w.written[v] = true
	}
	if !isMapping {
		return nil, r.rawItems(v)
	}
	keys = r.keysOf(m, w.sortsKeys)
	return keys, r.each(keys, func(key Value) Value { return r.member(m, key) }).items
}

func (w *yamlWriter) writeBlock(keys, values []Value, at yamlPlace) {
	indent := at.indent + w.step
	if at.indent < 0 {
		indent = 0
	} else if keys == nil && at.isOfMapping {
		indent = at.indent
	}
	for i, value := range values {
		w.moveTo(indent)
		if keys == nil {
			w.add("-")
			w.isIndentation = true
		} else {
			w.writeKey(keys[i], yamlPlace{indent: indent})
		}
		w.write(value, yamlPlace{indent: indent, isOfMapping: keys != nil})
	}
}

func (w *yamlWriter) writeFlow(brackets string, keys, values []Value, indent int) {
	w.word(brackets[:1])
	w.endsInSpace = true
	at := yamlPlace{indent: indent, isInFlow: true}
	for i, value := range values {
		if i > 0 {
			w.add(",")
		}
		if w.column > w.width {
			w.moveTo(indent)
		}
		if keys != nil {
			w.writeKey(keys[i], at)
		}
		w.write(value, at)
	}
	w.add(brackets[1:])
}

func (w *yamlWriter) writeKey(key Value, at yamlPlace) {
	const longestKey = 120
	if text, _ := asString(key); len(text) > longestKey || strings.Contains(text, "\n") || isCollection(key) {
		w.out.run.fail("state writes only short keys of one line as YAML")
	}
	at.isKey = true
	w.writeScalar(key, at)
	w.add(":")
}
