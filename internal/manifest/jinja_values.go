package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// forJinja gives a value with its YAML type. One whose own templates fail is an error only if it is used.
func (r *reader) forJinja(b binding, depth int) jinja.Value {
	if b.IsNull() {
		return jinja.None
	}
	if depth > maxNesting {
		return jinja.Failure("values are nested past the limit of 64 levels")
	}
	if b.Node.Kind == yaml.ScalarNode {
		return r.scalarForJinja(b, depth)
	}
	if known := r.jinja.constants[b.Node]; known != nil {
		return known
	}
	templatesBefore := r.templatedValues
	collection := r.collectionForJinja(b, depth)
	if r.templatedValues == templatesBefore {
		r.jinja.constants[b.Node] = collection
	}
	return collection
}

func (r *reader) collectionForJinja(b binding, depth int) jinja.Value {
	r.countExpanded(b.Place(), len(b.Node.Content))
	if b.Node.Kind == yaml.SequenceNode {
		var items []jinja.Value
		for _, item := range b.Items() {
			items = append(items, r.forJinja(binding{item, b.scope}, depth+1))
		}
		return jinja.List(items)
	}
	var mapping jinja.Mapping
	typed, entriesOf := manifestKey, r.Entries
	if b.scope.isLiteral {
		typed, entriesOf = ansibleScalar, r.EntriesMergedFirst
	}
	entries := entriesOf(b.Value)
	for i, key := range typedKeys(b.Node, entries, typed) {
		mapping.Add(key, r.forJinja(binding{entries[i].Value, b.scope}, depth+1))
	}
	return &mapping
}

// typedKeys gives the key of each entry: text if it is quoted, and otherwise what typed makes of it.
func typedKeys(mapping *yamldoc.Node, entries []yamldoc.Entry, typed func(string) jinja.Value) []jinja.Value {
	keys := make([]jinja.Value, len(entries))
	var isPlain map[string]bool
	for i, e := range entries {
		keys[i] = typed(e.Key)
		if _, isText := keys[i].(jinja.Text); isText {
			continue
		}
		if isPlain == nil {
			isPlain = map[string]bool{}
			notePlainKeys(mapping, isPlain)
		}
		if !isPlain[e.Key] {
			keys[i] = jinja.Text(e.Key)
		}
	}
	return keys
}

// notePlainKeys also looks at the mappings that are merged in, which lose to the mapping's own keys.
func notePlainKeys(node *yamldoc.Node, isPlain map[string]bool) {
	if node.Kind == yaml.SequenceNode {
		for _, merged := range slices.Backward(node.Content) {
			notePlainKeys(merged, isPlain)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == "<<" {
			notePlainKeys(pair[1], isPlain)
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		isPlain[pair[0].Value] = pair[0].IsPlain
	}
}

// manifestKey is a whole number or text, so that a key such as on stays a word.
func manifestKey(text string) jinja.Value {
	if number, isInt := jinja.Plain(text).(jinja.Int); isInt && fmt.Sprint(number) == text {
		return number
	}
	return jinja.Text(text)
}

// pythonExponent matches a float as Python prints it in a listing, which YAML would take for text.
var pythonExponent = lazyPattern(`^-?[1-9]e[-+]\d{2,3}$`)

// ansibleScalar types a plain scalar of a variable.
func ansibleScalar(text string) jinja.Value {
	if strings.Contains(text, "e") && pythonExponent().MatchString(text) {
		return jinja.Plain(strings.Replace(text, "e", ".0e", 1))
	}
	return jinja.PlainInAnsible(text)
}

func (r *reader) scalarForJinja(b binding, depth int) (result jinja.Value) {
	text := b.Node.Value
	switch {
	case b.scope.isLiteral && b.Node.IsPlain && !hasBraces(text):
		return ansibleScalar(text)
	case b.scope.isLiteral:
		return jinja.TextWithSecrets(text)
	case !hasBraces(text) && b.Node.IsPlain:
		return jinja.Plain(text)
	case !hasBraces(text):
		return jinja.Text(text)
	}
	r.templatedValues++
	failure := r.FirstErrorOf(func() {
		if whole := r.resolved(b); whole.Node != b.Node {
			result = r.forJinja(whole, depth+1)
		} else {
			result = jinja.TextWithSecrets(r.text(b.Value, b.scope))
		}
	})
	if failure != "" {
		return jinja.Failure("%s", failure)
	}
	return result
}
