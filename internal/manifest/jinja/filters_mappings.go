package jinja

import (
	"slices"
	"strings"
)

func mappingFilters() table {
	return table{
		"items()": func(c call) Value {
			return c.newList(c.pairs(c.mapping(c.subject)))
		},
		"dict2items(key_name?, value_name?)":      mappingToItems,
		"items2dict(key_name?, value_name?)":      itemsToMapping,
		"combine(*; recursive?, list_merge?)":     combine,
		"extract(container, morekeys?)":           extract,
		"subelements(subelements, skip_missing?)": subelements,
	}
}

func mappingToItems(c call) Value {
	return c.each(c.pairs(c.mapping(c.subject)), func(pair Value) Value {
		item := c.newMapping()
		c.put(item, c.or("key_name", Text("key")), pair.(tuple)[0])
		c.put(item, c.or("value_name", Text("value")), pair.(tuple)[1])
		return item
	})
}

func (r *run) sequence(v Value) []Value {
	items, isSequence := asSequence(v)
	if !isSequence {
		r.wrongType(v, "a list")
	}
	return items
}

func itemsToMapping(c call) Value {
	m := c.newMapping()
	for _, item := range c.sequence(c.subject) {
		key := c.member(c.mapping(item), c.or("key_name", Text("key")))
		value := c.member(c.mapping(item), c.or("value_name", Text("value")))
		if key == nil || value == nil {
			c.fail("items2dict needs a key and a value in each item")
		}
		c.put(m, key, value)
	}
	return m
}

// A merger is the settings of combine.
type merger struct {
	*run
	isRecursive bool
	lists       string
}

func combine(c call) Value {
	m := merger{run: c.run, isRecursive: c.flag("recursive")}
	m.lists = c.oneOf("list_merge", "replace", "keep", "append", "prepend", "append_rp", "prepend_rp")
	all := reversed(c.flattened(nil, append([]Value{c.subject}, c.positional...), 1, true))
	if len(all) == 0 {
		return c.newMapping()
	}
	merged := c.mapping(all[0])
	for _, weaker := range all[1:] {
		merged = m.merge(c.mapping(weaker), merged)
	}
	return merged
}

func (m merger) merge(weaker, stronger *Mapping) *Mapping {
	m.enter()
	defer m.leave()
	if m.isSame(weaker, stronger) {
		return m.converted(stronger, unchanged)
	}
	merged := m.converted(weaker, unchanged)
	for _, key := range stronger.keysInOrder() {
		m.put(merged, key, m.mergeValues(m.member(weaker, key), m.member(stronger, key)))
	}
	return merged
}

// isSame is equal for mappings that may hold secrets or undefined values, which count as different.
func (m merger) isSame(a, b *Mapping) (isSame bool) {
	depth := m.depth
	var err error
	func() {
		defer catch(&err)
		isSame = m.equalMappings(a, b)
	}()
	if failure, isFailure := err.(*Error); isFailure && failure.IsLimit { //nolint:errorlint // catch wraps nothing
		panic(failure)
	}
	m.depth = depth
	return isSame
}

func (m merger) mergeValues(weaker, stronger Value) Value {
	weakerMapping, isMappingA := weaker.(*Mapping)
	strongerMapping, isMappingB := stronger.(*Mapping)
	if isMappingA && isMappingB && m.isRecursive {
		return m.merge(weakerMapping, strongerMapping)
	}
	a, isListA := weaker.(*list)
	b, isListB := stronger.(*list)
	if !isListA || !isListB || m.lists == "replace" {
		return stronger
	}
	if strings.HasSuffix(m.lists, "_rp") {
		present := m.newSet(b.items)
		a = m.keep(a.items, func(item Value) bool { return !present.has(item) })
	}
	switch {
	case strings.HasPrefix(m.lists, "append"):
		return m.newList(slices.Concat(a.items, b.items))
	case strings.HasPrefix(m.lists, "prepend"):
		return m.newList(slices.Concat(b.items, a.items))
	}
	return weaker
}

func extract(c call) Value {
	keys := []Value{c.subject}
	if more, isList := c.given("morekeys").(*list); isList {
		keys = append(keys, more.items...)
	} else if c.has("morekeys") {
		keys = append(keys, c.given("morekeys"))
	}
	v := c.given("container")
	for _, key := range keys {
		if v = c.access(v, key, false); v == nil {
			return c.undefined("extract finds no %s", c.repr(key))
		}
	}
	return v
}

func subelements(c call) Value {
	path, isList := asSequence(c.given("subelements"))
	if !isList {
		path = c.newTexts(strings.Split(c.textOf("subelements"), ".")).items
	}
	elements := c.subject
	if m, isMapping := elements.(*Mapping); isMapping {
		elements = c.each(m.keysInOrder(), func(key Value) Value { return c.member(m, key) })
	}
	var pairs []Value
	for _, element := range c.sequence(elements) {
		for _, inner := range c.subelementsOf(element, path) {
			pairs = append(pairs, c.newTuple([]Value{element, inner}))
		}
	}
	return c.newList(pairs)
}

func (c call) subelementsOf(v Value, path []Value) []Value {
	for _, key := range path {
		if v = c.member(c.mapping(v), key); v == nil && c.flag("skip_missing") {
			return nil
		} else if v == nil {
			c.fail("an item has no %s", c.repr(key))
		}
	}
	return c.sequence(v)
}
