package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	masked = "********"

	// A shorter piece is masked only where it stands as a word, or it would riddle all other text.
	shortestPiece = 4

	// A tool may also print a secret cut short, wrapped or partly written over. Any stretch this long is masked.
	shortestStretch = 6

	quotes = `'"\`
	breaks = quotes + " \t\r\n;&|<>()$`"
)

// Mask hides every secret in text, in each form that a tool may have printed it.
func (v Values) Mask(text string) string {
	if text == "" {
		return ""
	}
	values := v.known()
	forms, words := formsOf(values)
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, form := range slices.Compact(forms) {
		text = strings.ReplaceAll(text, form, masked)
	}
	for _, value := range values {
		text = maskStretches(text, value)
	}
	for _, word := range words {
		text = maskWord(text, word)
	}
	return text
}

// formsOf lists what to mask wherever it stands, and what to mask as a word.
func formsOf(values []string) (forms, words []string) {
	for _, value := range values {
		if value == "" {
			continue
		}
		singleQuoted := strings.ReplaceAll(value, "'", `'\''`)
		forms = append(forms, value, singleQuoted, octalEscaped(value), backslashEscaped(value))
		forms = append(forms, encodings(value)...)
		for _, piece := range piecesOf(value) {
			if len(piece) >= shortestPiece {
				forms = append(forms, piece, octalEscaped(piece))
			} else if len(piece) > 1 {
				words = append(words, piece)
			}
		}
	}
	return forms, words
}

// encodings are the value in a URL, in hex, and in base64 wherever it starts within a longer text.
func encodings(value string) []string {
	if len(value) < shortestStretch {
		return nil
	}
	forms := []string{
		url.QueryEscape(value), url.PathEscape(value),
		hex.EncodeToString([]byte(value)), base64.StdEncoding.EncodeToString([]byte(value)),
	}
	for skipped := range 3 {
		rest := value[skipped:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return forms
}

// piecesOf is what a shell or a tool may break a value into: its lines, and its words with their quotes or without.
func piecesOf(value string) []string {
	unquoted := strings.Join(split(value, quotes), "")
	pieces := slices.Concat(split(value, "\n"+quotes), split(value, breaks), split(unquoted, breaks))
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

func split(text, at string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(at, r) })
}

// maskStretches puts one mask in the place of each run of text that is also in the value.
func maskStretches(text, value string) string {
	var result strings.Builder
	maskedTo := -1
	for i := range len(text) {
		end := i + shortestStretch
		switch {
		case end <= len(text) && strings.Contains(value, text[i:end]):
			if i > maskedTo {
				result.WriteString(masked)
			}
			maskedTo = end
		case i >= maskedTo:
			result.WriteByte(text[i])
		}
	}
	return result.String()
}

// backslashEscaped is text as bash's printf %q prints it.
func backslashEscaped(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune(breaks+"!*?[]{},^", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func maskWord(text, word string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, word)
		result.WriteString(before)
		if !found {
			return result.String()
		}
		previous, _ := utf8.DecodeLastRuneInString(result.String())
		next, _ := utf8.DecodeRuneInString(after)
		if inWord(previous) || inWord(next) {
			result.WriteString(word)
		} else {
			result.WriteString(masked)
		}
		text = after
	}
}

// octalEscaped is text as bash's set -x and GNU's tools print it in the C locale.
func octalEscaped(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b > '~' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
