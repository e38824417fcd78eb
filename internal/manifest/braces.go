package manifest

import (
	"regexp"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/state/state/internal/secret"
)

// rawMark, straight after the opening braces, makes them the user's text. The mark itself is dropped.
const rawMark = "raw:"

var (
	bracesPattern = lazyPattern(`(\$?)(?:\{\{+([^{}]*)(\}\})?|\{%([^{}]*)(%\}))`)
	// wordPattern matches a quoted string, or else a word with what leads to it and the members or the sign that follow
	// it.
	wordPattern = lazyPattern(`"[^"]*"|'[^']*'|([.$]?\w+)(\.[\w.]*|\[|\s*\||)`)
	// misjoinedPattern matches two words that something other than a dot has joined, with any filter after them.
	misjoinedPattern = lazyPattern(`^\s*([A-Za-z]+)[\s_:/,-]+\w[\w.-]*\s*(?:\||$)`)
	// secretStart ends the text before the template in {{secrets.db-{{item}}}}.
	secretStart = lazyPattern(`^\$?\{\{secrets\.[\w.-]*$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func hasBraces(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

// usersText returns text that holds no template, without its raw marks. Braces in it that were meant for us are errors.
func (x *expansion) usersText(text string, templateFollows bool, sc scope) string {
	if sc.isLiteral || !hasBraces(text) {
		return text
	}
	return bracesPattern().ReplaceAllStringFunc(text, func(braces string) string {
		parts := bracesPattern().FindStringSubmatch(braces)
		body, isClosed := parts[2]+parts[4], parts[3]+parts[5] != ""
		if strings.HasPrefix(body, rawMark) {
			return x.withoutRawMark(braces)
		}
		namesSecret := sc.secrets && templateFollows && strings.HasSuffix(text, braces) &&
			secretStart().MatchString(braces)
		if !namesSecret {
			isGitHubs := parts[1] != "" && strings.HasPrefix(body, " ")
			x.refuseMistake(braces, body, isClosed, isGitHubs, sc)
		}
		return braces
	})
}

func (x *expansion) withoutRawMark(braces string) string {
	text := strings.Replace(braces, rawMark, "", 1)
	if secret.In(text) {
		x.Errorf(x.at, "%.80q would still be read as a secret: put a space after raw:, or give a file a source", braces)
	}
	return text
}

// refuseMistake reports the first word in braces that is one of our names, or nearly.
func (x *expansion) refuseMistake(braces, body string, isClosed, isGitHubs bool, sc scope) {
	const asText = "If it is your own text, write raw: straight after the opening braces"
	if meant := sc.misjoined(body); meant != "" && isClosed && strings.HasSuffix(braces, "}}") {
		x.Errorf(x.at, "%.80q has no dot after its first word; did you mean {{%s.NAME}}? %s", braces, meant, asText)
		return
	}
	words := -1
	if !isClosed { // what follows may be anything
		words = 1
	}
	for _, match := range wordPattern().FindAllStringSubmatch(body, words) {
		word, sign := match[1], strings.TrimSpace(match[2])
		switch meant := sc.meantBy(word, sign); {
		case meant == "", isGitHubs && (word == "secrets" || word == "inputs"):
			continue
		case meant != word:
			x.Errorf(x.at, "%.80q names %s; did you mean %s? %s", braces, word, meant, asText)
		default:
			x.Errorf(x.at, "%.80q can't be put in, since a key takes only a plain {{NAME}}: "+
				"for filters, expressions and loops, give a file a template. %s", braces, asText)
		}
		return
	}
}

var namespaces = []string{"params", "inputs", "machine", "secrets"}

// misjoined returns the name of ours that braces such as {{secrets_db}} start with, if any. With a space before it and
// a slip in it as well, as in {{ input_file }}, it is more likely another program's variable.
func (sc scope) misjoined(body string) string {
	match := misjoinedPattern().FindStringSubmatch(body)
	if match == nil {
		return ""
	}
	word := strings.ToLower(match[1])
	if word == "item" && sc.item != nil {
		return word
	}
	for _, name := range namespaces {
		if word == name || strings.HasPrefix(body, match[1]) && isSlip(word, name) {
			return name
		}
	}
	return ""
}

// meantBy returns the name of ours that a word stands for, if any, given the sign that follows it.
func (sc scope) meantBy(word, sign string) string {
	lower := strings.ToLower(word)
	if sc.item != nil && (lower == "item" || lower == "items" || isSwapped(lower, "item")) {
		return "item"
	}
	hasMember := strings.HasPrefix(sign, ".") || sign == "["
	if hasMember && lower == "parameters" {
		return "params"
	}
	if strings.IndexAny(word, ".$") == 0 { // a field or a variable of a Go template
		return ""
	}
	for _, name := range namespaces {
		if word == name && sign != "" || hasMember && isSlip(lower, name) {
			return name
		}
	}
	return ""
}

// isSlip reports whether a word is at most one slip of the keyboard from a name.
func isSlip(word, name string) bool {
	return len(word) <= len(name)+1 && (levenshtein.ComputeDistance(word, name) <= 1 || isSwapped(word, name))
}

// isSwapped reports whether a word is a name with two neighbouring letters swapped.
func isSwapped(word, name string) bool {
	for i := 1; i < len(name) && len(word) == len(name); i++ {
		if word == name[:i-1]+name[i:i+1]+name[i-1:i]+name[i+1:] {
			return true
		}
	}
	return false
}
