package jinja_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/testbed"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(text)
}

// A templateCase is a template, with the YAML files that have its variables and the folder of those that it names.
type templateCase struct {
	Text   string   `json:"text"`
	Values []string `json:"values"`
	Folder string   `json:"folder"`
}

func caseOf(text string) templateCase {
	return templateCase{Text: text, Values: []string{"testdata/values.yaml"}, Folder: "testdata"}
}

func (c templateCase) render(t *testing.T) (string, error) {
	v := variables{nodes: map[string]*yaml.Node{}, values: map[string]jinja.Value{"secrets": jinja.Secrets()}}
	v.engine = jinja.NewEngine(func(name, _ string) (string, string, error) {
		if name == "main.j2" {
			return name, c.Text, nil
		}
		bytes, err := os.ReadFile(filepath.Join(c.Folder, name))
		return name, string(bytes), err
	})
	for _, file := range c.Values {
		var nodes map[string]yaml.Node
		testbed.Must(t, yaml.Unmarshal([]byte(read(t, file)), &nodes))
		for name, node := range nodes {
			v.nodes[name] = &node
		}
	}
	template, err := v.engine.Load("main.j2")
	if err != nil {
		return "", err
	}
	return template.Render(v.lookUp)
}

// variables are rendered as they are used.
type variables struct {
	engine *jinja.Engine
	nodes  map[string]*yaml.Node
	values map[string]jinja.Value
}

func (v variables) lookUp(name string) jinja.Value {
	if v.values[name] == nil && v.nodes[name] != nil {
		v.values[name] = v.valueOf(v.nodes[name])
	}
	return v.values[name]
}

func (v variables) valueOf(node *yaml.Node) jinja.Value {
	var items []jinja.Value
	for _, child := range node.Content {
		items = append(items, v.valueOf(child))
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return jinja.List(items)
	case node.Kind == yaml.MappingNode:
		mapping := &jinja.Mapping{}
		for i := 0; i < len(items); i += 2 {
			mapping.Add(items[i], items[i+1])
		}
		return mapping
	case strings.Contains(node.Value, "{{") || strings.Contains(node.Value, "{%"):
		return v.evaluate(node.Value)
	case node.Style == 0:
		return jinja.PlainInAnsible(node.Value)
	}
	return jinja.Text(node.Value)
}

func (v variables) evaluate(text string) (value jinja.Value) {
	template, err := v.engine.Inline(text)
	if err == nil {
		value, err = template.Evaluate(v.lookUp)
	}
	if failure, failed := errors.AsType[*jinja.Error](err); failed && failure.IsUndefined {
		return jinja.Undefined("%v", err)
	} else if failed {
		return jinja.Failure("%v", err)
	}
	return value
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\n{{ p.gone }}": "main.j2:3: p.gone is undefined",
		"{% for s in p.servers %}\n{{ s.tags }}{% endfor %}": "main.j2:2: s.tags is undefined",
		"#jinja2:trim_blocks: False\n{{ gone | upper }}":     "main.j2:2: gone is undefined",
		"\n{% for s in p.servers if s.gone %}\n{% endfor %}": "main.j2:2: s.gone is undefined",
		"{% set p = 1 %}\n\n{% include 'part.j2' %}":         "part.j2:1: p.name is undefined",
		"\n{{ p.gone | mandatory('set gone') }}":             "main.j2:2: set gone",
		"\n{{ 1 + }}":                                        "main.j2:2: ",
		"{{ p.name | random }}":                              "main.j2:1: state has no filter random",
		"{{ lookup('env', 'HOME') }}":                        "main.j2:1: there is no macro or function lookup",
		"{{ now() }}":                                        "main.j2:1: there is no macro or function now",

		"{{ p.name.encode() | default(1) }}": "main.j2:1: a value of type str has no method encode",
		"{{ p.words | sort(key=1) }}":        "main.j2:1: sort takes no argument key",
		"{{ p.name.upper(1) }}":              "main.j2:1: upper takes at most 0 arguments",
		"{{ 2 ** 70 }}":                      "64 bits",

		"{{ secrets.a | b64encode }}":        "a secret has no value until it is used",
		"{{ {'a': secrets.a} | to_json }}":   "a secret has no value",
		"{{ secrets.a.upper() }}":            "a secret has no value",
		"{{ secrets.a[:4] }}":                "a secret has no value",
		"{% if secrets.a == 1 %}{% endif %}": "a secret has no value",

		"{{ 'x' * 10 ** 12 }}":                                   "limit of 16 MiB",
		"{{ ('x' * 10 ** 6) | replace('x', 'y' * 10 ** 6) }}":    "limit of 16 MiB",
		"{{ ('a\\n' * 10 ** 5) | indent(10 ** 6) }}":             "limit of 16 MiB",
		"{{ '%999999999s' % 1 }}":                                "limit of 16 MiB",
		"{{ range(999) | product(repeat=9) }}":                   "limit of 1,000,000 items",
		"{{ range(999) | map('center', 10 ** 7) | length }}":     "limit of 512 MiB",
		"{% set l = [] %}{{ l.append(l) }}{{ l }}":               "nested too deeply",
		"{{ " + strings.Repeat("(", 9999) + " }}":                "nested too deeply",
		"{{ range(10 ** 9) | length }}":                          "limit of 1,000,000 items",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":        "nested too deeply",
		"{% include 'main.j2' %}":                                "nested too deeply",
		"{% for i in range(9999) %}{{ 'x' * 9999 }}{% endfor %}": "limit of 16 MiB",
		"{% set r = range(999) %}{% for a in r %}{% for b in r %}{% for c in r %}" +
			"{% endfor %}{% endfor %}{% endfor %}": "5 s",
	} {
		_, err := caseOf(text).render(t)
		failure, failed := errors.AsType[*jinja.Error](err)
		if !failed || !strings.Contains(fmt.Sprintf("%s:%d: %s", failure.File, failure.Line, failure.Message), want) {
			t.Errorf("%q\n got: %#v\nwant: %s", text, err, want)
		}
	}
}

func TestSecretsStayReferencesAndFilesMayBeFromWindows(t *testing.T) {
	const text = "\uFEFF{% if true %}\r\n{{ 'a:' ~ secrets.db }} {{ secrets['x-y'] }}\r\n{% endif %}\r\n"
	got, err := caseOf(text).render(t)
	if want := "a:{{secrets.db}} {{secrets.x-y}}\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestARenderingThatChangesAValueLeavesItAsItWasForTheNext(t *testing.T) {
	const text = "{% set _ = params['allow'].append(name) %}{{ params.allow | join(' ') }}"
	template, err := jinja.NewEngine(nil).Inline(text)
	testbed.Must(t, err)
	allow := jinja.Texts([]string{"admin"})
	params := jinja.LazyMapping(nil, func(string) jinja.Value { return allow })
	for _, name := range []string{"a", "b"} {
		names := map[string]jinja.Value{"params": params, "name": jinja.Text(name)}
		got, err := template.Render(func(name string) jinja.Value { return names[name] })
		if got != "admin "+name || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

// FuzzTemplates looks for a panic.
func FuzzTemplates(f *testing.F) {
	cases, err := os.ReadFile("testdata/cases.txt")
	testbed.Must(f, err)
	for line := range strings.Lines(string(cases)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := caseOf(text).render(t); err != nil && err.Error() == "" && !strings.Contains(text, "mandatory") {
			t.Errorf("%q fails without a word", text)
		}
	})
}
