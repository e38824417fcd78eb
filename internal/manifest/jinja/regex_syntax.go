package jinja

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dlclark/regexp2"
)

// Python's regular expressions are close to .NET's, which regexp2 has. This translates where the two differ.

type patternKey struct {
	text                     string
	how                      string // search, match or fullmatch
	ignoresCase, isMultiline bool
}

type pattern struct {
	*regexp2.Regexp
	groups []string // the name of each, if it has one

	// prefersNothing is true if it may match nothing where it could match more. Python would then find that too.
	prefersNothing bool
}

// numberOf is -1 for a name that no group has.
func (p *pattern) numberOf(name string) int {
	if at := slices.Index(p.groups, name); at >= 0 {
		return at + 1
	}
	return -1
}

func (r *run) compile(key patternKey) *pattern {
	const longestPattern, mostKept = 64 << 10, 1000
	if known := r.engine.patterns[key]; known != nil {
		return known
	}
	r.requireWithin(len(key.text) <= longestPattern, "64 KiB in a regular expression")
	t := translator{run: r, rest: key.text}
	for t.rest != "" {
		t.translated.WriteString(t.next())
	}
	frame := map[string]string{"search": "%s", "match": `\A(?:%s)`, "fullmatch": `\A(?:%s)\z`}[key.how]
	var options regexp2.RegexOptions
	if key.ignoresCase {
		options |= regexp2.IgnoreCase
	}
	if key.isMultiline {
		options |= regexp2.Multiline
	}
	var err error
	if t.Regexp, err = regexp2.Compile(fmt.Sprintf(frame, t.translated.String()), options); err != nil {
		r.fail("%q is no regular expression that state can read: %v", key.text, err)
	}
	if len(r.engine.patterns) == mostKept {
		clear(r.engine.patterns)
	}
	r.engine.patterns[key] = &t.pattern
	return &t.pattern
}

type translator struct {
	pattern
	run        *run
	rest       string
	translated strings.Builder
	isInClass  bool
}

func (t *translator) skip(prefix string) (isThere bool) {
	t.rest, isThere = strings.CutPrefix(t.rest, prefix)
	return isThere
}

func (t *translator) takeByte() string {
	taken := t.rest[:1]
	t.rest = t.rest[1:]
	return taken
}

func (t *translator) until(end string) (taken string) {
	taken, t.rest, _ = strings.Cut(t.rest, end)
	return taken
}

func (t *translator) next() string {
	switch {
	case t.skip(`\`):
		return t.escape()
	case t.isInClass && t.skip("["):
		return `\[`
	case t.isInClass:
		t.isInClass = t.rest[0] != ']'
	case t.skip("["):
		return t.openClass()
	case t.skip("{,"):
		return "{0,"
	case t.skip("("):
		return t.openGroup()
	case t.rest[0] == '|', len(t.rest) > 1 && strings.ContainsAny(t.rest[:1], "*?+}") && t.rest[1] == '?':
		t.prefersNothing = true
	}
	return t.takeByte()
}

func (t *translator) openClass() string {
	t.isInClass = true
	opening := "["
	if t.skip("^") {
		opening += "^"
	}
	if t.skip("]") {
		opening += `\]`
	}
	return opening
}

// openGroup drops a group's name, since .NET numbers the groups that have one after all others.
func (t *translator) openGroup() string {
	switch {
	case t.skip("?P<"):
		t.groups = append(t.groups, t.until(">"))
	case t.skip("?P="):
		return fmt.Sprintf(`\k<%d>`, t.numberOf(t.until(")")))
	case !t.skip("?"):
		t.groups = append(t.groups, "")
	default:
		isShared := func(start string) bool { return strings.HasPrefix(t.rest, start) }
		flags := strings.TrimLeft(t.rest, "ims")
		if !slices.ContainsFunc([]string{":", "=", "!", "<=", "<!", ">"}, isShared) &&
			!strings.HasPrefix(flags, ")") && !strings.HasPrefix(flags, ":") {
			t.run.fail("state doesn't know the group that begins (?%.3s", t.rest)
		}
		return "(?"
	}
	return "("
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

func (t *translator) escape() string {
	switch {
	case t.rest == "":
		t.run.fail("the pattern ends in a backslash")
	case t.skip("Z"):
		return `\z`
	case t.rest[0] == '_' || t.rest[0] == '<' || t.rest[0] >= 0x80: // which need no escape, and get none
		return t.takeByte()
	case t.skip("-"):
		return `\x2D`
	case isAlphanumeric(t.rest[0]) && !strings.ContainsAny(t.rest[:1], "AbBdDsSwWafnrtvxu123456789"):
		t.run.fail(`state doesn't know \%c in a pattern`, t.rest[0])
	}
	return `\` + t.takeByte()
}
