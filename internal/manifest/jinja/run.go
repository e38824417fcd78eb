package jinja

import (
	"fmt"
	"strings"
	"time"
)

const (
	longestText   = 16 << 20
	longestList   = 1_000_000
	mostMemory    = 512 << 20 // in all that one rendering makes, kept or not
	deepest       = 200
	longestRender = 5 * time.Second
	longestInAll  = 2 * time.Minute

	bytesPerItem = 32
)

// A budget is shared by a rendering and those of the variables that it uses.
type budget struct {
	deadline           time.Time
	steps, made, depth int
}

// A run is one rendering.
type run struct {
	*budget
	engine *Engine
	names  Names
	copies map[Value]Value // of the collections that it was given; nil unless it changes some

	template *Template // that it is in
	line     int
}

func (r *run) failure(format string, args ...any) *Error {
	return &Error{File: r.template.path, Line: r.line, Message: fmt.Sprintf(format, args...)}
}

// fail never returns. It has a result so that it can stand where a value is needed.
func (r *run) fail(format string, args ...any) Value { panic(r.failure(format, args...)) }

func (r *run) undefined(format string, args ...any) Value {
	failure := r.failure(format, args...)
	failure.IsUndefined = true
	return undefined{failure}
}

// orUndefined gives an undefined value in place of the failure that using one is.
func (r *run) orUndefined(do func() Value) (result Value) {
	template, depth := r.template, r.depth
	defer func() {
		recovered := recover()
		if failure, isFailure := recovered.(*Error); isFailure && failure.IsUndefined {
			r.template, r.depth = template, depth
			result = undefined{failure}
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	return do()
}

func (r *run) requireWithin(isWithin bool, limit string) {
	if !isWithin {
		failure := r.failure("it passes the limit of %s", limit)
		failure.IsLimit = true
		panic(failure)
	}
}

// step belongs in each loop whose length a template decides.
func (r *run) step() {
	if r.steps++; r.steps%64 == 0 {
		r.requireWithin(time.Now().Before(r.deadline), "5 s for one rendering, or of 2 minutes for all")
	}
}

// enter and leave stand around whatever may recur.
func (r *run) enter() {
	r.step()
	r.depth++
	r.requireWithin(r.depth <= deepest, "200 levels: its macros, includes or values are nested too deeply")
}

func (r *run) leave() { r.depth-- }

func (r *run) spend(bytes int) {
	r.made += bytes
	r.requireWithin(r.made <= mostMemory, "512 MiB for all that one rendering makes")
}

// allowText and allowItems come before a thing is made. A float holds any product of two sizes.
func (r *run) allowText(bytes float64) { r.requireWithin(bytes <= longestText, "16 MiB of text") }

func (r *run) allowItems(count float64) {
	r.requireWithin(count <= longestList, "1,000,000 items in a list")
}

func (r *run) newText(text string) Value {
	r.allowText(float64(len(text)))
	r.spend(len(text))
	return Text(text)
}

func (r *run) newList(items []Value) *list {
	r.allowItems(float64(len(items)))
	r.spend((len(items) + 1) * bytesPerItem)
	return &list{items: items, isOwn: true}
}

func (r *run) newTuple(items []Value) tuple { return r.newList(items).items }

func (r *run) repeat(text string, times int) string {
	r.allowText(float64(len(text)) * float64(times))
	return strings.Repeat(text, max(times, 0))
}

// A textBuilder keeps within the limit.
type textBuilder struct {
	run  *run
	text strings.Builder
}

func (b *textBuilder) add(texts ...string) {
	b.run.step()
	for _, text := range texts {
		b.run.allowText(float64(b.text.Len() + len(text)))
		b.text.WriteString(text)
	}
}

func (b *textBuilder) value() Value { return b.run.newText(b.text.String()) }

// An output is what a template, a macro or a block has printed.
type output struct {
	values []Value
	bytes  int
}

// print passes over None, so that a list stays one after {{ l.append(1) }}.
func (r *run) print(out *output, v Value) {
	if v == None {
		return
	}
	if text, isText := r.defined(v).(Text); isText {
		out.bytes += len(text)
		r.allowText(float64(out.bytes))
	}
	r.spend(bytesPerItem)
	out.values = append(out.values, v)
}

// joined keeps the type of a single value, as Ansible does.
func (r *run) joined(out output) Value {
	switch len(out.values) {
	case 0:
		return None
	case 1:
		return out.values[0]
	}
	text := textBuilder{run: r}
	text.text.Grow(out.bytes)
	for _, v := range out.values {
		text.add(r.printed(v))
	}
	return text.value()
}

// A scope has the names that a template, a loop's turn or a macro has set.
type scope struct {
	parent     *scope
	page       *page
	values     map[string]Value
	isIsolated bool // from the variables, as what is imported without context is
}

func (s *scope) child() *scope { return &scope{parent: s, page: s.page, isIsolated: s.isIsolated} }

func (s *scope) set(name string, v Value) {
	if s.values == nil {
		s.values = map[string]Value{}
	}
	s.values[name] = v
}

func (r *run) lookUp(s *scope, name string) Value {
	for outer := s; outer != nil; outer = outer.parent {
		if v, isSet := outer.values[name]; isSet {
			return v
		}
	}
	if function := r.global(name); function != nil {
		return function
	}
	if !s.isIsolated {
		if v := r.names(name); v != nil {
			return r.ownCopy(v)
		}
	}
	return r.undefined("%s is undefined", name)
}
