package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

func (r *run) holds(operator string, a, b Value) bool {
	switch operator {
	case "==":
		return r.equal(a, b)
	case "!=":
		return !r.equal(a, b)
	case "in":
		return r.contains(b, a)
	case "not in":
		return !r.contains(b, a)
	}
	return ordered(operator, r.compare(a, b))
}

// ordered reports whether the result of a comparison is what an operator asks for.
func ordered(operator string, order int) bool {
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' ||
		order == 0 && strings.HasSuffix(operator, "=")
}

func (r *run) contains(container, v Value) bool {
	switch container := container.(type) {
	case Text, markup:
		return strings.Contains(r.text(container), r.text(v))
	case *Mapping:
		member := r.member(container, v)
		r.isUndefined(member) // which fails where there is no telling, as for a variable that a locked vault may have
		return member != nil
	}
	return r.indexOf(r.rawItems(container), v) >= 0
}

func (r *run) indexOf(items []Value, v Value) int {
	return slices.IndexFunc(items, func(item Value) bool { return r.equal(item, v) })
}

// family is the same for the types whose values can be equal.
func (r *run) family(v Value) string {
	switch r.defined(v).(type) {
	case Int, Bool, Float:
		return "number"
	case Text, markup:
		return "text"
	case tuple, group:
		return "tuple"
	}
	return v.typeName()
}

func (r *run) equal(a, b Value) bool {
	r.enter()
	defer r.leave()
	for _, v := range []Value{a, b} {
		if text, isText := asString(v); isText {
			r.withoutSecret(text)
		}
	}
	if r.family(a) != r.family(b) {
		return false
	}
	switch a := a.(type) {
	case none, blank:
		return true
	case *Mapping:
		return r.equalMappings(a, b.(*Mapping))
	case *list, tuple, group, *numberRange:
		return slices.EqualFunc(r.rawItems(a), r.rawItems(b), r.equal)
	}
	return r.compare(a, b) == 0
}

func (r *run) equalMappings(a, b *Mapping) bool {
	keys := a.keysInOrder()
	return len(keys) == len(b.keysInOrder()) && !slices.ContainsFunc(keys, func(key Value) bool {
		other := r.member(b, key)
		return other == nil || !r.equal(r.member(a, key), other)
	})
}

func (r *run) compare(a, b Value) int {
	r.enter()
	defer r.leave()
	switch family := r.family(a); {
	case family != r.family(b):
	case family == "text":
		return strings.Compare(r.text(a), r.text(b))
	case family == "number":
		return r.compareNumbers(a, b)
	case family == "list" || family == "tuple":
		return slices.CompareFunc(r.rawItems(a), r.rawItems(b), func(x, y Value) int {
			if r.equal(x, y) {
				return 0
			}
			return r.compare(x, y)
		})
	}
	r.cannot("a comparison", a, b)
	return 0
}

func (r *run) compareNumbers(a, b Value) int {
	x, isIntA := asInt(a)
	y, isIntB := asInt(b)
	if isIntA && isIntB {
		return cmp.Compare(x, y)
	}
	exact := func(v Value) *big.Float {
		if whole, isInt := asInt(v); isInt {
			return new(big.Float).SetInt64(whole)
		}
		if math.IsNaN(r.float(v)) {
			r.fail("nan can't be compared")
		}
		return big.NewFloat(r.float(v))
	}
	return exact(a).Cmp(exact(b))
}

// A set has values of any type.
type set struct {
	run        *run
	identities map[Value]bool
	others     []Value
}

func (r *run) newSet(items []Value) *set {
	s := &set{run: r, identities: map[Value]bool{}}
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) has(v Value) bool {
	if identityOf(v) != nil {
		return s.identities[identityOf(s.run.key(v))]
	}
	return s.run.indexOf(s.others, v) >= 0
}

// add reports whether the value is new.
func (s *set) add(v Value) bool {
	switch identity := identityOf(v); {
	case s.has(v):
		return false
	case identity != nil:
		s.identities[identity] = true
	default:
		s.others = append(s.others, v)
	}
	return true
}
