package jinja

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// A Value is anything that a template can name.
type Value interface{ typeName() string }

// A Bool is also the number 0 or 1.
type Bool bool

// An Int has 64 bits, where Python's have no end. Passing that is an error.
type Int int64

// A Float is as Python's.
type Float float64

// A Text counts in characters.
type Text string

type (
	none   struct{}
	markup string // text that is escaped for HTML
	tuple  []Value
	group  []Value  // a tuple of groupby, whose items have names
	blank  struct{} // what "a if b" gives without an else: not defined, but it prints as nothing

	// An undefined is a failure as soon as it is used.
	undefined struct{ failure *Error }

	list struct {
		items []Value
		isOwn bool // the rendering has made it, and so may change it
	}
	numberRange struct {
		items             []Value
		start, stop, step int64
	}
	namespace map[string]Value

	// A function is also a macro, or a method with its receiver.
	function func(positional []Value, named []keyword) Value
)

// None is Python's.
var None Value = none{}

func (Bool) typeName() string         { return "bool" }
func (Int) typeName() string          { return "int" }
func (Float) typeName() string        { return "float" }
func (Text) typeName() string         { return "str" }
func (none) typeName() string         { return "NoneType" }
func (markup) typeName() string       { return "Markup" }
func (tuple) typeName() string        { return "tuple" }
func (group) typeName() string        { return "GroupTuple" }
func (blank) typeName() string        { return "Undefined" }
func (undefined) typeName() string    { return "UndefinedMarker" }
func (*list) typeName() string        { return "list" }
func (*numberRange) typeName() string { return "range" }
func (namespace) typeName() string    { return "Namespace" }
func (function) typeName() string     { return "function" }

// List is a list.
func List(items []Value) Value { return &list{items: items} }

// Texts is a list of them.
func Texts(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = Text(text)
	}
	return List(items)
}

// Failure is a value that is an error to use, even with a default.
func Failure(format string, args ...any) Value {
	return undefined{&Error{Message: fmt.Sprintf(format, args...)}}
}

// Undefined is a value that is an error to use without a default.
func Undefined(format string, args ...any) Value {
	return undefined{&Error{Message: fmt.Sprintf(format, args...), IsUndefined: true}}
}

// defined fails for a value that isn't.
func (r *run) defined(v Value) Value {
	if u, isUndefined := v.(undefined); isUndefined {
		failure := *u.failure
		if failure.Line == 0 {
			failure.File, failure.Line = r.template.path, r.line
		}
		panic(&failure)
	}
	return v
}

// isUndefined fails for a value that is a failure of another kind.
func (r *run) isUndefined(v Value) bool {
	u, isUndefined := v.(undefined)
	if isUndefined && !u.failure.IsUndefined {
		r.defined(v)
	}
	return isUndefined
}

// IsTrue is Python's truth.
func IsTrue(v Value) bool {
	switch v := v.(type) {
	case none, blank:
		return false
	case *Mapping:
		return len(v.keysInOrder()) > 0
	}
	if text, isText := asString(v); isText {
		return text != ""
	}
	if items, isSequence := asSequence(v); isSequence {
		return len(items) > 0
	}
	number, isNumber := asFloat(v)
	return !isNumber || number != 0
}

func (r *run) isTrue(v Value) bool { return IsTrue(r.defined(v)) }

func asString(v Value) (string, bool) {
	switch v := v.(type) {
	case Text:
		return string(v), true
	case markup:
		return string(v), true
	}
	return "", false
}

func asInt(v Value) (int64, bool) {
	switch v := v.(type) {
	case Int:
		return int64(v), true
	case Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func asFloat(v Value) (float64, bool) {
	if number, isFloat := v.(Float); isFloat {
		return float64(number), true
	}
	number, isInt := asInt(v)
	return float64(number), isInt
}

func asSequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *list:
		return v.items, true
	case tuple:
		return v, true
	case group:
		return v, true
	case *numberRange:
		return v.items, true
	}
	return nil, false
}

func (r *run) wrongType(v Value, wanted string) Value {
	return r.fail("%s is needed here, and this is of type %s", wanted, r.defined(v).typeName())
}

// text is for what reads a string, which a secret can't be.
func (r *run) text(v Value) string {
	text, isText := asString(v)
	if !isText {
		r.wrongType(v, "text")
	}
	return r.withoutSecret(text)
}

// anyText is text for any value, as Python's str() gives it.
func (r *run) anyText(v Value) string { return r.withoutSecret(r.str(v)) }

func (r *run) int(v Value) int {
	number, isInt := asInt(v)
	if !isInt {
		r.wrongType(v, "a whole number")
	}
	return int(number)
}

func (r *run) float(v Value) float64 {
	number, isNumber := asFloat(v)
	if !isNumber {
		r.wrongType(v, "a number")
	}
	return number
}

func (r *run) mapping(v Value) *Mapping {
	mapping, isMapping := v.(*Mapping)
	if !isMapping {
		r.wrongType(v, "a mapping")
	}
	return mapping
}

func (r *run) truncated(number float64) Int {
	if !(math.Abs(number) < math.MaxInt64) {
		r.fail("%s is no whole number of 64 bits", spellFloat(number))
	}
	return Int(number)
}

// rawItems gives a list's items, a mapping's keys or a string's characters. Some may be undefined.
func (r *run) rawItems(v Value) []Value {
	if items, isSequence := asSequence(v); isSequence {
		return items
	}
	switch v := v.(type) {
	case *Mapping:
		return v.keysInOrder()
	case blank:
		return nil
	case Text, markup:
		text := r.text(v)
		r.allowItems(float64(utf8.RuneCountInString(text)))
		return r.newTexts(strings.Split(text, "")).items
	}
	r.wrongType(v, "a list")
	return nil
}

// items is rawItems for what uses each of them.
func (r *run) items(v Value) []Value {
	items := r.rawItems(v)
	for _, item := range items {
		r.defined(item)
	}
	return items
}

func (r *run) newTexts(texts []string) *list {
	r.allowItems(float64(len(texts)))
	return r.newList(Texts(texts).(*list).items)
}

// each makes a list of what a function gives for each item.
func (r *run) each(items []Value, convert func(Value) Value) *list {
	converted := make([]Value, len(items))
	for i, item := range items {
		r.step()
		converted[i] = convert(item)
	}
	return r.newList(converted)
}
