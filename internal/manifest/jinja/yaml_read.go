package jinja

import (
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

type yamlPatterns struct{ integer, float, sexagesimal, date *regexp.Regexp }

var yamlTypes = sync.OnceValue(func() yamlPatterns {
	return yamlPatterns{
		integer:     regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][0-9_]*|0x[0-9a-fA-F_]+)$`),
		float:       regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$`),
		sexagesimal: regexp.MustCompile(`^[-+]?[1-9][0-9_]{0,8}(:[0-5]?[0-9]){1,4}$`),
		date:        regexp.MustCompile(`^\d{4}-\d\d-\d\d$|^\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d`),
	}
})

// Plain is an unquoted scalar of a manifest. As in Ansible's YAML 1.1, no is false and 0644 is 420.
func Plain(text string) Value {
	if slices.Contains([]string{"", "~", "null", "Null", "NULL"}, text) {
		return None
	}
	lower := strings.ToLower(text)
	if i := slices.Index([]string{"true", "false", "yes", "no", "on", "off"}, lower); i >= 0 &&
		(text[1:] == lower[1:] || text == strings.ToUpper(text)) {
		return Bool(i%2 == 0)
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return Text(text)
	}
	digits := strings.ReplaceAll(text, "_", "")
	if integer, err := strconv.ParseInt(digits, 0, 64); err == nil && yamlTypes().integer.MatchString(text) {
		return Int(integer)
	}
	if float, err := strconv.ParseFloat(digits, 64); err == nil && yamlTypes().float.MatchString(text) {
		return Float(float)
	}
	return Text(text)
}

// PlainInAnsible is Plain for a file of Ansible's, which also takes 22:22 for a number in base 60, and .inf for one.
func PlainInAnsible(text string) Value {
	sign, unsigned := Int(1), strings.TrimLeft(text, "+-")
	if strings.HasPrefix(text, "-") {
		sign = -1
	}
	switch {
	case slices.Contains([]string{".inf", ".Inf", ".INF"}, unsigned):
		return Float(math.Inf(int(sign)))
	case slices.Contains([]string{".nan", ".NaN", ".NAN"}, text):
		return Float(math.NaN())
	case !strings.Contains(text, ":") || !yamlTypes().sexagesimal.MatchString(text):
		return Plain(text)
	}
	var total Int
	for part := range strings.SplitSeq(strings.ReplaceAll(unsigned, "_", ""), ":") {
		number, _ := strconv.Atoi(part)
		total = total*60 + Int(number)
	}
	return sign * total
}

func fromYAML(c call) Value {
	if _, isText := asString(c.subject); !isText {
		return c.subject
	}
	const longestYAML = 1 << 20 // its nodes take a hundred times that
	c.requireWithin(len(c.text(c.subject)) <= longestYAML, "1 MiB for from_yaml")
	decoder := yaml.NewDecoder(strings.NewReader(c.text(c.subject)))
	var document yaml.Node
	err := decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return None
	case err != nil:
		c.fail("from_yaml can't read that: %v", err)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		c.fail("from_yaml takes one document")
	}
	return c.fromNode(document.Content[0])
}

func (r *run) fromNode(node *yaml.Node) Value {
	r.enter()
	defer r.leave()
	isPlain := node.Kind == yaml.ScalarNode && node.Style == 0
	if node.Style&yaml.TaggedStyle != 0 || isPlain && (node.Value == "<<" || yamlTypes().date.MatchString(node.Value)) {
		r.fail("state's from_yaml takes no tags, merge keys or dates")
	}
	items := make([]Value, len(node.Content))
	for i, child := range node.Content {
		items[i] = r.fromNode(child)
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return r.fromNode(node.Alias)
	case node.Kind == yaml.SequenceNode:
		return r.newList(items)
	case isPlain:
		return PlainInAnsible(node.Value)
	case node.Kind == yaml.ScalarNode:
		return Text(node.Value)
	}
	m := r.newMapping()
	for i := 0; i < len(items); i += 2 {
		r.put(m, items[i], items[i+1])
	}
	return m
}

// Node is what Evaluate gave, as YAML. A secret in it is a reference to that.
func Node(v Value) *yaml.Node {
	switch v := v.(type) {
	case Text:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: withReferences(string(v))}
	case *list:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v.items {
			node.Content = append(node.Content, Node(item))
		}
		return node
	case *Mapping:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range v.keys {
			node.Content = append(node.Content, Node(key), Node(v.values[identityOf(key)]))
		}
		return node
	case none:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: spellScalar(v)}
}
