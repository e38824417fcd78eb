package jinja

import "strings"

type expression interface {
	evaluate(r *run, s *scope) Value
}

type constant struct{ value Value }

func (e constant) evaluate(*run, *scope) Value { return e.value }

type variable struct {
	name string
	line int
}

func (e variable) evaluate(r *run, s *scope) Value {
	r.line = e.line
	return r.lookUp(s, e.name)
}

type (
	listOf    []expression
	tupleOf   []expression
	mappingOf [][2]expression
)

func (e listOf) evaluate(r *run, s *scope) Value {
	items := make([]Value, len(e))
	for i, item := range e {
		items[i] = item.evaluate(r, s)
	}
	return r.newList(items)
}

func (e tupleOf) evaluate(r *run, s *scope) Value {
	return tuple(listOf(e).evaluate(r, s).(*list).items)
}

func (e mappingOf) evaluate(r *run, s *scope) Value {
	m := r.newMapping()
	for _, pair := range e {
		r.put(m, pair[0].evaluate(r, s), pair[1].evaluate(r, s))
	}
	return m
}

type choice struct{ then, condition, otherwise expression }

func (e choice) evaluate(r *run, s *scope) Value {
	r.enter()
	defer r.leave()
	if r.isTrue(e.condition.evaluate(r, s)) {
		return e.then.evaluate(r, s)
	}
	return e.otherwise.evaluate(r, s)
}

type unary struct {
	operator string
	operand  expression
}

func (e unary) evaluate(r *run, s *scope) Value {
	v := e.operand.evaluate(r, s)
	if e.operator == "not" {
		return Bool(!r.isTrue(v))
	}
	r.float(v)
	if e.operator == "-" {
		return r.operate("*", v, Int(-1))
	}
	return r.operate("*", v, Int(1))
}

type operation struct {
	operator string
	operand  expression
}

type chain struct {
	first expression
	rest  []operation
}

func (e chain) evaluate(r *run, s *scope) Value {
	v := e.first.evaluate(r, s)
	for _, next := range e.rest {
		switch {
		case next.operator != "and" && next.operator != "or":
			v = r.operate(next.operator, v, next.operand.evaluate(r, s))
		case r.isTrue(v) == (next.operator == "or"):
			return v
		default:
			v = next.operand.evaluate(r, s)
		}
	}
	return v
}

// A comparison such as a < b < c holds if each of its steps does.
type comparison chain

func (e comparison) evaluate(r *run, s *scope) Value {
	left := e.first.evaluate(r, s)
	for _, next := range e.rest {
		right := next.operand.evaluate(r, s)
		if !r.holds(next.operator, left, right) {
			return Bool(false)
		}
		left = right
	}
	return Bool(true)
}

type access struct {
	of, key  expression
	isDotted bool
	source   []token
}

func (e access) evaluate(r *run, s *scope) Value {
	of, key := e.of.evaluate(r, s), e.key.evaluate(r, s)
	if v := r.access(of, key, e.isDotted); v != nil {
		return v
	}
	var written strings.Builder
	for _, t := range e.source {
		written.WriteString(t.text)
	}
	return r.undefined("%s is undefined", written.String())
}

type slicing struct{ of, start, stop, step expression }

func (e slicing) evaluate(r *run, s *scope) Value {
	of := e.of.evaluate(r, s)
	if r.isUndefined(of) {
		return of
	}
	return r.slice(of, e.start.evaluate(r, s), e.stop.evaluate(r, s), e.step.evaluate(r, s))
}

// An argument's name is empty, a keyword, or * or ** for one that is unpacked.
type argument struct {
	name  string
	value expression
}

type arguments []argument

type keyword struct {
	name  string
	value Value
}

func (all arguments) evaluate(r *run, s *scope) (positional []Value, named []keyword) {
	for _, a := range all {
		switch v := a.value.evaluate(r, s); a.name {
		case "":
			positional = append(positional, v)
		case "*":
			positional = append(positional, r.items(v)...)
		case "**":
			for _, key := range r.mapping(v).keysInOrder() {
				named = append(named, keyword{r.text(key), r.member(r.mapping(v), key)})
			}
		default:
			named = append(named, keyword{a.name, v})
		}
	}
	return positional, named
}

type calling struct {
	callee    expression
	arguments arguments
}

func (e calling) evaluate(r *run, s *scope) Value {
	callee := e.find(r, s)
	positional, named := e.arguments.evaluate(r, s)
	switch callee := callee.(type) {
	case function:
		return r.orUndefined(func() Value { return callee(positional, named) })
	case *loop:
		return callee.recur(r, positional, named)
	case undefined:
		return callee
	}
	return r.wrongType(callee, "a macro or a method")
}

// find refuses what we lack, where default() would hide that it is undefined and Ansible might have had it.
func (e calling) find(r *run, s *scope) Value {
	method, isMethod := e.callee.(access)
	if !isMethod {
		callee := e.callee.evaluate(r, s)
		if name, isName := e.callee.(variable); isName && r.isUndefined(callee) {
			r.fail("there is no macro or function %s; state has no lookups, and no clock", name.name)
		}
		return callee
	}
	of, key := method.of.evaluate(r, s), method.key.evaluate(r, s)
	if callee := r.access(of, key, method.isDotted); callee != nil {
		return callee
	}
	return r.fail("a value of type %s has no method %s that state knows", of.typeName(), r.str(key))
}

// An application is a filter or a test with its arguments.
type application struct {
	name      string
	line      int
	arguments arguments
}

type filtering struct {
	subject expression
	application
}

type testing filtering

func (e filtering) evaluate(r *run, s *scope) Value { return e.apply(r, s, r.filter) }
func (e testing) evaluate(r *run, s *scope) Value   { return filtering(e).apply(r, s, r.test) }

func (e filtering) apply(r *run, s *scope, do func(string, Value, []Value, []keyword) Value) Value {
	subject := e.subject.evaluate(r, s)
	positional, named := e.arguments.evaluate(r, s)
	r.line = e.line
	return do(e.name, subject, positional, named)
}

// A capture is the text of a block, as a value.
type capture struct{ body body }

func (e capture) evaluate(r *run, s *scope) Value {
	return r.orUndefined(func() Value { return r.captured(e.body, s.child()) })
}

func (r *run) captured(statements body, s *scope) Value {
	var out output
	statements.execute(r, s, &out)
	return r.joined(out)
}
