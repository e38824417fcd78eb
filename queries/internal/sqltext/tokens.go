// Package sqltext reads from a statement's text what SQLite's compiler doesn't tell: what is compared with what.
package sqltext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Token is a literal, a parameter, an operator or a name. A name is in lower case, without its quotes or its table.
type Token struct {
	Text       string
	Start, End int // in the statement
}

// Tokens are a statement or a part of one, without comments.
type Tokens []Token

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)--[^\\n]*|/\\*.*?\\*/|'(?:[^']|'')*'|[:@$]\\w+|[\\w.\"`\\[\\]]+|[<>=!]+|\\S")
})

// Split takes any text.
func Split(sql string) (tokens Tokens) {
	for _, at := range tokenPattern().FindAllStringIndex(sql, -1) {
		token := Token{Text: sql[at[0]:at[1]], Start: at[0], End: at[1]}
		if strings.HasPrefix(token.Text, "--") || strings.HasPrefix(token.Text, "/*") {
			continue
		}
		if token.IsName() {
			name := token.Text[strings.LastIndexByte(token.Text, '.')+1:]
			token.Text = strings.ToLower(strings.Trim(name, "\"`[]"))
		}
		tokens = append(tokens, token)
	}
	return tokens
}

func (t Token) startsWith(bytes string) bool {
	return t.Text != "" && strings.Contains(bytes, t.Text[:1])
}

// IsName is also true of a keyword.
func (t Token) IsName() bool {
	return t.startsWith("\"`[_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
}

// IsNumber is for a literal.
func (t Token) IsNumber() bool { return t.startsWith("0123456789") }

// Literal returns a string's text.
func (t Token) Literal() (text string, is bool) { return strings.Trim(t.Text, "'"), t.startsWith("'") }

// Parameter returns a parameter's name.
func (t Token) Parameter() (name string, is bool) {
	return strings.TrimLeft(t.Text, ":@$"), t.startsWith(":@$")
}

// Is reports whether it is one of some words.
func (t Token) Is(words ...string) bool { return slices.Contains(words, t.Text) }

// At is empty outside the tokens.
func (all Tokens) At(i int) Token {
	if i < 0 || i >= len(all) {
		return Token{}
	}
	return all[i]
}

// Has reports whether some words follow each other anywhere.
func (all Tokens) Has(words ...string) bool {
	for i := range len(all) - len(words) + 1 {
		if slices.EqualFunc(all[i:i+len(words)], words, func(t Token, word string) bool { return t.Text == word }) {
			return true
		}
	}
	return false
}

// Arguments returns those of the call that the tokens begin with, and where its closing bracket is.
func (all Tokens) Arguments() (count, closing int) {
	depth := 0
	for i, token := range all[:min(len(all), longestOperand)] {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")") && depth == 1:
			return count + 1, i
		case token.Is(")"):
			depth--
		case token.Is(",") && depth == 1:
			count++
		}
	}
	return 0, 0
}
