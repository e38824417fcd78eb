package jinja

type forTag struct {
	target           target
	items, condition expression
	isRecursive      bool
	body, otherwise  body
}

// A loop is what its body knows by that name. Its condition is asked only as far as needed, since the body may change
// the answer.
type loop struct {
	tag   *forTag
	scope *scope
	depth int

	source   *list
	read     int     // of the source
	admitted []Value // by the condition
	index    int

	lastChanged Value
}

func (*loop) typeName() string { return "LoopContext" }

func (t *forTag) execute(r *run, s *scope, out *output) flow {
	return t.goOver(r, s, t.items.evaluate(r, s), 0, out)
}

func (t *forTag) goOver(r *run, s *scope, items Value, depth int, out *output) flow {
	source, isList := items.(*list)
	if !isList {
		source = &list{items: r.rawItems(items)}
	}
	l := &loop{tag: t, scope: s, depth: depth, source: source}
	for ; l.has(r, l.index); l.index++ {
		turn := s.child()
		turn.set("loop", l)
		t.target.assign(r, turn, l.admitted[l.index])
		if t.body.execute(r, turn, out) == breaks {
			break
		}
	}
	if len(l.admitted) == 0 {
		return t.otherwise.execute(r, s.child(), out)
	}
	return goesOn
}

func (l *loop) has(r *run, index int) bool {
	for len(l.admitted) <= index && l.read < len(l.source.items) {
		r.step()
		item := l.source.items[l.read]
		l.read++
		if l.tag.condition == nil || l.admits(r, item) {
			l.admitted = append(l.admitted, item)
		}
	}
	return index < len(l.admitted)
}

func (l *loop) admits(r *run, item Value) bool {
	s := l.scope.child()
	l.tag.target.assign(r, s, item)
	return r.isTrue(l.tag.condition.evaluate(r, s))
}

func (l *loop) length(r *run) int {
	l.has(r, longestList)
	return len(l.admitted)
}

func (l *loop) item(r *run, index int) Value {
	if index < 0 || !l.has(r, index) {
		return nil
	}
	return l.admitted[index]
}

func (l *loop) attribute(r *run, name string) Value {
	switch name {
	case "index":
		return Int(l.index + 1)
	case "index0":
		return Int(l.index)
	case "revindex":
		return Int(l.length(r) - l.index)
	case "revindex0":
		return Int(l.length(r) - l.index - 1)
	case "length":
		return Int(l.length(r))
	case "first":
		return Bool(l.index == 0)
	case "last":
		return Bool(!l.has(r, l.index+1))
	case "depth":
		return Int(l.depth + 1)
	case "depth0":
		return Int(l.depth)
	case "previtem":
		return l.item(r, l.index-1)
	case "nextitem":
		return l.item(r, l.index+1)
	case "cycle":
		return r.function("cycle(first, *)", func(c call) Value { return c.positional[l.index%len(c.positional)] })
	case "changed":
		return r.function("changed(*)", l.changed)
	}
	return nil
}

func (l *loop) changed(c call) Value {
	last := l.lastChanged
	l.lastChanged = tuple(c.positional)
	return Bool(last == nil || !c.equal(last, l.lastChanged))
}

func (l *loop) recur(r *run, positional []Value, named []keyword) Value {
	if !l.tag.isRecursive || len(positional) != 1 || len(named) > 0 {
		r.fail("loop() takes one list, in a loop that is marked recursive")
	}
	return r.within(r.template, func() Value {
		var out output
		l.tag.goOver(r, l.scope, positional[0], l.depth+1, &out)
		return r.joined(out)
	})
}
