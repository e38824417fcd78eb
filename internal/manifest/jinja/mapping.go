package jinja

import (
	"math"
	"slices"
	"strings"
)

// A Mapping keeps its keys in the order that they were set. Its zero value is empty.
type Mapping struct {
	keys   []Value
	values map[Value]Value // by identity
	isOwn  bool

	lookUp   func(key string) Value // for one whose values are made as they are used
	listKeys func() []string
}

func (*Mapping) typeName() string { return "dict" }

// LazyMapping asks for a value, which is nil if there is none, each time that it is used.
func LazyMapping(keys func() []string, lookUp func(key string) Value) Value {
	return &Mapping{lookUp: lookUp, listKeys: keys}
}

// Set adds a key, or gives it another value.
func (m *Mapping) Set(key string, value Value) { m.Add(Text(key), value) }

// Add is Set for a key that is any scalar.
func (m *Mapping) Add(key, value Value) {
	if m.values == nil {
		m.values = map[Value]Value{}
	}
	identity := identityOf(key)
	if m.values[identity] == nil {
		m.keys = append(m.keys, key)
	}
	m.values[identity] = value
}

// identityOf is the same for the values that Python takes for one key. It is nil for what can't be one.
func identityOf(v Value) Value {
	switch v := v.(type) {
	case Text, Int, none:
		return v
	case markup:
		return Text(v)
	case Bool:
		number, _ := asInt(v)
		return Int(number)
	case Float:
		if math.Abs(float64(v)) < math.MaxInt64 && v == Float(Int(v)) {
			return Int(v)
		}
		return v
	case tuple:
		return identityOfTuple(v)
	}
	return nil
}

// identityOfTuple takes only a tuple of scalars.
func identityOfTuple(items tuple) Value {
	var spelled strings.Builder
	for _, item := range items {
		if _, isTuple := item.(tuple); isTuple || identityOf(item) == nil || spelled.Len() > longestText {
			return nil
		}
		spelled.WriteString(spellScalar(identityOf(item)) + ",")
	}
	return markup(spelled.String()) // which no other identity is
}

func (m *Mapping) keysInOrder() []Value {
	if m.listKeys != nil {
		return Texts(m.listKeys()).(*list).items
	}
	return m.keys
}

func (r *run) newMapping() *Mapping {
	r.spend(8 * bytesPerItem)
	return &Mapping{isOwn: true}
}

func (r *run) key(v Value) Value {
	if text, isText := asString(v); isText {
		r.withoutSecret(text)
	}
	if identityOf(v) == nil {
		r.wrongType(v, "a key")
	}
	return v
}

// member is nil where the mapping lacks the key.
func (r *run) member(m *Mapping, key Value) Value {
	if m.lookUp == nil {
		return m.values[identityOf(r.key(key))]
	}
	if name, isText := asString(r.key(key)); isText {
		return m.lookUp(name)
	}
	return nil
}

func (r *run) put(m *Mapping, key, value Value) {
	r.spend(3 * bytesPerItem)
	m.Add(r.key(key), value)
}

func (r *run) remove(m *Mapping, key Value) {
	identity := identityOf(key)
	delete(m.values, identity)
	m.keys = slices.DeleteFunc(slices.Clone(m.keys), func(other Value) bool { return identityOf(other) == identity })
}

// pairs gives a tuple for each key.
func (r *run) pairs(m *Mapping) []Value {
	return r.each(m.keysInOrder(), func(key Value) Value { return r.newTuple([]Value{key, r.member(m, key)}) }).items
}

// converted makes a mapping with the same keys.
func (r *run) converted(m *Mapping, convert func(Value) Value) *Mapping {
	result := r.newMapping()
	for _, key := range m.keysInOrder() {
		r.put(result, key, convert(r.member(m, key)))
	}
	return result
}

func unchanged(v Value) Value { return v }

// ownCopy is for a value that the rendering is given. It copies a collection only if the template changes some.
func (r *run) ownCopy(v Value) Value {
	l, isList := v.(*list)
	m, isMapping := v.(*Mapping)
	if r.copies == nil || !isList && !isMapping {
		return v
	}
	if r.copies[v] != nil {
		return r.copies[v]
	}
	r.enter()
	defer r.leave()
	switch {
	case isList:
		r.copies[v] = r.each(l.items, r.ownCopy)
	case m.lookUp == nil:
		r.copies[v] = r.converted(m, r.ownCopy)
	default:
		r.copies[v] = r.lazyCopy(m)
	}
	return r.copies[v]
}

func (r *run) lazyCopy(m *Mapping) *Mapping {
	known := map[string]Value{}
	return &Mapping{isOwn: true, listKeys: m.listKeys, lookUp: func(key string) Value {
		if known[key] == nil {
			known[key] = r.ownCopy(m.lookUp(key))
		}
		return known[key]
	}}
}

// changeable comes before a list or a mapping is changed.
func (r *run) changeable(v Value) {
	l, isList := v.(*list)
	m, isMapping := v.(*Mapping)
	switch {
	case isList && !l.isOwn, isMapping && !m.isOwn:
		panic(sharedValueTouched{})
	case isMapping && m.lookUp != nil:
		*m = *r.converted(m, unchanged)
	}
}

// export gives a value as a variable holds it: of plain types, wholly defined, and no longer this rendering's.
func (r *run) export(v Value) Value {
	r.enter()
	defer r.leave()
	if items, isSequence := asSequence(v); isSequence {
		return List(r.each(items, r.export).items)
	}
	switch v := r.defined(v).(type) {
	case *Mapping:
		exported := r.converted(v, r.export)
		exported.isOwn = false
		return exported
	case markup:
		return Text(v)
	case blank:
		return Text("")
	case Text, Int, Float, Bool, none:
		return v
	}
	return r.wrongType(v, "a value that a variable can hold")
}
