package jinja

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/state/state/internal/refusal/suggest"
)

// A builtin is a filter, a test, a method or a function.
type builtin struct {
	name       string
	parameters []string
	required   int
	byPosition int // how many of its parameters may be given without their names

	takesMore, takesOthers bool // positional arguments, and named ones
	takesUndefined         bool
	do                     func(call) Value
}

// builtins are by name.
type builtins map[string]*builtin

// A table has functions by their signatures, such as "d|default(value?, boolean?)". A parameter with a ? may be left
// out, and one after a ; must be named. * takes more arguments, ** takes other names, and ! takes undefined values.
type table map[string]func(call) Value

func builtinsOf(tables ...func() table) func() builtins {
	return sync.OnceValue(func() builtins {
		all := builtins{}
		for _, t := range tables {
			for signature, do := range t() {
				b := newBuiltin(signature, do)
				for name := range strings.SplitSeq(b.name, "|") {
					all[name] = b
				}
			}
		}
		return all
	})
}

var signatureSpacer = strings.NewReplacer(",", " ", ";", " ; ")

func newBuiltin(signature string, do func(call) Value) *builtin {
	name, parameters, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	b := &builtin{name: name, do: do, byPosition: -1}
	for parameter := range strings.FieldsSeq(signatureSpacer.Replace(parameters)) {
		switch parameter {
		case "*":
			b.takesMore = true
		case "**":
			b.takesOthers = true
		case "!":
			b.takesUndefined = true
		case ";":
			b.byPosition = len(b.parameters)
		default:
			name, isOptional := strings.CutSuffix(parameter, "?")
			b.parameters = append(b.parameters, name)
			if !isOptional {
				b.required++
			}
		}
	}
	if b.byPosition < 0 {
		b.byPosition = len(b.parameters)
	}
	return b
}

func (r *run) function(signature string, do func(call) Value) function {
	b := newBuiltin(signature, do)
	return func(positional []Value, named []keyword) Value { return b.call(r, None, positional, named) }
}

func (all builtins) lacks(noun, name string) string {
	const shortestSlip = 4 // a shorter name is near to many
	if len(name) < shortestSlip {
		return fmt.Sprintf("state has no %s %s", noun, name)
	}
	return fmt.Sprintf("state has no %s %s%s", noun, name, suggest.Hint(name, slices.Sorted(maps.Keys(all))))
}

// A call has a builtin's subject and arguments.
type call struct {
	*run
	builtin    *builtin
	subject    Value
	values     []Value // of its parameters; nil where one isn't given
	positional []Value
	others     []keyword
}

func (b *builtin) call(r *run, subject Value, positional []Value, named []keyword) Value {
	r.enter()
	defer r.leave()
	c := call{run: r, builtin: b, subject: subject, positional: positional, values: make([]Value, len(b.parameters))}
	if copy(c.values[:b.byPosition], positional) < len(positional) && !b.takesMore {
		r.fail("%s takes at most %d arguments without a name", b.name, b.byPosition)
	}
	for _, k := range named {
		c.bind(k)
	}
	if missing := slices.IndexFunc(c.values[:b.required], func(v Value) bool { return v == nil }); missing >= 0 {
		r.fail("%s needs the argument %s", b.name, b.parameters[missing])
	}
	if !b.takesUndefined {
		for _, v := range slices.Concat([]Value{subject}, positional, c.values) {
			r.defined(v)
		}
	}
	return b.do(c)
}

func (c *call) bind(k keyword) {
	b := c.builtin
	switch at := slices.Index(b.parameters, k.name); {
	case at >= 0 && c.values[at] == nil:
		c.values[at] = k.value
	case at < 0 && b.takesOthers:
		c.others = append(c.others, k)
	default:
		c.fail("%s takes no argument %s, or has it already", b.name, k.name)
	}
}

// given is nil for an argument that was left out.
func (c call) given(name string) Value { return c.values[slices.Index(c.builtin.parameters, name)] }

func (c call) or(name string, byDefault Value) Value {
	if v := c.given(name); v != nil {
		return v
	}
	return byDefault
}

func (c call) has(name string) bool              { return c.or(name, None) != None }
func (c call) flag(name string) bool             { return c.isTrue(c.or(name, None)) }
func (c call) flagOr(name string, is bool) bool  { return c.isTrue(c.or(name, Bool(is))) }
func (c call) intOr(name string, number int) int { return c.int(c.or(name, Int(number))) }
func (c call) textOr(name, text string) string   { return c.text(c.or(name, Text(text))) }
func (c call) textOf(name string) string         { return c.text(c.given(name)) }
func (c call) oneOf(name string, choices ...string) string {
	chosen := c.textOr(name, choices[0])
	if !slices.Contains(choices, chosen) {
		c.fail("%s takes as its %s one of %s", c.builtin.name, name, strings.Join(choices, ", "))
	}
	return chosen
}

// filters and tests are set by init, since some of them use all.
var filters, tests func() builtins

func init() {
	filters = builtinsOf(generalFilters, textFilters, layoutFilters, listFilters, selectingFilters, mappingFilters,
		numberFilters, regexFilters, encodingFilters, dataFilters)
	tests = builtinsOf(generalTests, versionTests, regexTests)
}

func (r *run) filter(name string, subject Value, positional []Value, named []keyword) Value {
	return r.plugin("filter", filters(), name, subject, positional, named)
}

func (r *run) test(name string, subject Value, positional []Value, named []keyword) Value {
	return r.plugin("test", tests(), name, subject, positional, named)
}

func (r *run) plugin(noun string, all builtins, name string, subject Value, positional []Value, named []keyword) Value {
	b := all[strings.TrimPrefix(name, "ansible.builtin.")]
	if b == nil {
		r.fail("%s", all.lacks(noun, name))
	}
	return r.orUndefined(func() Value { return b.call(r, subject, positional, named) })
}
