package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// Parse returns a file's one document, or the failure that leaves it without one. It reports lesser problems.
func (w *Walker) Parse(path string, data []byte) (root Value, failure *Problem) {
	parsed := parseTree(path, data)
	if parsed.failure != nil {
		return Value{}, parsed.failure
	}
	for _, p := range parsed.problems {
		w.Errorf(p.Place, "%s", p.Message)
	}
	return Value{path, parsed.root}, nil
}

func parseTree(path string, data []byte) tree {
	root, second, err := soleDocument(data)
	failed := func(line, column int, message string) tree {
		return tree{failure: new(Place{path, line, column}.Problem(message))}
	}
	syntax, isSyntax := errors.AsType[*yaml.LoadError](err)
	switch {
	case isSyntax:
		at := syntax.Mark
		return failed(at.Line, at.Column, "not valid YAML: "+syntax.Message+invisibleCause(data, at.Line))
	case err != nil:
		return failed(0, 0, "not valid YAML: "+err.Error())
	case second != nil:
		return failed(second.Line, second.Column,
			"a second YAML document starts here; a file holds one, and includes names others")
	case root == nil:
		return tree{}
	}
	return newTree(path, root)
}

// soleDocument passes over empty documents, and stops at a second one with content.
func soleDocument(data []byte) (root, second *yaml.Node, err error) {
	loader, err := yaml.NewLoader(bytes.NewReader(joinSurrogates(data)))
	if err != nil {
		return nil, nil, err
	}
	isEmpty := func(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }
	for {
		var document yaml.Node
		err := loader.Load(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil, nil
		case err != nil:
			return nil, nil, err
		case len(document.Content) == 0:
		case isEmpty(root):
			root = document.Content[0]
		case !isEmpty(document.Content[0]):
			return root, document.Content[0], nil
		}
	}
}

// invisibleCause names what an editor doesn't show, on the line of a syntax error or the last one with content
// above it.
func invisibleCause(data []byte, line int) string {
	lines := bytes.SplitN(data, []byte("\n"), line+1)
	for number := min(line, len(lines)); number > 0; number-- {
		text := lines[number-1]
		content := bytes.Trim(text, " \t\r")
		switch {
		case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t")):
			return fmt.Sprintf("; line %d is indented with a tab", number)
		case len(content) == 0 || content[0] == '#':
		case bytes.ContainsRune(text, '\u00a0'):
			return fmt.Sprintf("; line %d holds a no-break space", number)
		case bytes.HasPrefix(text, []byte("```")):
			return fmt.Sprintf("; line %d is a Markdown fence", number)
		case number < line:
			return ""
		}
	}
	return ""
}

// joinSurrogates replaces the surrogate pairs of a JSON file with their characters, since YAML refuses such escapes.
func joinSurrogates(data []byte) []byte {
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !json.Valid(text) {
		return data
	}
	backslashOrPair := regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)
	return backslashOrPair.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if len(escape) == 2 || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}
