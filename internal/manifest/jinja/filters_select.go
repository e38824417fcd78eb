package jinja

import (
	"slices"
	"strings"
)

// selectingFilters pick, order or group items by something that each has.
func selectingFilters() table {
	return table{
		"map(*; attribute?, default?, **)": mapItems,
		"select(*, **)":                    selecting(true, false),
		"reject(*, **)":                    selecting(false, false),
		"selectattr(attribute, *, **)":     selecting(true, true),
		"rejectattr(attribute, *, **)":     selecting(false, true),

		"sort(reverse?, case_sensitive?, attribute?)": sortItems,
		"unique(case_sensitive?, attribute?)":         unique,
		"min(case_sensitive?, attribute?)":            extreme(-1),
		"max(case_sensitive?, attribute?)":            extreme(1),
		"groupby(attribute; case_sensitive?)":         groupBy,
		"dictsort(case_sensitive?, by?, reverse?)": func(c call) Value {
			part := map[string]int{"key": 0, "value": 1}[c.oneOf("by", "key", "value")]
			key := func(pair Value) Value { return c.folded(pair.(tuple)[part]) }
			return c.newList(c.sorted(c.pairs(c.mapping(c.subject)), key, c.flag("reverse")))
		},
	}
}

// itemsUnlessFalse is for the filters that take anything false for an empty list.
func (c call) itemsUnlessFalse() []Value {
	if !IsTrue(c.subject) {
		return nil
	}
	return c.rawItems(c.subject)
}

func mapItems(c call) Value {
	if len(c.positional) == 0 && c.has("attribute") && len(c.others) == 0 {
		return c.each(c.itemsUnlessFalse(), c.attributeOrDefault)
	}
	if len(c.positional) == 0 {
		c.fail("map takes the name of a filter with its arguments, or attribute and default")
	}
	named := c.others
	for _, name := range c.builtin.parameters {
		if v := c.given(name); v != nil {
			named = append(named, keyword{name, v})
		}
	}
	return c.each(c.itemsUnlessFalse(), func(item Value) Value {
		return c.filter(c.text(c.positional[0]), item, c.positional[1:], named)
	})
}

// attributeOrDefault is as Jinja's, which puts the default in at each step of a path and goes on from there.
func (c call) attributeOrDefault(item Value) Value {
	path, isText := c.given("attribute").(Text)
	steps := []Value{c.given("attribute")}
	if isText && c.has("default") {
		steps = c.newTexts(strings.Split(string(path), ".")).items
	}
	for _, step := range steps {
		if item = c.follow(item, step); c.has("default") && c.isUndefined(item) {
			item = c.given("default")
		}
	}
	return item
}

func selecting(wanted, isByAttribute bool) func(call) Value {
	return func(c call) Value {
		test, part := c.positional, unchanged
		if isByAttribute {
			test, part = test[min(1, len(test)):], c.byAttribute
		}
		if len(test) == 0 && len(c.others) > 0 {
			c.fail("%s takes arguments only after the name of a test", c.builtin.name)
		}
		return c.keep(c.itemsUnlessFalse(), func(item Value) bool {
			result := part(item)
			if len(test) > 0 {
				result = c.test(c.text(test[0]), result, test[1:], c.others)
			}
			return c.isTrue(result) == wanted
		})
	}
}

// folded is a value as it is ordered.
func (c call) folded(v Value) Value {
	if _, isText := asString(c.defined(v)); isText && !c.flag("case_sensitive") {
		return c.newText(c.lower(c.text(v)))
	}
	return v
}

func (c call) sortKey(item Value) Value { return c.folded(c.byAttribute(item)) }

func (r *run) sorted(items []Value, key func(Value) Value, isReversed bool) []Value {
	keyed := r.each(items, func(item Value) Value { return tuple{key(item), item} }).items
	slices.SortStableFunc(keyed, func(a, b Value) int {
		if isReversed {
			a, b = b, a
		}
		return r.compare(a.(tuple)[0], b.(tuple)[0])
	})
	return r.each(keyed, func(pair Value) Value { return pair.(tuple)[1] }).items
}

func sortItems(c call) Value {
	key := func(item Value) Value { return tuple{c.sortKey(item)} }
	if attributes, isText := c.or("attribute", None).(Text); isText {
		paths := c.newTexts(strings.Split(string(attributes), ",")).items
		key = func(item Value) Value {
			return c.each(paths, func(path Value) Value { return c.folded(c.follow(item, path)) })
		}
	}
	return c.newList(c.sorted(c.items(c.subject), key, c.flag("reverse")))
}

func unique(c call) Value {
	items, key := c.items(c.subject), c.sortKey
	// With an item that can't be a key, Ansible compares them all as they are.
	if slices.ContainsFunc(items, func(item Value) bool { return identityOf(key(item)) == nil }) {
		if c.has("attribute") || c.given("case_sensitive") == Bool(false) {
			c.fail("unique takes arguments only for items that are text or numbers")
		}
		key = unchanged
	}
	seen := c.newSet(nil)
	return c.keep(items, func(item Value) bool { return seen.add(key(item)) })
}

func extreme(direction int) func(call) Value {
	return func(c call) Value {
		items := c.items(c.subject)
		if len(items) == 0 {
			return c.undefined("an empty list has no %s", c.builtin.name)
		}
		c.sortKey(items[0])
		return slices.MaxFunc(items, func(a, b Value) int { return direction * c.compare(c.sortKey(a), c.sortKey(b)) })
	}
}

func groupBy(c call) Value {
	key := c.sortKey
	var groups []Value
	var members *list
	for _, item := range c.sorted(c.items(c.subject), key, false) {
		if members == nil || !c.equal(key(members.items[0]), key(item)) {
			members = c.newList(nil)
			groups = append(groups, group{c.byAttribute(item), members})
		}
		members.items = append(members.items, item)
	}
	return c.newList(groups)
}
