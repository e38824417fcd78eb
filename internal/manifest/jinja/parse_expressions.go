package jinja

import "strings"

// tuple reads one item, or several with commas and no brackets.
func (p *parser) tuple(item func() expression) expression {
	first := item()
	if !p.sees(",") {
		return first
	}
	items := tupleOf{first}
	for p.accept(",") && !p.isAtEnd() && !p.sees(")") {
		items = append(items, item())
	}
	return items
}

func (p *parser) expression() expression {
	p.enter()
	defer p.leave()
	e := p.disjunction()
	for p.accept("if") {
		p.conditional++
		choice := choice{then: e, condition: p.disjunction(), otherwise: constant{blank{}}}
		if p.accept("else") {
			choice.otherwise = p.expression()
		}
		p.conditional--
		e = choice
	}
	return e
}

// chain reads operands with operators between them, which all bind from the left.
func (p *parser) chain(operand func() expression, operators ...string) expression {
	first := operand()
	if !p.seesAny(operators...) {
		return first
	}
	c := chain{first: first}
	for p.seesAny(operators...) {
		c.rest = append(c.rest, operation{p.next().text, operand()})
	}
	return c
}

func (p *parser) disjunction() expression   { return p.chain(p.conjunction, "or") }
func (p *parser) conjunction() expression   { return p.chain(p.negation, "and") }
func (p *parser) sum() expression           { return p.chain(p.concatenation, "+", "-") }
func (p *parser) concatenation() expression { return p.chain(p.product, "~") }
func (p *parser) product() expression       { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() expression         { return p.chain(p.filtered, "**") }

func (p *parser) negation() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	return unary{"not", p.negation()}
}

func (p *parser) comparison() expression {
	c := comparison{first: p.sum()}
	for {
		switch {
		case p.accept("not", "in"):
			c.rest = append(c.rest, operation{"not in", p.sum()})
		case p.seesAny("==", "!=", "<", "<=", ">", ">=", "in"):
			c.rest = append(c.rest, operation{p.next().text, p.sum()})
		case c.rest == nil:
			return c.first
		default:
			return c
		}
	}
}

func (p *parser) filtered() expression {
	e := p.signed()
	for links := 0; links < deepest; links++ {
		switch {
		case p.accept("|"):
			e = filtering{e, p.filter()}
		case p.accept("is"):
			e = p.test(e)
		case p.accept("("):
			e = calling{e, p.arguments()}
		default:
			return e
		}
	}
	p.fail("it has too many filters in a row")
	return nil
}

func (p *parser) signed() expression {
	if !p.seesAny("-", "+") {
		return p.postfix()
	}
	p.enter()
	defer p.leave()
	return unary{p.next().text, p.signed()}
}

// pluginName reads that of a filter or a test.
func (p *parser) pluginName(noun string, known builtins) string {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	name = strings.TrimPrefix(name, "ansible.builtin.")
	if known[name] == nil && p.conditional == 0 && !p.hasConditionAhead() {
		p.fail("%s", known.lacks(noun, name))
	}
	return name
}

// hasConditionAhead is true within the first part of "a if b".
func (p *parser) hasConditionAhead() bool {
	for _, t := range p.tokens {
		if t.kind == endOfTag || t.kind == nameToken && t.text == "if" {
			return t.kind == nameToken
		}
	}
	return false
}

func (p *parser) filter() application {
	a := application{line: p.peek().line, name: p.pluginName("filter", filters())}
	if p.accept("(") {
		a.arguments = p.arguments()
	}
	return a
}

func (p *parser) test(subject expression) expression {
	isNegated := p.accept("not")
	a := application{line: p.peek().line, name: p.pluginName("test", tests())}
	switch next := p.peek(); {
	case p.accept("("):
		a.arguments = p.arguments()
	case p.seesAny("else", "or", "and"):
	case next.kind == nameToken, next.kind == literalToken, p.seesAny("[", "{"):
		a.arguments = arguments{{value: p.postfix()}}
	}
	if isNegated {
		return unary{"not", testing{subject, a}}
	}
	return testing{subject, a}
}

// arguments reads from after the opening bracket.
func (p *parser) arguments() (all arguments) {
	p.separated(")", func() {
		var a argument
		switch {
		case p.seesAny("*", "**"):
			a.name = p.next().text
		case p.peek().kind == nameToken && p.sees(p.peek().text, "="):
			a.name = p.next().text
			p.next()
		case len(all) > 0 && all[len(all)-1].name != "":
			p.unexpected("an argument with a name")
		}
		a.value = p.expression()
		all = append(all, a)
	})
	return all
}

func (p *parser) postfix() expression {
	start := p.tokens
	e := p.primary()
	for links := 0; links < deepest; links++ {
		switch {
		case p.accept("("):
			e = calling{e, p.arguments()}
		case p.accept("["):
			e = p.subscript(e, start)
		case !p.accept("."):
			return e
		case p.peek().kind == literalToken:
			e = access{of: e, key: constant{p.next().value}, source: p.since(start)}
		default:
			e = access{of: e, key: constant{Text(p.name())}, isDotted: true, source: p.since(start)}
		}
	}
	p.fail("it has too many attributes in a row")
	return nil
}

func (p *parser) since(start []token) []token { return start[:len(start)-len(p.tokens)] }

func (p *parser) subscript(of expression, start []token) expression {
	bound := func() expression {
		if p.seesAny(":", "]") {
			return constant{None}
		}
		return p.expression()
	}
	if p.sees("]") {
		p.unexpected("an index")
	}
	first := bound()
	if !p.accept(":") {
		p.expect("]")
		return access{of: of, key: first, source: p.since(start)}
	}
	s := slicing{of: of, start: first, stop: bound(), step: constant{None}}
	if p.accept(":") {
		s.step = bound()
	}
	p.expect("]")
	return s
}

var constants = map[string]Value{
	"true": Bool(true), "True": Bool(true), "false": Bool(false), "False": Bool(false), "none": None, "None": None,
}

func (p *parser) primary() expression {
	switch t := p.peek(); {
	case t.kind == literalToken:
		return p.literal()
	case t.kind == nameToken && constants[t.text] != nil:
		return constant{constants[p.next().text]}
	case t.kind == nameToken:
		p.used[t.text]++
		return variable{p.next().text, t.line}
	case p.accept("(", ")"):
		return tupleOf{}
	case p.accept("("):
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		var items listOf
		p.separated("]", func() { items = append(items, p.expression()) })
		return items
	case p.accept("{"):
		var pairs mappingOf
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			pairs = append(pairs, [2]expression{key, p.expression()})
		})
		return pairs
	}
	p.unexpected("a value")
	return nil
}

// literal joins strings that follow each other.
func (p *parser) literal() expression {
	if _, isText := p.peek().value.(Text); !isText {
		return constant{p.next().value}
	}
	var joined strings.Builder
	for text, isText := p.peek().value.(Text); isText; text, isText = p.peek().value.(Text) {
		joined.WriteString(string(text))
		p.next()
	}
	return constant{Text(joined.String())}
}
