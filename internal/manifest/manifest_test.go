package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/testbed"
)

// read takes the manifest, and then pairs of another file's name and text.
func read(t *testing.T, text string, files ...string) (*Manifest, error) {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		testbed.Write(t, filepath.Join(dir, file[0]), file[1], 0o644)
	}
	testbed.Write(t, filepath.Join(dir, FileName), text, 0o644)
	return Read(filepath.Join(dir, FileName))
}

func mustRead(t *testing.T, text string, files ...string) *Manifest {
	t.Helper()
	m, err := read(t, text, files...)
	testbed.Must(t, err)
	return m
}

func hashes(m *Manifest) (lines string) {
	for _, in := range m.Instances {
		if in.Spec != nil {
			lines += strings.TrimSpace(fmt.Sprintf("%s %s %s", in.ID, in.Spec.Hash, in.TriggerHash)) + "\n"
		}
	}
	return lines
}

// A release that moved one of these would show every stored unit of its type as changed.
func TestHashesArePinned(t *testing.T) {
	path, _ := filepath.Abs("testdata/every_key.yaml")
	m, err := Read(path)
	testbed.Must(t, err)
	testbed.Golden(t, "testdata/every_key.hashes", hashes(m))
}

func TestFormattingMovesNoHash(t *testing.T) {
	const clean = "resources:\n  a:\n    type: file\n    path: /a\n    mode: \"0644\"\n    content: |\n      é 😀/\n" +
		"  b: {type: task, command: \"1\", triggers: [a]}\n"
	want := hashes(mustRead(t, clean))
	for name, text := range map[string]string{
		"CRLF and a BOM": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"JSON": `{
	"resources": {"a": {"mode": 644, "content": "\u00e9 \ud83d\ude00\/\n", "path": "/a", "type": "file"},
	"b": {"type": "task", "command": 1, "restart_on": "a"}}}`,
		"what isn't claimed": `
params: {base: &base {type: file, state: file, mode: 0644}, path: /a/}
machines: {localhost: {addr: 127.0.0.2}}
resources:
  a: {<<: *base, path: "{{ params.path }}", content: "é 😀/\n", tags: [x], description: d,
      timeout: 5, lifecycle: {prevent_destroy: yes}}
  b: {type: task, command: !!str 1, completion_check: null, tags: , triggers: [/a], depends_on: [a],
      destroy: undo}`,
	} {
		if m, err := read(t, text); err != nil || hashes(m) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestForjarsOwnerOfACronEntryIsItsUser(t *testing.T) {
	const text = "policies: []\nresources: {a: {type: cron, schedule: '@daily', command: x, %s: deploy}}"
	if hashes(mustRead(t, fmt.Sprintf(text, "owner"))) != hashes(mustRead(t, fmt.Sprintf(text, "user"))) {
		t.Error("they differ")
	}
}

func TestChangeTravelsAlongTriggersOnly(t *testing.T) {
	const text = `resources: {a: {type: file, path: /a, source: a}, b: {type: task, command: b, triggers: [a]},
  c: {type: task, command: c, triggers: [b]}, d: {type: task, command: d, depends_on: [a]},
  e: {type: task, command: e, triggers: [d]}}`
	before := strings.Split(hashes(mustRead(t, text, "a", "one")), "\n")
	after := strings.Split(hashes(mustRead(t, text, "a", "two")), "\n")
	for i, moves := range []bool{true, true, true, false, false} {
		if (before[i] != after[i]) != moves {
			t.Errorf("%s: moved is %v", before[i], !moves)
		}
	}
}

func TestReferences(t *testing.T) {
	m := mustRead(t, `
inventory: hosts.json
machines: {db1: {}}
params: {names: [x, y]}
resources:
  conf: {type: task, command: outer, machine: db1}
  each: {type: task, command: "{{item}}", machine: db1, for_each: "{{params.names}}"}
  web:
    type: composite
    machine: role:web
    resources:
      conf: {type: task, command: "{{machine.addr}} {{.Go}} {{ other }}"}
      run: {type: task, command: run, depends_on: [conf, /conf]}
  after: {type: task, command: after, machine: w1, depends_on: [web]}
  last:
    type: composite
    machine: db1
    triggers: [each]
    resources: {check: {type: task, command: check, depends_on: [web/run]}}`,
		"hosts.json", `{"_meta": {"hostvars": {"w1": {
  "ansible_host": {"__ansible_unsafe": "10.0.0.1"}, "ansible_port": "2222", "ansible_become": "yes", "password": "x"}}},
"web": {"children": ["canary"], "hosts": ["w2"]}, "canary": {"hosts": ["w1"]}}`)
	var got []string
	for _, in := range m.Instances {
		for _, edge := range in.Needs {
			got = append(got, in.ID+">"+m.Instances[edge.To].ID)
		}
		const rendered = "10.0.0.1 {{.Go}} {{ other }}"
		if in.ID == "web/conf@w1" && !strings.HasSuffix(string(in.Spec.Canonical()), rendered) {
			t.Errorf("templates gave %s", in.Spec.Canonical())
		}
	}
	const want = "web/run@w1>conf@db1 web/run@w1>web/conf@w1 web/run@w2>conf@db1 web/run@w2>web/conf@w2 " +
		"after@w1>web/conf@w1 after@w1>web/run@w1 " +
		"last/check@db1>each-x@db1 last/check@db1>each-y@db1 last/check@db1>web/run@w1 last/check@db1>web/run@w2"
	if strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}
	w1 := m.Machines[2]
	if w1.Endpoint.Address() != "ssh 10.0.0.1:2222" || !w1.Endpoint.Sudo || fmt.Sprint(w1.Roles) != "[canary web]" {
		t.Errorf("w1 is %+v", w1)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	cases := []struct{ text, want string }{
		{"", "has no resources"},
		{"name: x\nresources:", "has no resources"},
		{"resources: {}\n---\nresources: {}", "3:1: a second YAML document"},
		{"checks:\n  a:\n    command: ! test -e x\nresources: {}", "3:14: YAML reads ! as a tag"},
		{"resources: {a: {type: file, path: a, content: !include b}}", "reads !include as a tag"},
		{"resources: {a: {type: file, path: a, content: !!binary aGk=}}", "reads !!binary as a tag"},
		{"resources: {a: {type: file, path: a, content: }}", "content has no value"},
		{"resources: {a: {type: file, path: a, source: ''}}", "source is empty"},
		{"resources: {a: {type: task, command: x, machine: }}", "machine has no value"},
		{"params: {d: }\nresources: {a: {type: task, command: 'rm {{params.d}}/x'}}", "{{params.d}} has no value"},
		{
			"params: {l: }\nresources: {a: {type: task, command: x, for_each: '{{params.l}}'}}",
			"{{params.l}} has no value",
		},
		{"includes: [cut.yaml]\nresources: {}", "cut.yaml:1:1: resources has no value"},
		{"inventory: none.json\nresources: {a: {type: task, command: x, machine: all}}", "all means no machine"},
		{"machines:\nresources: {a: {type: task, command: x, machine: all}}", "all means no machine"},
		{"resources: {}\nmoved: [{from: a, to: b}, {from: a, to: c}]", "a is also moved to b"},
		{"resources:\n\ta: b", "line 2 is indented with a tab"},
		{"name:\u00a0x\nresources: {}", "line 1 holds a no-break space"},
		{"name:\u00a0x\r\n\r\nresources: {}", "line 1 holds a no-break space"},
		{"```yaml\n\nresources: {}\n```", "line 1 is a Markdown fence"},
		{"resources: {a: {type: file, path: {{params.x}}}}", "quote a value that starts with {{"},
		{"resources: {a: {type: file, path: /a, mode: 0999}}", `1:45: "0999" is not an octal mode`},
		{"resources: {a: {type: file, path: '/{{secrets.X}}'}}", "can't stand here"},
		{"resources: {a: {type: task, completion_check: ' '}}", "a task needs"},
		{"resources: {a: {type: task, command: '{{item}}'}}", "undefined outside for_each"},
		{"resources: {a: {type: task, command: x, machine: 'role:wbe'}}", "no machine has the role"},
		{"resources: {a: {type: task, command: x, for_each: [a, a]}}", "declared twice"},
		{"resources: {a: {type: task, command: x, depends_on: [a]}}", "cycle: a@localhost → a@localhost"},
		{"resources: {a b: {type: task, command: x}}", "can't be a name"},
		{"resources: {a: {type: composite}}", "has no resources"},
		{"resources: {a: {type: recipe, recipe: r}}", `needs the input "port"`},
		{"resources: {a: {type: recipe, recipe: r, inputs: {port: x}}}", "want a whole number"},
		{"params: {a: '{{params.a}}'}\nresources: {a: {type: '{{params.a}}'}}", "in a circle"},
		{"params: {x: 2}\nincludes: [more.yaml]\nresources: {}", `more.yaml:1:10: param "x" has another value at`},
		{"resources: {a: {type: task, command: x}}\nmoved: [{from: a, to: b}]", "still in the manifest"},
		{"resources: {a: {type: file, path: /a, lifecycle: {ignore_drift: mod}}}", "did you mean mode?"},
	}
	files := []string{
		"more.yaml", "params: {x: 1}",
		"cut.yaml", "resources:",
		"none.json", `{"_meta": {"hostvars": {}}}`,
		"recipes/r.yaml", "recipe: {inputs: {port: {type: int}}}\nresources: {}",
	}
	for _, c := range cases {
		_, err := read(t, c.text, files...)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got: %v\nwant: %s", c.text, err, c.want)
		}
	}
}

func TestEditWithinOneTickIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for i := range 20 {
		testbed.Write(t, path, "a", 0o644)
		info, _ := os.Stat(path)
		input, _, err := readInput(path, 10)
		testbed.Must(t, err)
		if same, read := input.Recheck(); !same || read > 0 {
			t.Fatalf("an untouched file: same is %v after reading %d bytes", same, read)
		}
		testbed.Must(t, os.WriteFile(path, []byte("b"), 0o644))
		testbed.Must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
		if same, _ := input.Recheck(); same {
			t.Fatalf("edit %d was missed", i)
		}
	}
}

// Text without a template of ours comes back as it is, and none makes the expander panic or hang.
func FuzzTemplates(f *testing.F) {
	seeds := []string{
		"{{params.a}}", "{{{params.a}}}", "{{ item }}{{", "{{.Name}} }}", "{{params.}}", "{{secrets.a}}",
		"{{params.a | upper}}", "{{machine.x}}",
	}
	for _, seed := range seeds {
		f.Add(seed, "{{params.a}}")
		f.Add(seed, "value")
	}
	f.Fuzz(func(t *testing.T, text, param string) {
		defer func() {
			if recovered := recover(); recovered != nil {
				_ = recovered.(refusal)
			}
		}()
		r := newReader("")
		node := &yamldoc.Node{Kind: yaml.ScalarNode, Value: param}
		r.params["a"] = yamldoc.Entry{Value: yamldoc.Value{Node: node}}
		got := r.expand(text, yamldoc.Place{}, scope{})
		before, name, after, ours := scope{}.nextTemplate(text)
		if !ours && !strings.Contains(text, rawMark) && got != text {
			t.Errorf("%q became %q, %v", text, got, r.Problems())
		}
		if name == "params.a" && !hasBraces(after) && !hasBraces(param) &&
			!strings.Contains(before, rawMark) && got != before+param+after {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestIncludesPastTheLimitOfUnitsEndTheReading(t *testing.T) {
	var listed strings.Builder
	for i := range maxUnits + 1 {
		fmt.Fprintf(&listed, "  r%d:\n", i)
	}
	const top = "{includes: [many.yaml, broken.yaml], resources: {}}"
	_, err := Read(project(t, top, "many.yaml", "resources:\n"+listed.String(), "broken.yaml", "["))
	if err == nil || !strings.HasSuffix(err.Error(), "many.yaml:1000002:3: "+tooManyUnits) {
		t.Errorf("got %.200v", err)
	}
}
