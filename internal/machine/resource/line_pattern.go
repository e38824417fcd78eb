package resource

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// extendedPattern formats a regular expression, written as for Go or Python, for a host's grep -E.
func extendedPattern(pattern string) (string, error) {
	if pattern == "" {
		return "", nil
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", err
	}
	return formatPattern(tree)
}

func formatPattern(node *syntax.Regexp) (string, error) {
	parts := make([]string, len(node.Sub))
	for i, sub := range node.Sub {
		part, err := formatPattern(sub)
		if err != nil {
			return "", err
		}
		parts[i] = part
	}
	group := "(" + strings.Join(parts, "|") + ")"
	switch node.Op { //nolint:exhaustive // the others are in the table
	case syntax.OpLiteral:
		return formatLiteral(node)
	case syntax.OpCharClass:
		return formatClass(node.Rune)
	case syntax.OpConcat:
		return strings.Join(parts, ""), nil
	case syntax.OpRepeat:
		return group + strings.Replace(fmt.Sprintf("{%d,%d}", node.Min, node.Max), "-1", "", 1), nil
	}
	formatted, isKnown := map[syntax.Op]string{ //nolint:exhaustive // the others are above
		syntax.OpCapture: group, syntax.OpAlternate: group,
		syntax.OpStar: group + "*", syntax.OpPlus: group + "+", syntax.OpQuest: group + "?",
		syntax.OpAnyChar: ".", syntax.OpAnyCharNotNL: ".", syntax.OpEmptyMatch: ".{0}",
		syntax.OpBeginLine: "^", syntax.OpBeginText: "^", syntax.OpEndLine: "$", syntax.OpEndText: "$",
		syntax.OpWordBoundary: `\b`, syntax.OpNoWordBoundary: `\B`,
	}[node.Op]
	if !isKnown {
		return "", errors.New("this can match no line")
	}
	return formatted, nil
}

func formatLiteral(node *syntax.Regexp) (string, error) {
	var text strings.Builder
	for _, r := range node.Rune {
		switch lower, upper := unicode.ToLower(r), unicode.ToUpper(r); {
		case r == '\n' || r == 0:
			return "", errors.New("a line holds no line end and no NUL")
		case node.Flags&syntax.FoldCase != 0 && lower != upper:
			fmt.Fprintf(&text, "(%c|%c)", lower, upper)
		case strings.ContainsRune(`\.[()*+?{|^$`, r):
			text.WriteString(`\` + string(r))
		default:
			text.WriteRune(r)
		}
	}
	return text.String(), nil
}

// formatClass takes pairs of a first and a last character. grep goes by bytes, so beyond ASCII it knows
// only all or none.
func formatClass(ranges []rune) (string, error) {
	has := func(r rune) bool {
		for i := 0; i < len(ranges); i += 2 {
			if r >= ranges[i] && r <= ranges[i+1] {
				return true
			}
		}
		return false
	}
	isNegated := has(unicode.MaxRune)
	for r := rune(0x80); r < 0x17f; r++ { // from there on, (?i) adds letters of its own
		if has(r) != isNegated {
			return "", errors.New("within [ ], only ASCII can be listed: write (é|è) for [éè]")
		}
	}
	var members string
	for r := rune(1); r < 0x80; r++ {
		if has(r) != isNegated && !strings.ContainsRune("]^-[\n", r) {
			members += string(r)
		}
	}
	only := func(r rune) string { return strings.Repeat(string(r), oneIf(has(r) != isNegated)) }
	members = only(']') + members + only('[') + only('^') + only('-') // the places where they mean only themselves
	switch {
	case isNegated && members == "":
		return ".", nil
	case isNegated:
		return "[^" + members + "]", nil
	case members == "^-":
		return "[-^]", nil
	}
	return "[" + members + "]", nil
}

func oneIf(set bool) int {
	if set {
		return 1
	}
	return 0
}
