package jinja

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// A syntax is what the first line of a template may change.
type syntax struct {
	variable, block, comment   delimiters
	trimsBlocks, lstripsBlocks bool
	keepsBackslashes           bool
}

type delimiters struct{ start, end string }

var ansibleSyntax = syntax{
	variable: delimiters{"{{", "}}"}, block: delimiters{"{%", "%}"}, comment: delimiters{"{#", "#}"},
	trimsBlocks: true,
}

type tokenKind int

const (
	endOfFile tokenKind = iota
	dataToken
	printStart
	tagStart
	endOfTag
	nameToken
	literalToken
	symbolToken
)

type token struct {
	kind  tokenKind
	text  string
	value Value // of a literal
	line  int
}

type lexer struct {
	syntax
	path   string
	rest   string
	line   int
	tokens []token

	isMidLine bool
}

func (l *lexer) fail(format string, args ...any) {
	panic(&Error{File: l.path, Line: l.line, Message: fmt.Sprintf(format, args...)})
}

func (l *lexer) take(length int) string {
	taken := l.rest[:length]
	l.rest = l.rest[length:]
	l.line += strings.Count(taken, "\n")
	if length > 0 {
		l.isMidLine = taken[length-1] != '\n'
	}
	return taken
}

func (l *lexer) skip(prefix string) bool {
	isThere := strings.HasPrefix(l.rest, prefix)
	if isThere {
		l.take(len(prefix))
	}
	return isThere
}

func (l *lexer) skipSpace() { l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isSpace))) }

func isSpace(c rune) bool { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f }

func (l *lexer) emit(kind tokenKind, text string, value Value) {
	l.tokens = append(l.tokens, token{kind: kind, text: text, value: value, line: l.line})
}

func (l *lexer) readHeader() {
	first, _, _ := strings.Cut(l.rest, "\n")
	settings, hasHeader := strings.CutPrefix(first, "#jinja2:")
	if !hasHeader {
		return
	}
	switches := map[string]*bool{"trim_blocks": &l.trimsBlocks, "lstrip_blocks": &l.lstripsBlocks}
	texts := map[string]*string{
		"variable_start_string": &l.variable.start, "variable_end_string": &l.variable.end,
		"block_start_string": &l.block.start, "block_end_string": &l.block.end,
		"comment_start_string": &l.comment.start, "comment_end_string": &l.comment.end,
	}
	for setting := range strings.SplitSeq(settings, ",") {
		name, written, _ := strings.Cut(setting, ":")
		name, written = strings.TrimSpace(name), strings.TrimSpace(written)
		value := strings.Trim(written, `'"`)
		switch {
		case switches[name] != nil && (strings.EqualFold(value, "true") || written == "False"):
			*switches[name] = written != "False"
		case texts[name] != nil && value != "":
			*texts[name] = value
		default:
			l.fail("#jinja2: can't set %q to %s: "+
				"it takes trim_blocks and lstrip_blocks, as True or False, and the delimiters",
				name, written)
		}
	}
	l.take(min(len(first)+1, len(l.rest)))
}

func (l *lexer) all() []token {
	for l.rest != "" {
		at, kind := l.nextDelimiter()
		if kind == nil {
			l.emitData(len(l.rest), "+")
			break
		}
		l.readTag(at, kind)
	}
	l.emit(endOfFile, "the end of the template", nil)
	return l.tokens
}

func (l *lexer) nextDelimiter() (at int, kind *delimiters) {
	kinds := []*delimiters{&l.variable, &l.block, &l.comment}
	for at := range len(l.rest) {
		for _, kind := range kinds {
			if strings.HasPrefix(l.rest[at:], kind.start) {
				return at, kind
			}
		}
	}
	return 0, nil
}

// signAt is the - or + that may follow a tag's start.
func (l *lexer) signAt(at int) string {
	if sign := l.rest[at:min(at+1, len(l.rest))]; sign == "-" || sign == "+" {
		return sign
	}
	return ""
}

// emitData takes the text before a tag that has that sign.
func (l *lexer) emitData(length int, sign string) {
	text := l.rest[:length]
	lineStart := strings.LastIndexByte(text, '\n') + 1
	isIndent := (lineStart > 0 || !l.isMidLine) && strings.TrimLeftFunc(text[lineStart:], isSpace) == ""
	switch {
	case sign == "-":
		text = strings.TrimRightFunc(text, isSpace)
	case sign == "" && l.lstripsBlocks && isIndent:
		text = text[:lineStart]
	}
	if text != "" {
		l.emit(dataToken, text, nil)
	}
	l.take(length)
}

func (l *lexer) readTag(at int, kind *delimiters) {
	sign := l.signAt(at + len(kind.start))
	if kind == &l.variable && sign == "" {
		l.emitData(at, "+")
	} else {
		l.emitData(at, sign)
	}
	l.take(len(kind.start) + len(sign))
	switch {
	case kind == &l.comment:
		l.skipComment()
	case kind == &l.variable:
		l.emit(printStart, kind.start, nil)
		l.readExpression(kind)
	case !l.readRaw():
		l.emit(tagStart, kind.start, nil)
		l.readExpression(kind)
	}
}

// skipEnd takes the end of a tag, if that comes next, with the space that goes with it.
func (l *lexer) skipEnd(kind *delimiters) bool {
	switch {
	case l.skip("-" + kind.end):
		l.skipSpace()
	case kind != &l.variable && l.skip("+"+kind.end):
	case !l.skip(kind.end):
		return false
	case kind != &l.variable && l.trimsBlocks:
		l.skip("\n")
	}
	return true
}

func (l *lexer) skipComment() {
	end := strings.Index(l.rest, l.comment.end)
	if end < 0 {
		l.fail("the comment that begins here has no %s", l.comment.end)
	}
	if end > 0 && l.signAt(end-1) != "" {
		end--
	}
	l.take(end)
	l.skipEnd(&l.comment)
}

func (l *lexer) readRaw() bool {
	after, isRaw := strings.CutPrefix(strings.TrimLeftFunc(l.rest, isSpace), "raw")
	after = strings.TrimLeftFunc(after, isSpace)
	if !isRaw || !strings.HasPrefix(strings.TrimPrefix(after, "-"), l.block.end) {
		return false
	}
	l.take(len(l.rest) - len(after))
	if !l.skip(l.block.end) { // after which trim_blocks takes nothing
		l.skipEnd(&l.block)
	}
	endRaw := regexp.QuoteMeta(l.block.start) + `[-+]?\s*endraw\s*([-+]?` + regexp.QuoteMeta(l.block.end) + `)`
	found := regexp.MustCompile(endRaw).FindStringSubmatchIndex(l.rest)
	if found == nil {
		l.fail("the raw that begins here has no endraw")
	}
	l.emitData(found[0], l.signAt(found[0]+len(l.block.start)))
	l.take(found[2] - found[0])
	return l.skipEnd(&l.block)
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	const digits = `\d+(?:_\d+)*`
	return regexp.MustCompile(`^(?s:([\pL_][\pL\pN_]*)|('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|` +
		`((?i:0[box][\da-f_]+|` + digits + `(?:\.` + digits + `)?(?:e[-+]?` + digits + `)?))|` +
		`(\*\*|//|[=!<>]=|[-+*/%~\[\](){}<>=.:|,]))`)
})

func (l *lexer) readExpression(kind *delimiters) {
	brackets := 0
	for l.skipSpace(); l.rest != ""; l.skipSpace() {
		line := l.line
		if brackets <= 0 && l.skipEnd(kind) {
			l.tokens = append(l.tokens, token{kind: endOfTag, text: kind.end, line: line})
			return
		}
		word := l.readWord(l.keepsBackslashes && kind == &l.variable)
		switch word {
		case "(", "[", "{":
			brackets++
		case ")", "]", "}":
			brackets--
		}
	}
}

func (l *lexer) readWord(keepsBackslashes bool) string {
	match := wordPattern().FindStringSubmatch(l.rest)
	if match == nil {
		l.fail("%q can't stand in an expression", []rune(l.rest[:min(4, len(l.rest))])[0])
	}
	word := match[0]
	switch {
	case match[1] != "":
		l.emit(nameToken, word, nil)
	case match[2] != "" && keepsBackslashes:
		l.emit(literalToken, word, Text(word[1:len(word)-1]))
	case match[2] != "":
		l.emit(literalToken, word, Text(l.unescape(word[1:len(word)-1])))
	case match[3] != "":
		if l.tokens[len(l.tokens)-1].text == "." { // a.0.1 has no fraction
			word, _, _ = strings.Cut(word, ".")
		}
		l.emit(literalToken, word, l.number(word))
	default:
		l.emit(symbolToken, word, nil)
	}
	return l.take(len(word))
}
