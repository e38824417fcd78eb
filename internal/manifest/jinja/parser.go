package jinja

import (
	"fmt"
	"slices"
)

type parser struct {
	path   string
	tokens []token
	blocks map[string]*blockTag
	used   map[string]int // how often each name has been read

	depth       int
	conditional int // within an if, an unknown filter is an error only if it is reached
}

func (p *parser) fail(format string, args ...any) {
	panic(&Error{File: p.path, Line: p.peek().line, Message: fmt.Sprintf(format, args...)})
}

func (p *parser) enter() {
	if p.depth++; p.depth > deepest {
		p.fail("it is nested too deeply")
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endOfFile {
		p.tokens = p.tokens[1:]
	}
	return t
}

// sees reports whether some names or symbols come next, one after another.
func (p *parser) sees(words ...string) bool {
	isWord := func(t token, word string) bool {
		return t.text == word && (t.kind == nameToken || t.kind == symbolToken)
	}
	return len(p.tokens) > len(words) && slices.EqualFunc(p.tokens[:len(words)], words, isWord)
}

func (p *parser) seesAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return p.sees(word) })
}

func (p *parser) accept(words ...string) bool {
	isThere := p.sees(words...)
	if isThere {
		p.tokens = p.tokens[len(words):]
	}
	return isThere
}

func (p *parser) unexpected(wanted string) {
	p.fail("expected %s, and found %s", wanted, p.peek().text)
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(word)
	}
}

func (p *parser) name() string {
	if p.peek().kind != nameToken {
		p.unexpected("a name")
	}
	return p.next().text
}

func (p *parser) isAtEnd() bool { return p.peek().kind == endOfTag }

func (p *parser) end() {
	if !p.isAtEnd() {
		p.unexpected("the end of the tag")
	}
	p.next()
}

// separated reads items with commas between them, up to and with a closing bracket.
func (p *parser) separated(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.sees(closing) && !p.accept(",") {
			p.unexpected("a comma or " + closing)
		}
	}
}

// body reads up to the tag with one of some names, and returns that name. Without any, it reads to the end.
func (p *parser) body(ends ...string) (statements body, end string) {
	p.enter()
	defer p.leave()
	for {
		if p.peek().kind == endOfFile && len(ends) > 0 {
			p.unexpected(ends[len(ends)-1])
		}
		t := p.next()
		var s statement
		switch {
		case t.kind == endOfFile:
			return statements, ""
		case t.kind == dataToken:
			s = printTag{constant{Text(t.text)}}
		case t.kind == printStart:
			s = printTag{p.tuple(p.expression)}
			p.end()
		case p.seesAny(ends...):
			return statements, p.next().text
		default:
			s = p.tag()
			p.end()
		}
		statements = append(statements, placed{t.line, s})
	}
}

// bodyUntil reads from the end of a tag to the name of the one that closes it.
func (p *parser) bodyUntil(ends ...string) (body, string) {
	p.accept(":")
	p.end()
	return p.body(ends...)
}
