package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/suggest"
)

// A place is where in which file something stands. It holds no node, so it keeps no YAML alive.
type place struct {
	file         string
	line, column int
}

func (p place) problem(message string) Problem { return Problem{p.file, p.line, p.column, message} }
func (p place) String() string                 { return p.problem("").place() }

// A value is a YAML node with its file. Its node is never an alias, and is nil where nothing was given.
type value struct {
	file string
	node *yaml.Node
}

func (v value) place() place {
	if v.node == nil {
		return place{file: v.file}
	}
	return place{v.file, v.node.Line, v.node.Column}
}

func (v value) child(node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return value{v.file, node}
}

func (v value) isNull() bool {
	return v.node == nil || v.node.Kind == yaml.ScalarNode && v.node.ShortTag() == "!!null"
}

// isBlank tells a key with nothing after it, as when its value is cut off or commented out, from one that says null.
func (v value) isBlank() bool { return v.node != nil && v.isNull() && v.node.Value == "" }

// An entry is one key of a mapping.
type entry struct {
	key string
	at  place
	value
}

func find(entries []entry, key string) (entry, bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return entries[i], !entries[i].isNull()
	}
	return entry{}, false
}

func (r *reader) errorf(at place, format string, args ...any) {
	if !r.muted {
		r.errorCount++
		r.problems[at.problem(fmt.Sprintf(format, args...))] = true
	}
}

// hint suggests names for the first few errors only, since each costs a pass over all of them.
func (r *reader) hint(word string, candidates func() []string) string {
	if r.muted {
		return ""
	}
	if r.hints++; r.hints > 50 {
		return ""
	}
	return suggest.Hint(word, candidates())
}

// parseFile returns a file's one document. It returns an error only if the file can't be read.
func (r *reader) parseFile(path string) (value, error) {
	data, err := r.readFile(path)
	if err != nil {
		return value{}, err
	}
	root := value{file: path}
	loader, err := yaml.NewLoader(bytes.NewReader(joinSurrogates(data)))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 {
			continue
		}
		if next := root.child(document.Content[0]); root.isNull() {
			root = next
		} else if !next.isNull() {
			refuse(next.place(), "a second YAML document starts here; a file holds one, and includes names others")
		}
	}
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		refuse(place{path, syntax.Mark.Line, syntax.Mark.Column}, "not valid YAML: %s%s", syntax.Message, invisibleCause(data, syntax.Mark.Line))
	} else if !errors.Is(err, io.EOF) {
		refuse(place{file: path}, "not valid YAML: %v", err)
	}
	refuseAliasBomb(root)
	if root.node != nil {
		r.rejectTags(root)
	}
	return root, nil
}

// rejectTags refuses what YAML would leave out of a value: without its !, a check says the opposite.
func (r *reader) rejectTags(v value) {
	plain := []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge"}
	if tag := v.node.Tag; tag == "!" || v.node.Style&yaml.TaggedStyle != 0 && !slices.Contains(plain, tag) {
		r.errorf(v.place(), "YAML reads %s as a tag, and tags aren't supported: quote a value that starts with !", tag)
	}
	for _, node := range v.node.Content {
		r.rejectTags(value{v.file, node})
	}
}

// invisibleCause names what an editor doesn't show, on the line of a syntax error or the last one with content above it.
func invisibleCause(data []byte, line int) string {
	lines := bytes.SplitN(data, []byte("\n"), line+1)
	for number := min(line, len(lines)); number > 0; number-- {
		text := lines[number-1]
		switch content := bytes.Trim(text, " \t\r"); {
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

// joinSurrogates spells JSON's pair of escapes for a character such as an emoji, which YAML refuses, as YAML's one.
func joinSurrogates(data []byte) []byte {
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !json.Valid(text) {
		return data
	}
	return regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`).ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if len(escape) == 2 || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

// entries returns a mapping's keys in order, with merge keys resolved and duplicates reported.
func (r *reader) entries(v value) []entry {
	if v.isNull() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		r.errorf(v.place(), "want a mapping of keys to values here")
		return nil
	}
	if cached, ok := r.mergedMaps[v.node]; ok {
		return cached
	}
	set := entrySet{entries: make([]entry, 0, len(v.node.Content)/2)}
	var merges []value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, val := v.child(pair[0]), v.child(pair[1])
		switch {
		case key.node.Kind != yaml.ScalarNode:
			r.errorf(key.place(), "a key must be text; quote a value that starts with {{")
		case key.node.Value == "<<" && key.node.Style == 0:
			merges = append(merges, r.items(val)...)
		default:
			if first, added := set.add(entry{key.node.Value, key.place(), val}); !added {
				r.errorf(key.place(), "%q is given twice; the first is at line %d", first.key, first.at.line)
			}
		}
	}
	for _, merged := range merges {
		for _, e := range r.entries(merged) {
			set.add(e)
		}
	}
	if v.node.Anchor != "" && !r.muted {
		r.mergedMaps[v.node] = set.entries
	}
	return set.entries
}

// An entrySet keeps the first entry of each key. Most mappings are too small to be worth a map.
type entrySet struct {
	entries []entry
	index   map[string]int
}

func (s *entrySet) add(e entry) (first entry, added bool) {
	if s.index == nil && len(s.entries) < 16 {
		for _, other := range s.entries {
			if other.key == e.key {
				return other, false
			}
		}
	} else {
		if s.index == nil {
			s.index = map[string]int{}
			for i, other := range s.entries {
				s.index[other.key] = i
			}
		}
		if i, ok := s.index[e.key]; ok {
			return s.entries[i], false
		}
		s.index[e.key] = len(s.entries)
	}
	s.entries = append(s.entries, e)
	return e, true
}

// items returns a sequence's values; anything else stands for a list of itself.
func (r *reader) items(v value) []value {
	if v.isNull() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(node)
	}
	return items
}

// sameValue compares what two values say, whatever their quoting and the order of their keys.
func (r *reader) sameValue(a, b value) bool {
	if a.isNull() || b.isNull() || a.node.Kind != b.node.Kind {
		return a.isNull() && b.isNull()
	}
	switch a.node.Kind {
	case yaml.SequenceNode:
		return slices.EqualFunc(r.items(a), r.items(b), r.sameValue)
	case yaml.MappingNode:
		left, right := r.entries(a), entrySet{}
		for _, e := range r.entries(b) {
			right.add(e)
		}
		return len(left) == len(right.entries) && !slices.ContainsFunc(left, func(e entry) bool {
			other, missing := right.add(e)
			return missing || !r.sameValue(e.value, other.value)
		})
	}
	return a.node.Value == b.node.Value
}
