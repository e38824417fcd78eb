package secret

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// RevealInCommand is Reveal for a user's shell command. It refuses a secret that the shell would split, change or
// run where it stands.
func (v Values) RevealInCommand(command string) (string, error) {
	if !In(command) {
		return command, nil
	}
	marked, names := markReferences(command)
	quotings := quotingsOf(marked, len(names))
	for i, name := range names {
		value, err := v.lookUp(name)
		if err != nil {
			return "", err
		}
		before, after, _ := strings.Cut(marked, mark(i))
		if quotings[i].wouldAlter(value, before, after) {
			return "", fmt.Errorf("secret %s has characters that the shell would split or run where it stands: "+
				`give it to a task under env, as NAME: "%s", and write "$NAME" in the command`, name, Reference(name))
		}
	}
	return v.Reveal(command)
}

// A quoting is how the shell reads the text at some place of a command.
type quoting int

const (
	unquoted quoting = iota
	singleQuoted
	dollarQuoted
	doubleQuoted
	inExpansion // within "${NAME:-…}"
	hereDocument
	quotedHereDocument
	comment
)

var alteredBy = sync.OnceValue(func() map[quoting]*regexp.Regexp {
	const expansion = "`" + `|\$[\w{(\[*@#?$!-]|\\([$\\\n"` + "`" + `]|$)`
	return map[quoting]*regexp.Regexp{
		unquoted:           regexp.MustCompile(expansion + `|[\s'"\\;&|<>()]|(^|:)~(/|$)|\{.*(,|\.\.).*\}`),
		singleQuoted:       regexp.MustCompile(`'`),
		dollarQuoted:       regexp.MustCompile(`['\\]`),
		doubleQuoted:       regexp.MustCompile(expansion + `|"`),
		inExpansion:        regexp.MustCompile(expansion + `|["'}()]`),
		hereDocument:       regexp.MustCompile(expansion),
		quotedHereDocument: nil,
		comment:            regexp.MustCompile(`\n`),
	}
})

// wouldAlter takes the text of the command on either side too.
func (q quoting) wouldAlter(value, before, after string) bool {
	inBackticks := strings.Count(before, "`")%2 == 1 && strings.Contains(after, "`")
	if inBackticks && strings.ContainsAny(value, "`\\") {
		return true
	}
	startsWord := before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n;&|(")
	if q == unquoted && startsWord && (strings.ContainsAny(value[:1], "~#") || strings.ContainsAny(value, "*?[")) {
		return true
	}
	// A last $ joins what follows it.
	if strings.HasSuffix(value, "$") && after != "" && !strings.ContainsAny(after[:1], " \t\n\"'") {
		value += after[:1]
	}
	pattern := alteredBy()[q]
	return pattern != nil && pattern.MatchString(value)
}

func mark(number int) string { return "STATESECRET" + strconv.Itoa(number) + "X" }

// markReferences puts a plain word in the place of each reference, and returns the secrets' names in order.
func markReferences(command string) (marked string, names []string) {
	marked, _ = replaceReferences(command, func(name string) (string, error) {
		names = append(names, name)
		return mark(len(names) - 1), nil
	})
	return marked, names
}

// quotingsOf says how each mark is quoted. In a command that can't be parsed, all count as unquoted.
func quotingsOf(marked string, count int) []quoting {
	quotings := make([]quoting, count)
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(marked), "")
	if err != nil {
		return quotings
	}
	note := func(text string, q quoting) {
		for number := range quotings {
			if strings.Contains(text, mark(number)) {
				quotings[number] = q
			}
		}
	}
	for node := range syntax.Preorder(file) {
		noteQuoted(node, note)
	}
	return quotings
}

// noteQuoted records the text that stands directly in a node. What is nested in it, as in "$(…)", starts afresh.
func noteQuoted(node syntax.Node, note func(string, quoting)) {
	switch node := node.(type) {
	case *syntax.Comment:
		note(node.Text, comment)
	case *syntax.SglQuoted:
		if node.Dollar {
			note(node.Value, dollarQuoted)
		} else {
			note(node.Value, singleQuoted)
		}
	case *syntax.DblQuoted:
		note(literalsOf(node.Parts), doubleQuoted)
		noteExpansions(node.Parts, note)
	case *syntax.Redirect:
		if node.Hdoc == nil {
			return
		}
		if delimiter := node.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
			note(literalsOf(node.Hdoc.Parts), quotedHereDocument)
		} else {
			note(literalsOf(node.Hdoc.Parts), hereDocument)
		}
	}
}

func noteExpansions(parts []syntax.WordPart, note func(string, quoting)) {
	for _, part := range parts {
		if parameter, ok := part.(*syntax.ParamExp); ok && parameter.Exp != nil && parameter.Exp.Word != nil {
			note(literalsOf(parameter.Exp.Word.Parts), inExpansion)
		}
	}
}

func literalsOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			text.WriteString(literal.Value)
		}
	}
	return text.String()
}
