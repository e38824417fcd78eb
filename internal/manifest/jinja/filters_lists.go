package jinja

import (
	"slices"
)

func listFilters() table {
	return table{
		"list()":    func(c call) Value { return c.each(c.rawItems(c.subject), unchanged) },
		"first()":   func(c call) Value { return c.end(0) },
		"last()":    func(c call) Value { return c.end(-1) },
		"reverse()": reverse,
		"join(d?, attribute?)": func(c call) Value {
			return c.join(c.each(c.items(c.subject), c.byAttribute).items, c.str(c.or("d", Text(""))))
		},
		"sum(attribute?, start?)":       sum,
		"batch(linecount, fill_with?)":  batch,
		"slice(slices, fill_with?)":     columns,
		"flatten(levels?, skip_nulls?)": flatten,
		"zip(*)":                        zip,
		"zip_longest(*; fillvalue?)":    zip,
		"product(*; repeat?)":           product,

		"union(b)":                combiningSets(func(_, _ bool) bool { return true }),
		"intersect(b)":            combiningSets(func(inA, inB bool) bool { return inA && inB }),
		"difference(b)":           combiningSets(func(_, inB bool) bool { return !inB }),
		"symmetric_difference(b)": combiningSets(func(inA, inB bool) bool { return inA != inB }),
	}
}

func (c call) end(index Int) Value {
	if item := c.item(tuple(c.rawItems(c.subject)), index); item != nil {
		return item
	}
	return c.undefined("an empty list has no %s item", c.builtin.name)
}

func reverse(c call) Value {
	if _, isText := asString(c.subject); isText {
		return c.newText(reversedText(c.text(c.subject)))
	}
	return c.newList(reversed(c.rawItems(c.subject)))
}

func (c call) byAttribute(item Value) Value {
	if !c.has("attribute") {
		return item
	}
	return c.follow(item, c.given("attribute"))
}

func sum(c call) Value {
	total := c.or("start", Int(0))
	if _, isText := asString(total); isText {
		c.fail("sum can't add text: use join")
	}
	// Python makes up for what each addition has rounded away, unless Ansible has read the float from a file.
	lost := 0.0
	for _, item := range c.items(c.subject) {
		next := c.byAttribute(item)
		before, wasFloat := total.(Float)
		total = c.operate("+", total, next)
		if wasFloat {
			a, b, rounded := float64(before), c.float(next), c.float(total)
			share := rounded - a
			lost += (a - (rounded - share)) + (b - share)
		}
	}
	if lost != 0 && c.operate("+", total, Float(lost)) != total {
		c.fail("state can't tell the last digit of that sum of floats: add them with +")
	}
	return total
}

func (c call) count(name string) int {
	count := c.intOr(name, 0)
	if count < 1 {
		c.fail("%s takes a number from 1", c.builtin.name)
	}
	c.allowItems(float64(count))
	return count
}

func batch(c call) Value {
	size := c.count("linecount")
	var batches []Value
	for items := range slices.Chunk(slices.Clone(c.rawItems(c.subject)), size) {
		for len(items) < size && c.has("fill_with") {
			items = append(items, c.given("fill_with"))
		}
		batches = append(batches, c.newList(items))
	}
	return c.newList(batches)
}

func columns(c call) Value {
	count, items := c.count("slices"), c.rawItems(c.subject)
	size, longer := len(items)/count, len(items)%count
	all := make([]Value, count)
	for i := range all {
		column := slices.Clone(items[:size+min(1, max(0, longer-i))])
		items = items[len(column):]
		if i >= longer && c.has("fill_with") {
			column = append(column, c.given("fill_with"))
		}
		all[i] = c.newList(column)
	}
	return c.newList(all)
}

func flatten(c call) Value {
	levels := deepest
	if c.has("levels") {
		levels = c.intOr("levels", 0)
	}
	return c.newList(c.flattened(nil, c.items(c.subject), levels, c.flagOr("skip_nulls", true)))
}

func (r *run) flattened(flat, items []Value, levels int, skipsNulls bool) []Value {
	r.enter()
	defer r.leave()
	for _, item := range items {
		switch inner, isSequence := asSequence(r.defined(item)); {
		case isSequence && levels > 0:
			flat = r.flattened(flat, inner, levels-1, skipsNulls)
		case !skipsNulls || item != None && item != Text("None") && item != Text("null"):
			r.allowItems(float64(len(flat)))
			flat = append(flat, item)
		}
	}
	return flat
}

func (c call) allLists() (lists [][]Value) {
	for _, v := range append([]Value{c.subject}, c.positional...) {
		lists = append(lists, c.items(v))
	}
	return lists
}

func zip(c call) Value {
	lists := c.allLists()
	byLength := func(a, b []Value) int { return len(a) - len(b) }
	length := len(slices.MinFunc(lists, byLength))
	if c.builtin.name == "zip_longest" {
		length = len(slices.MaxFunc(lists, byLength))
	}
	rows := make([]Value, length)
	for i := range rows {
		row := make([]Value, len(lists))
		for j, items := range lists {
			if i < len(items) {
				row[j] = items[i]
			} else {
				row[j] = c.or("fillvalue", None)
			}
		}
		rows[i] = c.newTuple(row)
	}
	return c.newList(rows)
}

func product(c call) Value {
	lists, times := c.allLists(), 1
	if c.given("repeat") != nil {
		times = c.count("repeat")
	}
	c.allowItems(float64(len(lists) * times))
	rows := []Value{tuple{}}
	for _, items := range slices.Repeat(lists, times) {
		c.allowItems(float64(len(rows)) * float64(len(items)))
		var longer []Value
		for _, row := range rows {
			for _, item := range items {
				longer = append(longer, c.newTuple(append(slices.Clip(row.(tuple)), item)))
			}
		}
		rows = longer
	}
	return c.newList(rows)
}

// combiningSets keeps the order in which the items first come. Ansible's order for text differs from run to run.
func combiningSets(keeps func(inA, inB bool) bool) func(call) Value {
	return func(c call) Value {
		a, b := c.items(c.subject), c.items(c.given("b"))
		setA, setB, seen := c.newSet(a), c.newSet(b), c.newSet(nil)
		return c.keep(slices.Concat(a, b), func(item Value) bool {
			return seen.add(item) && keeps(setA.has(item), setB.has(item))
		})
	}
}

func (r *run) keep(items []Value, keeps func(Value) bool) *list {
	return r.newList(slices.DeleteFunc(slices.Clone(items), func(item Value) bool {
		r.step()
		return !keeps(item)
	}))
}
