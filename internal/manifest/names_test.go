package manifest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/testbed"
)

const namesInventory = `
lone.example.com
[db]
north private_ip=192.0.2.7
east private_ip=192.0.2.8 port=1
[empty]
[web]
192.0.2.9
east
[prod:children]
web
db
[all:vars]
ansible_connection=local
`

const namesGroupVars = `
primary: "{{ hostvars[groups.db[0]].private_ip }}"
label: "{{ inventory_hostname_short }}:{{ port }}"
codes: {z: 1, 404: a, "80": b, a: {y: 1, b: 2}, no: c, 1.5: d}
tiny: 0.0000001
machine_room: !unsafe "{{ as is }}"
broken: "{{ gone }}"
`

const namesDefaults = `
port: 80
next: "{{ port + 1 }}"
url: "http://{{ label }}/"
types: [yes, 0644, 22:22, 1.10, "5", ~]
base: &base {z: 1, 2: two, "3": three}
merged: {<<: *base, a: "{{ next }}"}
soft: "{{ gone.deeper }}"
raw: !unsafe "{{ as is }}"
seen: []
`

// In this template Ansible 2.14 would also list its implicit localhost.
const namesTemplate = `{{ inventory_hostname }} {{ inventory_hostname_short }} {{ group_names }} {{ ansible_managed }}
{{ groups }}
{{ hostvars | reject('eq', 'localhost') | list }} {{ groups.db | map('extract', hostvars, 'private_ip') | list }}
{{ hostvars.east.group_names }} {{ hostvars.north.port is defined }} {{ hostvars.nobody is defined }}
{{ primary }} {{ label }} {{ url }} {{ next }}
{{ codes }} {{ codes[404] }} {{ codes['80'] }} {{ tiny * 2 }} {{ machine_room }} {{ raw }}
{{ types }} {{ merged[2] }} {{ merged['3'] }} {{ merged.a }}
{{ soft | default('-') }} {{ soft is defined }} {{ broken | default('-') }}
{% set _ = seen.append(inventory_hostname) %}{{ seen }}
`

func TestAnsibleAgreesOnNames(t *testing.T) {
	dir := ansibleProject(t, `
inventory: hosts
params_from: [roles/r/defaults/main.yml]
resources: {f: {type: file, machine: all, path: "/{{machine.name}}", template: roles/r/templates/t.j2}}`,
		"hosts", namesInventory,
		"group_vars/all.yml", namesGroupVars,
		"roles/r/defaults/main.yml", namesDefaults,
		"roles/r/templates/t.j2", namesTemplate,
		"roles/r/tasks/main.yml", `[{template: {src: t.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.out"}}]`,
		"site.yml", "[{hosts: all, gather_facts: false, roles: [r], vars: {ansible_python_interpreter: auto_silent}}]")
	t.Chdir(dir)
	m, err := Read(filepath.Join(dir, FileName))
	testbed.Must(t, err)
	testbed.Run(t, "ansible-playbook", "-i", "hosts", "site.yml")
	if len(m.Instances) != 4 {
		t.Fatalf("got %d units", len(m.Instances))
	}
	for _, unit := range m.Instances {
		want, err := os.ReadFile(unit.Machine + ".out")
		testbed.Must(t, err)
		if got := *unit.Spec.Fields.(*resource.File).Content; got != string(want) {
			t.Errorf("%s has\n%s\nand Ansible gives\n%s", unit.ID, got, want)
		}
	}
}

const savedListing = `{"_meta": {"hostvars": {
  "b": {"x": "b's", "machine": "vm", "params": 1, "item": 2, "kind": "{{ machine }}{{ params }}{{ item }}"},
  "a": {"via": "{{ y }}"}}},
"all": {"children": ["ungrouped", "web", "none"]}, "web": {"hosts": ["b", "a"]}}`

const paramFile = `
x: default
y: "{{ x }}!"
beaten: 1
mode: 0644
db: {host: h, url: "{{ db.host }}:1", bad: "{{ gone }}"}
list: "{{ [x, 'z'] }}"
each: "{{ own }}"
circle: "{{ circle }}"
token: "{{ secrets.t }}"
locked: !vault x
`

func TestNamesAndParamFiles(t *testing.T) {
	const top = `
inventory: hosts.json
params_from: [first.yml, second.yml]
params: {beaten: 3, own: "{{item}}"}
machines: {z: {roles: [web, new]}, c: {}}
resources:
  f: `
	const file = "{type: file, path: f, machine: [a, b], "
	for _, c := range [][3]string{
		{file + "template: t.j2}", "{{ x }} {{ y }} {{ params.x }}",
			"f@a=default default! default f@b=b's b's! default"},
		{file + "template: t.j2}", "{{ beaten }} {{ later }} {{ db.url }} {{ token }}", "…f@a=3 2 h:1 {{secrets.t}}"},
		{file + "template: t.j2}", "{{ machine.name }} {{ params.later }} {{ kind | default }}",
			"f@a=a 2  f@b=b 2 vm12"},
		{file + "template: t.j2}", "{{ groups }}", "…{'all': ['b', 'a', 'z', 'c'], 'ungrouped': ['c'], " +
			"'web': ['b', 'a', 'z'], 'none': [], 'new': ['z']}"},
		{file + "template: t.j2}", "{{ hostvars.c.group_names }}{{ hostvars.a.via }}", "…f@b=['ungrouped']default!"},
		{file + "template: t.j2}", "{{ db.bad }}", "…t.j2:1:1: the param db: gone is undefined"},
		{file + "template: t.j2}", "{{ circle | default(1) }}", "…refers to itself"},
		{file + "template: t.j2}", "{{ locked | default(1) }}", "…it is encrypted"},
		{file + `content: "{{params.y}} {{params.mode}} {{params.db.url}}"}`, "",
			"f@a=default! 0644 h:1 f@b=b's! 0644 h:1"},
		{file + `content: "{{params.token}}"}`, "", "…f@a={{secrets.t}}"},
		{file + `owner: "{{params.token}}"}`, "", "…a secret can't stand here"},
		{file + `content: "{{params.locked}}"}`, "", "…it is encrypted"},
		{file + `tags: ["{{params.y}}"]}`, "", "…only a unit's own keys"},
		{file + `when: "x == 'default' and 'web' in group_names"}`, "", "f@a"},
		{file + `for_each: "{{params.list}}"}`, "", "f-default@a f-z@a f-z@b f-b's@b"},
		{`{type: file, path: "{{item}}", for_each: [p, q], content: "{{params.each}}"}`, "",
			"f-p@localhost=p f-q@localhost=q"},
		{file + "template: t.j2}\n  g: {type: recipe, recipe: r, machine: b, inputs: {x: given}}",
			"{{ y }}", "f@a=default! f@b=b's! g/h@b=given!"},
	} {
		wantOutline(t, project(t, top+c[0], "t.j2", c[1], "hosts.json", savedListing,
			"first.yml", paramFile+"later: 1", "second.yml", "later: 2",
			"recipes/r.yaml",
			"{recipe: {inputs: {x: {}}}, resources: {h: {type: file, path: h, template: t.j2}}}"), c[2])
	}
	for text, want := range map[string]string{
		"$ANSIBLE_VAULT;1.1;AES256\n00": "…p.yml is encrypted", "a: !other 1": "…the tag !other", "---\n# none": "",
	} {
		wantOutline(t, project(t, "{params_from: p.yml, resources: {}}", "p.yml", text), want)
	}
}

func TestWhatIsTheSameOnEveryMachineIsMadeOnce(t *testing.T) {
	const hosts = `{"_meta": {"hostvars": {"a": {"ip": "{{ inventory_hostname }}", "first": "{{ groups.all[0] }}"},
"b": {"ip": "x", "first": "{{ groups.all[0] }}"}}}}`
	path := project(t, "{inventory: hosts, params_from: p.yml}", "hosts", hosts, "p.yml", "p: '{{ hostvars.a.ip }}'")
	r := newReader(filepath.Dir(path))
	root, err := r.parseFile(path)
	testbed.Must(t, err)
	r.readMachines(r.readTop(path, root))
	for _, machine := range r.everyHost { // the second finds the values cached
		for text, want := range map[string]bool{
			"p": false, "hostvars.a.ip": false, "groups.all": false, "machines[0].vars.ip": false,
			"gone | default": false,
			"ip":             true, "first": true, "group_names": true,
		} {
			var used usage
			template, err := r.engine().Expression(text)
			testbed.Must(t, err)
			_, err = template.Evaluate(r.namesIn(scope{machine: machine, usage: &used}))
			if err != nil || used.machine != want {
				t.Errorf("%s on %s: uses its machine: %t, %v", text, machine.Name, used.machine, err)
			}
		}
	}
	if got := len(r.jinja.evaluations); got != 3 {
		t.Errorf("got %d evaluations, want one each for p, first and a's ip", got)
	}
}

func TestALockedVaultHidesTheListOfVariablesAndMayBeatAParam(t *testing.T) {
	const hosts = `{"_meta": {"hostvars": {"a": {"x": 1,
"__locked_vault": {"__ansible_unsafe": "v.yml"}, "__opaque_vault": {"__ansible_unsafe": "v.yml"}}}}}`
	for _, text := range []string{
		"machine.vars | list", "hostvars.a | length", "machines[0].vars | to_json", "p", "'y' in machine.vars",
	} {
		wantOutline(t, project(t,
			"{inventory: hosts, params: {p: 1}, resources: {f: {type: file, path: f, machine: a, template: t.j2}}}",
			"hosts", hosts, "t.j2", "{{ "+text+" }}"), "…may be encrypted in v.yml")
	}
}

func TestItemsAreNamedByTheirContent(t *testing.T) {
	names := func(list string) string {
		return outline(project(t, "resources: {f: {type: task, command: x, for_each: "+list+"}}"))
	}
	first, second := names("[{a: 1, b: [2]}]"), names("[{a: 2}]")
	if got := names(`[{a: 2}, {b: ["2"], a: 1}, {a: 2}]`); first == second || got != second+" "+first {
		t.Errorf("got %s, want %s %s", got, second, first)
	}
	if want := "f-114d859791@localhost"; second != want { // another name would make a ghost of each stored unit
		t.Errorf("got %s, want %s", second, want)
	}
	if got := names("[{name: u, host: a}, {name: u, host: b}]"); strings.Count(got, "f-u-") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestAnEditOfAnyFileOfTheInventoryIsNoticed(t *testing.T) {
	dir := ansibleProject(t, "{inventory: inv/hosts, resources: {}}",
		"inv/hosts", "[web]\na", "inv/group_vars/all.yml", "a: 1", "group_vars/all.yml", "b: 1", "common/c.yml", "c: 1")
	testbed.Must(t, os.Symlink("../../common", filepath.Join(dir, "inv/group_vars/web")))
	for i, name := range []string{"group_vars/all.yml", "host_vars/a.yml", "common/c.yml", "common/new.yml"} {
		m, err := Read(filepath.Join(dir, FileName))
		testbed.Must(t, err)
		before := isCurrent(m)
		testbed.Write(t, filepath.Join(dir, name), fmt.Sprint("edit: ", i), 0o644)
		if !before || isCurrent(m) {
			t.Errorf("%s: current before the edit: %t, and after: %t", name, before, isCurrent(m))
		}
	}
}

func TestWhatAnsibleWouldReadOtherwiseIsNotTakenSilently(t *testing.T) {
	const hosts = `{"_meta": {"hostvars": {"a": {"over": "group", "lost": 420}}}}`
	const defaults = "over: default\ntyped: 0644\npassed: '{{ typed }}'\nb: &b {a: 1, z: 2}\nmerged: {<<: *b, c: 3}"
	for _, c := range []struct{ keys, template, want string }{
		{keys: "content: x, mode: '{{machine.vars.lost}}'", want: "as 0644 is to Ansible"},
		{keys: "content: x, mode: '{{params.passed}}'", want: "as 0644 is to Ansible"},
		{keys: "content: x, mode: '{{params.typed}}'", want: "f@a=x"},
		{keys: "content: 'from {{params.over}}'", want: "from group"},
		{template: "{{ ansible_play_hosts | default([]) }}", want: "set by Ansible for a play"},
		{template: "on {{ ansible_host | default('nothing') }}", want: "on a"},
		{template: "in order {{ merged | join }}", want: "in order azc"},
	} {
		keys := cmp.Or(c.keys, "template: t.j2")
		text := "{inventory: hosts, params_from: [d.yml], " +
			"resources: {f: {type: file, path: f, machine: a, " + keys + "}}}"
		if got := outline(project(t, text, "hosts", hosts, "d.yml", defaults, "t.j2",
			c.template)); !strings.Contains(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.keys, c.template, got, c.want)
		}
	}
}
