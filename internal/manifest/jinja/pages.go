package jinja

import (
	"errors"
	"io/fs"
	"strings"
)

// A page is a template that is being rendered, with those that it extends.
type page struct {
	top    *scope
	out    *output
	chain  []*Template // the first has the last word on a block
	parent *Template   // named by extends, and yet to be rendered
}

// discards is true of what a template prints outside its blocks once it has said that it extends another.
func (p *page) discards(out *output) bool { return p.parent != nil && out == p.out }

func (r *run) render(t *Template, top *scope, out *output) {
	p := &page{top: top, out: out, parent: t}
	top.page = p
	for p.parent != nil {
		t, p.parent = p.parent, nil
		p.chain = append(p.chain, t)
		r.requireWithin(len(p.chain) <= deepest, "200 levels: it extends too deeply")
		r.within(t, func() Value {
			if t.body.execute(r, top, out) != goesOn {
				r.fail("break and continue belong in a loop")
			}
			return nil
		})
	}
}

// load finds the first that exists of one name or several. It is nil if none does, and that is allowed.
func (r *run) load(names Value, mayBeMissing bool) *Template {
	candidates, isList := asSequence(names)
	if !isList {
		candidates = []Value{names}
	}
	missing := fs.ErrNotExist
	for _, name := range candidates {
		path, text, err := r.engine.files(r.text(name), r.template.path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = err
			continue
		case err != nil:
			r.fail("%v", err)
		case strings.HasPrefix(text, "#jinja2:"):
			r.fail("%s begins with #jinja2:, which Ansible would print, "+
				"since it reads that only in the first file", path)
		}
		key := templateKey{path, r.template.syntax}
		if r.engine.templates[key] == nil {
			r.engine.templates[key] = r.engine.parse(path, text, key.syntax)
		}
		return r.engine.templates[key]
	}
	if !mayBeMissing {
		r.fail("%v", missing)
	}
	return nil
}

// A templateKey has the syntax too, since a template is read in that of the one which names it.
type templateKey struct {
	path   string
	syntax syntax
}

func scopeFor(s *scope, hasContext bool) *scope {
	if hasContext {
		return s.child()
	}
	return &scope{isIsolated: true}
}

type includeTag struct {
	name                     expression
	mayBeMissing, hasContext bool
}

func (t includeTag) execute(r *run, s *scope, out *output) flow {
	if included := r.load(t.name.evaluate(r, s), t.mayBeMissing); included != nil {
		r.render(included, scopeFor(s, t.hasContext), out)
	}
	return goesOn
}

type importTag struct {
	name       expression
	alias      string            // of the whole
	members    map[string]string // by their aliases
	hasContext bool
}

type module map[string]Value

func (module) typeName() string { return "TemplateModule" }

func (m module) attribute(_ *run, name string) Value {
	if strings.HasPrefix(name, "_") {
		return nil
	}
	return m[name]
}

func (t importTag) execute(r *run, s *scope, _ *output) flow {
	top := scopeFor(s, t.hasContext)
	r.render(r.load(t.name.evaluate(r, s), false), top, &output{})
	if t.alias != "" {
		s.set(t.alias, module(top.values))
	}
	for alias, member := range t.members {
		v := top.values[member]
		if v == nil {
			v = r.undefined("the imported template has no %s", member)
		}
		s.set(alias, v)
	}
	return goesOn
}

type extendsTag struct{ name expression }

func (t extendsTag) execute(r *run, s *scope, _ *output) flow {
	if s != s.page.top || s.page.parent != nil {
		r.fail("extends may stand only once, and outside of loops, macros and blocks")
	}
	s.page.parent = r.load(t.name.evaluate(r, s), false)
	return goesOn
}

type blockTag struct {
	name     string
	isScoped bool
	body     body
}

func (t *blockTag) execute(r *run, s *scope, out *output) flow {
	p := s.page
	if p.discards(out) {
		return goesOn
	}
	if !t.isScoped {
		s = p.top
	}
	r.renderBlock(t.name, p.chain, s, out)
	return goesOn
}

// renderBlock takes that of the first of some templates that has one.
func (r *run) renderBlock(name string, chain []*Template, outer *scope, out *output) {
	for i, t := range chain {
		if t.blocks[name] == nil {
			continue
		}
		s := outer.child()
		s.set("super", r.function("super()", func(call) Value {
			var inherited output
			r.renderBlock(name, chain[i+1:], outer, &inherited)
			return r.joined(inherited)
		}))
		r.within(t, func() Value {
			t.blocks[name].body.execute(r, s, out)
			return nil
		})
		return
	}
	r.fail("no template that this one extends has a block %s", name)
}
