package jinja

import "slices"

var (
	tupleMethods   = builtinsOf(searchingMethods)
	listMethods    = builtinsOf(searchingMethods, changingListMethods)
	mappingMethods = builtinsOf(mappingMethodTable)
)

func searchingMethods() table {
	return table{
		"index(value)": func(c call) Value { return Int(c.position()) },
		"count(value)": func(c call) Value {
			return Int(len(c.keep(c.items(c.subject), func(item Value) bool {
				return c.equal(item, c.given("value"))
			}).items))
		},
	}
}

func (c call) position() int {
	at := c.indexOf(c.rawItems(c.subject), c.given("value"))
	if at < 0 {
		c.fail("%s is not in the list", c.repr(c.given("value")))
	}
	return at
}

// changing makes a method that gives its list other items, and gives None.
func changing(change func(c call, items []Value) []Value) func(call) Value {
	return func(c call) Value {
		c.changeable(c.subject)
		l := c.subject.(*list)
		before := len(l.items)
		l.items = change(c, l.items)
		c.allowItems(float64(len(l.items)))
		c.spend(max(0, len(l.items)-before) * bytesPerItem)
		return None
	}
}

func changingListMethods() table {
	return table{
		"append(value)": changing(func(c call, items []Value) []Value { return append(items, c.given("value")) }),
		"extend(items)": changing(func(c call, items []Value) []Value {
			return append(items, c.rawItems(c.given("items"))...)
		}),
		"insert(index, value)": changing(func(c call, items []Value) []Value {
			at := len(sliceOf(c.run, items, None, Int(c.intOr("index", 0)), None))
			return slices.Insert(items, at, c.given("value"))
		}),
		"remove(value)": changing(func(c call, items []Value) []Value {
			at := c.position()
			return slices.Delete(items, at, at+1)
		}),
		"reverse()": changing(func(_ call, items []Value) []Value { return reversed(items) }),
		"sort(; reverse?)": changing(func(c call, items []Value) []Value {
			return c.sorted(items, unchanged, c.flag("reverse"))
		}),
		"clear()":     changing(func(call, []Value) []Value { return nil }),
		"copy()":      func(c call) Value { return c.each(c.rawItems(c.subject), unchanged) },
		"pop(index?)": popItem,
	}
}

func popItem(c call) Value {
	at := c.intOr("index", -1)
	popped := c.item(c.subject, Int(at))
	if popped == nil {
		c.fail("the list has no item %d to pop", at)
	}
	changing(func(_ call, items []Value) []Value {
		at = (at + len(items)) % len(items)
		return slices.Delete(items, at, at+1)
	})(c)
	return popped
}

func mappingMethodTable() table {
	return table{
		"keys()":  func(c call) Value { return c.each(c.rawItems(c.subject), unchanged) },
		"items()": func(c call) Value { return c.newList(c.pairs(c.mapping(c.subject))) },
		"values()": func(c call) Value {
			return c.each(c.rawItems(c.subject), func(key Value) Value { return c.member(c.mapping(c.subject), key) })
		},
		"copy()": func(c call) Value { return c.converted(c.mapping(c.subject), unchanged) },
		"get(key, default?)": func(c call) Value {
			if v := c.member(c.mapping(c.subject), c.given("key")); v != nil {
				return v
			}
			return c.or("default", None)
		},
		"update(*, **)": func(c call) Value {
			c.update(c.changedMapping())
			return None
		},
		"setdefault(key, default?)": func(c call) Value {
			m, key := c.changedMapping(), c.given("key")
			if c.member(m, key) == nil {
				c.put(m, key, c.or("default", None))
			}
			return c.member(m, key)
		},
		"pop(key, default?)": popMember,
		"clear()": func(c call) Value {
			*c.changedMapping() = *c.newMapping()
			return None
		},
	}
}

func (c call) changedMapping() *Mapping {
	c.changeable(c.subject)
	return c.mapping(c.subject)
}

func popMember(c call) Value {
	m, key := c.changedMapping(), c.given("key")
	if popped := c.member(m, key); popped != nil {
		c.remove(m, key)
		return popped
	}
	if c.given("default") == nil {
		c.fail("the mapping has no key %s to pop", c.repr(key))
	}
	return c.given("default")
}
