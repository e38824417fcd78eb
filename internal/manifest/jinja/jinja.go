// Package jinja renders templates as ansible-core 2.20 does: Jinja's language over Python's values.
//
// It has only the filters, tests and methods that its tests compare with Ansible's. Anything else is an error, and so
// is a case that it can't get right. Within the package a failure is a panic with an *Error, which Render recovers.
package jinja

import (
	"strings"
	"time"
)

// An Engine renders the templates of one project. A rendering may start another, but two may not run side by side.
type Engine struct {
	files     Files
	templates map[templateKey]*Template // that others name
	patterns  map[patternKey]*pattern

	spent   time.Duration
	current *budget // of the outermost rendering
}

// Files finds a template, by its name and the path of the one that names it, which is empty for the first.
type Files func(name, from string) (path, text string, err error)

// Names gives the value of a variable, or nil if there is none. It is asked only for those that a rendering uses.
type Names func(name string) Value

// An Error says where a template failed.
type Error struct {
	File    string // empty for text that has no file
	Line    int
	Message string

	IsUndefined bool // so that default() would make up for it
	IsLimit     bool // trying it again for another machine would only cost as much again
}

func (e *Error) Error() string { return e.Message }

// NewEngine makes one.
func NewEngine(files Files) *Engine {
	return &Engine{files: files, templates: map[templateKey]*Template{}, patterns: map[patternKey]*pattern{}}
}

// A Template is parsed once, and rendered many times.
type Template struct {
	engine *Engine
	path   string
	syntax syntax
	body   body
	blocks map[string]*blockTag

	lastNewlines int  // its output ends in as many at least
	mutates      bool // it has been seen to change a list or a mapping that it was given
}

// Load parses a file.
func (e *Engine) Load(name string) (t *Template, err error) {
	path, text, err := e.files(name, "")
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	return e.parse(path, text, ansibleSyntax), nil
}

// Inline parses a variable's value. As in Ansible, a backslash in its {{ }} is no escape.
func (e *Engine) Inline(text string) (t *Template, err error) {
	defer catch(&err)
	inline := ansibleSyntax
	inline.keepsBackslashes = true
	return e.parse("", text, inline), nil
}

// Expression parses what stands between {{ and }}, as a condition does.
func (e *Engine) Expression(text string) (t *Template, err error) {
	defer catch(&err)
	t = e.parse("", "{{ "+text+" }}", ansibleSyntax)
	if len(t.body) != 1 {
		return nil, &Error{Line: 1, Message: "it must be one expression, without braces"}
	}
	return t, nil
}

func (e *Engine) parse(path, text string, s syntax) *Template {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	l := &lexer{syntax: s, path: path, rest: text, line: 1}
	l.readHeader()
	t := &Template{engine: e, path: path, syntax: l.syntax, lastNewlines: lastNewlines(l.rest)}
	l.rest = strings.TrimSuffix(l.rest, "\n")
	p := &parser{path: path, tokens: l.all(), blocks: map[string]*blockTag{}, used: map[string]int{}}
	t.body, _ = p.body()
	t.blocks = p.blocks
	return t
}

func lastNewlines(text string) int { return len(text) - len(strings.TrimRight(text, "\n")) }

// Render gives the text, in which a secret is a reference to it.
func (t *Template) Render(names Names) (text string, err error) {
	defer catch(&err)
	t.perform(names, func(r *run, result Value) {
		if result != None { // one that prints nothing at all gives an empty file
			text = r.withSecretReferences(t.withLastNewlines(r.printed(result)))
		}
	})
	return text, nil
}

// Evaluate gives the value of an Expression or an Inline. One that prints a single value keeps its type.
func (t *Template) Evaluate(names Names) (value Value, err error) {
	defer catch(&err)
	t.perform(names, func(r *run, result Value) {
		if text, isText := result.(Text); isText {
			result = Text(t.withLastNewlines(string(text)))
		}
		value = r.export(result)
	})
	return value, nil
}

func (t *Template) withLastNewlines(text string) string {
	return text + strings.Repeat("\n", max(0, t.lastNewlines-lastNewlines(text)))
}

func (t *Template) perform(names Names, finish func(*run, Value)) {
	e := t.engine
	if e.current == nil {
		began := time.Now()
		e.current = &budget{deadline: began.Add(min(longestRender, longestInAll-e.spent))}
		defer func() {
			e.current = nil
			e.spent += time.Since(began)
		}()
	}
	for !t.attempt(names, finish) {
		t.mutates = true
	}
}

// sharedValueTouched is what a rendering panics with before it would change a value that others see too. It then starts
// again on copies, which spares all other templates the cost of those.
type sharedValueTouched struct{}

func (t *Template) attempt(names Names, finish func(*run, Value)) (isDone bool) {
	r := &run{budget: t.engine.current, engine: t.engine, names: names, template: t, line: 1}
	depth := r.depth
	defer func() {
		r.depth = depth
		if recovered := recover(); recovered != nil && recovered != (sharedValueTouched{}) {
			panic(recovered)
		}
	}()
	if t.mutates {
		r.copies = map[Value]Value{}
	}
	var out output
	r.render(t, &scope{}, &out)
	finish(r, r.joined(out))
	return true
}

// catch, when deferred, turns a failure into an error.
func catch(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case *Error:
		*err = recovered
	default:
		panic(recovered)
	}
}
