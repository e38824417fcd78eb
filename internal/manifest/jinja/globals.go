package jinja

// global is nil for a name that isn't one of Jinja's functions.
func (r *run) global(name string) Value {
	switch name {
	case "range":
		return r.function("range(first, second?, step?)", newRange)
	case "dict":
		return r.function("dict(*, **, !)", func(c call) Value { return c.update(c.newMapping()) })
	case "namespace":
		return r.function("namespace(*, **, !)", newNamespace)
	case "cycler":
		return r.function("cycler(first, *)", func(c call) Value { return &cycler{items: c.positional} })
	case "joiner":
		return r.function("joiner(sep?)", newJoiner)
	}
	return nil
}

func newRange(c call) Value {
	start, stop, step := 0, c.intOr("first", 0), c.intOr("step", 1)
	if c.given("second") != nil {
		start, stop = stop, c.intOr("second", 0)
	}
	if step == 0 {
		c.fail("the step of a range can't be 0")
	}
	count := (float64(stop) - float64(start)) / float64(step)
	c.allowItems(count)
	var numbers []Value
	for i := 0; float64(i) < count; i++ {
		numbers = append(numbers, Int(start+i*step))
	}
	return &numberRange{c.newList(numbers).items, int64(start), int64(stop), int64(step)}
}

// update adds a call's arguments to a mapping, as Python's dict() reads them.
func (c call) update(m *Mapping) *Mapping {
	if len(c.positional) > 1 {
		c.fail("%s takes at most one argument without a name", c.builtin.name)
	}
	for _, source := range c.positional {
		if other, isMapping := source.(*Mapping); isMapping {
			source = tuple(c.pairs(other))
		}
		for _, item := range c.items(source) {
			pair := c.rawItems(item)
			if len(pair) != 2 {
				c.fail("%s takes a mapping, or a list of pairs", c.builtin.name)
			}
			c.put(m, pair[0], pair[1])
		}
	}
	for _, k := range c.others {
		c.put(m, Text(k.name), k.value)
	}
	return m
}

func newNamespace(c call) Value {
	attributes := namespace{}
	given := c.update(c.newMapping())
	for _, key := range given.keys {
		attributes[c.text(key)] = c.member(given, key)
	}
	return attributes
}

func newJoiner(c call) Value {
	isFirst := true
	return c.function("joiner()", func(call) Value {
		if isFirst {
			isFirst = false
			return Text("")
		}
		return c.or("sep", Text(", "))
	})
}

type cycler struct {
	items []Value
	at    int
}

func (*cycler) typeName() string { return "Cycler" }

func (y *cycler) attribute(r *run, name string) Value {
	current := y.items[y.at%len(y.items)]
	switch name {
	case "current":
		return current
	case "next":
		return r.function("next()", func(call) Value {
			y.at++
			return current
		})
	case "reset":
		return r.function("reset()", func(call) Value {
			y.at = 0
			return None
		})
	}
	return nil
}
