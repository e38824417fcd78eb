package jinja

import "slices"

type statement interface {
	execute(r *run, s *scope, out *output) flow
}

// A flow says how a statement has ended. The tags break and continue are one.
type flow int

const (
	goesOn flow = iota
	breaks
	continues
)

func (f flow) execute(*run, *scope, *output) flow { return f }

type placed struct {
	line int
	statement
}

type body []placed

func (b body) execute(r *run, s *scope, out *output) flow {
	r.step()
	for _, next := range b {
		r.line = next.line
		if ending := next.execute(r, s, out); ending != goesOn {
			return ending
		}
	}
	return goesOn
}

type printTag struct{ value expression }

func (t printTag) execute(r *run, s *scope, out *output) flow {
	if !s.page.discards(out) {
		r.print(out, t.value.evaluate(r, s))
	}
	return goesOn
}

type doTag printTag

func (t doTag) execute(r *run, s *scope, _ *output) flow {
	r.defined(t.value.evaluate(r, s))
	return goesOn
}

type branch struct {
	line      int
	condition expression
	body      body
}

type ifTag []branch

func (t ifTag) execute(r *run, s *scope, out *output) flow {
	for _, b := range t {
		r.line = b.line
		if r.isTrue(b.condition.evaluate(r, s)) {
			return b.body.execute(r, s, out)
		}
	}
	return goesOn
}

// A target is a name, an attribute of a namespace, or several targets.
type target struct {
	name, attribute string
	parts           []target
}

func (t target) assign(r *run, s *scope, v Value) {
	switch {
	case t.parts != nil:
		items := r.rawItems(v)
		if len(items) != len(t.parts) {
			r.fail("%d names can't be given %d values; for a mapping's keys and values, add .items()",
				len(t.parts), len(items))
		}
		for i, part := range t.parts {
			part.assign(r, s, items[i])
		}
	case t.attribute != "":
		of := r.lookUp(s, t.name)
		attributes, isNamespace := of.(namespace)
		if !isNamespace {
			r.wrongType(of, "a namespace")
		}
		attributes[t.attribute] = v
	default:
		s.set(t.name, v)
	}
}

type setTag struct {
	target target
	value  expression
}

func (t setTag) execute(r *run, s *scope, _ *output) flow {
	t.target.assign(r, s, t.value.evaluate(r, s))
	return goesOn
}

type withTag struct {
	assignments []setTag
	body        body
}

func (t withTag) execute(r *run, s *scope, out *output) flow {
	inner := s.child()
	for _, a := range t.assignments {
		a.target.assign(r, inner, a.value.evaluate(r, s))
	}
	return t.body.execute(r, inner, out)
}

type macro struct {
	name       string
	parameters []string
	defaults   []expression // nil for a parameter without one
	body       body

	takesMore, takesOthers, takesCaller bool // it uses varargs, kwargs and caller
}

func (m *macro) evaluate(r *run, outer *scope) Value {
	home := r.template
	return function(func(positional []Value, named []keyword) Value {
		s := outer.child()
		m.bind(r, s, positional, named)
		return r.within(home, func() Value {
			m.fillIn(r, s)
			return r.captured(m.body, s)
		})
	})
}

func (m *macro) bind(r *run, s *scope, positional []Value, named []keyword) {
	count := min(len(positional), len(m.parameters))
	for i, v := range positional[:count] {
		s.set(m.parameters[i], v)
	}
	if len(positional) > count && !m.takesMore {
		r.fail("the macro %s takes at most %d arguments", m.name, count)
	}
	others := r.newMapping()
	for _, k := range named {
		switch {
		case slices.Contains(m.parameters[count:], k.name), k.name == "caller" && m.takesCaller:
			s.set(k.name, k.value)
		case m.takesOthers:
			others.Set(k.name, k.value)
		default:
			r.fail("the macro %s takes no argument %s, or has it already", m.name, k.name)
		}
	}
	if m.takesMore {
		s.set("varargs", tuple(positional[count:]))
	}
	if m.takesOthers {
		s.set("kwargs", others)
	}
}

func (m *macro) fillIn(r *run, s *scope) {
	for i, name := range m.parameters {
		switch {
		case s.values[name] != nil:
		case m.defaults[i] != nil:
			s.set(name, m.defaults[i].evaluate(r, s))
		default:
			s.set(name, r.undefined("the macro %s was given no %s", m.name, name))
		}
	}
}

// within does something that belongs to another template, or that may recur.
func (r *run) within(t *Template, do func() Value) Value {
	template, line := r.template, r.line
	r.enter()
	r.template = t
	v := do()
	r.template, r.line = template, line
	r.leave()
	return v
}
