package jinja

import "strings"

// tag reads from its name up to the end of the last tag that belongs to it.
func (p *parser) tag() statement {
	switch name := p.name(); name {
	case "if":
		return p.ifTag()
	case "for":
		return p.forTag()
	case "set":
		return p.setTag()
	case "with":
		return p.withTag()
	case "filter":
		return printTag{p.capture([]application{p.filter()}, "endfilter")}
	case "macro":
		m := p.macroAfter(p.name())
		return setTag{target{name: m.name}, m}
	case "call":
		return p.callTag()
	case "block":
		return p.blockTag()
	case "extends":
		return extendsTag{p.expression()}
	case "include":
		return includeTag{name: p.expression(), mayBeMissing: p.accept("ignore", "missing"),
			hasContext: p.context(true)}
	case "import", "from":
		return p.importTag(name)
	case "do":
		return doTag{p.tuple(p.expression)}
	case "break":
		return breaks
	case "continue":
		return continues
	default:
		p.fail("there is no tag %s, or it doesn't belong here", name)
		return nil
	}
}

func (p *parser) ifTag() statement {
	p.conditional++
	defer func() { p.conditional-- }()
	var branches ifTag
	for end := "elif"; end != "endif"; {
		b := branch{line: p.peek().line, condition: constant{Bool(true)}}
		if end == "else" {
			b.body, end = p.bodyUntil("endif")
		} else {
			b.condition = p.tuple(p.disjunction)
			b.body, end = p.bodyUntil("elif", "else", "endif")
		}
		branches = append(branches, b)
	}
	return branches
}

func (p *parser) forTag() statement {
	tag := &forTag{target: p.targets()}
	p.expect("in")
	tag.items = p.tuple(p.disjunction)
	if p.accept("if") {
		tag.condition = p.expression()
	}
	tag.isRecursive = p.accept("recursive")
	var end string
	if tag.body, end = p.bodyUntil("else", "endfor"); end == "else" {
		tag.otherwise, _ = p.bodyUntil("endfor")
	}
	return tag
}

// targets reads what is assigned to: one name, or several with commas.
func (p *parser) targets() target {
	first := p.target()
	if !p.sees(",") {
		return first
	}
	several := target{parts: []target{first}}
	for p.accept(",") && !p.seesAny("in", "=", ")") {
		several.parts = append(several.parts, p.target())
	}
	return several
}

func (p *parser) target() (t target) {
	p.enter()
	defer p.leave()
	if p.accept("(") {
		t = p.targets()
		p.expect(")")
		return t
	}
	if constants[p.peek().text] != nil {
		p.unexpected("a name")
	}
	t.name = p.name()
	if p.accept(".") {
		t.attribute = p.name()
	}
	return t
}

func (p *parser) setTag() statement {
	t := p.targets()
	if p.accept("=") {
		return setTag{t, p.tuple(p.expression)}
	}
	return setTag{t, p.capture(nil, "endset")}
}

func (p *parser) capture(filters []application, end string) expression {
	for p.accept("|") {
		filters = append(filters, p.filter())
	}
	statements, _ := p.bodyUntil(end)
	var e expression = capture{statements}
	for _, filter := range filters {
		e = filtering{e, filter}
	}
	return e
}

func (p *parser) withTag() statement {
	var tag withTag
	for !p.isAtEnd() {
		t := p.target()
		p.expect("=")
		tag.assignments = append(tag.assignments, setTag{t, p.expression()})
		if !p.accept(",") {
			break
		}
	}
	tag.body, _ = p.bodyUntil("endwith")
	return tag
}

func (p *parser) macroAfter(name string) *macro {
	m := &macro{name: name}
	p.expect("(")
	p.parameters(m)
	p.macroBody(m, "endmacro")
	return m
}

func (p *parser) parameters(m *macro) {
	p.separated(")", func() {
		m.parameters = append(m.parameters, p.name())
		var fallback expression
		if p.accept("=") {
			fallback = p.expression()
		}
		m.defaults = append(m.defaults, fallback)
	})
}

func (p *parser) macroBody(m *macro, end string) {
	varargs, kwargs, caller := p.used["varargs"], p.used["kwargs"], p.used["caller"]
	m.body, _ = p.bodyUntil(end)
	m.takesMore = p.used["varargs"] > varargs
	m.takesOthers = p.used["kwargs"] > kwargs
	m.takesCaller = p.used["caller"] > caller
}

func (p *parser) callTag() statement {
	caller := &macro{name: "caller"}
	if p.accept("(") {
		p.parameters(caller)
	}
	c, isCall := p.expression().(calling)
	if !isCall {
		p.fail("call takes a macro with its arguments")
	}
	p.macroBody(caller, "endcall")
	c.arguments = append(c.arguments, argument{"caller", caller})
	return printTag{c}
}

func (p *parser) blockTag() statement {
	tag := &blockTag{name: p.name(), isScoped: p.accept("scoped")}
	if p.blocks[tag.name] != nil {
		p.fail("there is a block %s already", tag.name)
	}
	p.blocks[tag.name] = tag
	tag.body, _ = p.bodyUntil("endblock")
	p.accept(tag.name)
	return tag
}

func (p *parser) context(byDefault bool) bool {
	return p.accept("with", "context") || !p.accept("without", "context") && byDefault
}

func (p *parser) importTag(keyword string) statement {
	tag := importTag{name: p.expression(), members: map[string]string{}}
	if keyword == "import" {
		p.expect("as")
		tag.alias = p.name()
		tag.hasContext = p.context(false)
		return tag
	}
	p.expect("import")
	for more := true; more; more = p.accept(",") {
		member := p.name()
		if strings.HasPrefix(member, "_") {
			p.fail("%s can't be imported, since it begins with _", member)
		}
		alias := member
		if p.accept("as") {
			alias = p.name()
		}
		tag.members[alias] = member
	}
	tag.hasContext = p.context(false)
	return tag
}
