package jinja

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func (l *lexer) number(word string) Value {
	isPrefixed := len(word) > 1 && strings.ContainsAny(word[1:2], "boxBOX")
	if !isPrefixed && strings.ContainsAny(word, ".eE") {
		number, _ := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
		return Float(number)
	}
	number, err := strconv.ParseInt(word, 0, 64)
	if err != nil || !isPrefixed && word[0] == '0' && number != 0 {
		l.fail("%s is no whole number of 64 bits, or begins with a 0", word)
	}
	return Int(number)
}

// unescape is as Python's: a backslash stays before a character that it doesn't escape.
func (l *lexer) unescape(text string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		character, length := l.escaped(after)
		plain.WriteString(character)
		text = after[length:]
	}
}

// escaped reads what follows a backslash.
func (l *lexer) escaped(text string) (character string, length int) {
	const letters, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	octalDigits := min(3, len(text)-len(strings.TrimLeft(text, "01234567")))
	hexDigits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[text[0]]
	switch at := strings.IndexByte(letters, text[0]); {
	case at >= 0:
		return meanings[at : at+1], 1
	case text[0] == '\n':
		return "", 1
	case octalDigits > 0:
		code, _ := strconv.ParseInt(text[:octalDigits], 8, 32)
		return string(rune(code)), octalDigits
	case hexDigits == 0 && text[0] != 'N' && text[0] < utf8.RuneSelf:
		return `\`, 0
	}
	code, err := strconv.ParseUint(text[1:min(1+hexDigits, len(text))], 16, 31)
	if err != nil || len(text) <= hexDigits || !utf8.ValidRune(rune(code)) {
		l.fail("a string has a backslash that can't be read: write it twice")
	}
	return string(rune(code)), 1 + hexDigits
}
