package manifest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/testbed"
)

const fleet = `
params: {port: 80, db: {host: top, name: shop}, list: [a, b], tls: no, url: "{{machine.name}}:{{params.port}}"}
roles:
  web: {params: {port: 81, sites: {shop: {root: /s}}}}
machines:
  web1: {roles: [web, eu], arch: arm64}
  web2: {roles: [web], params: {port: 82, db: {host: own}, sites: {shop: {root: /t}, blog: {root: /b}}}}
  db1: {roles: [eu]}
resources:
`

// project writes a manifest, and other files as name, text, name, text.
func project(t *testing.T, text string, files ...string) (path string) {
	dir := testbed.Dir(t)
	for file := range slices.Chunk(append(files, FileName, text), 2) {
		testbed.Write(t, dir+"/"+file[0], file[1], 0o644)
	}
	return dir + "/" + FileName
}

// outline formats each unit with its content and what it needs, and then the warnings. Or else it is the error.
func outline(path string) string {
	m, err := Read(path)
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, unit := range m.Instances {
		if unit.Spec == nil {
			continue
		}
		text := unit.ID
		if file, isFile := unit.Spec.Fields.(*resource.File); isFile && file.Content != nil {
			text += "=" + *file.Content
		}
		for _, edge := range unit.Needs {
			text += "<" + m.Instances[edge.To].ID
		}
		words = append(words, text+unit.Spec.Unsupported)
	}
	return strings.Join(append(words, m.Warnings...), " ")
}

func wantOutline(t *testing.T, path, want string) {
	t.Helper()
	got := outline(path)
	part, isPart := strings.CutPrefix(want, "…")
	if isPart && !strings.Contains(got, part) || !isPart && got != want {
		text, _ := os.ReadFile(path)
		t.Errorf("%s\n got: %s\nwant: %s", strings.TrimPrefix(string(text), fleet), got, want)
	}
}

func TestValuesItemsSelectorsAndConditions(t *testing.T) {
	for _, c := range [][2]string{
		{
			`machine: all, content: "{{params.url}} {{params.db.host}}"`,
			"f@db1=db1:80 top f@web1=web1:81 top f@web2=web2:82 own",
		},
		{`machine: web2, content: "{{params.db.name}}"`, "…{{params.db.name}} is undefined"},
		{`machine: db1, content: "{{params.sites}}"`, "…is undefined for machine db1"},
		{`tags: ["{{params.port}}"]`, "…only a unit's own keys, for_each and when have a machine"},

		{
			`for_each: {a: 1, b: 2}, content: "{{item.key}}{{item.value}}{{item}}"`,
			"f-a@localhost=a1a f-b@localhost=b2b",
		},
		{
			`for_each: [{name: a, to: {x: "{{params.list}}"}, n: 1}], tags: "{{item.to.x}}", content: "{{item.n}}"`,
			"f-a@localhost=1",
		},
		{`for_each: [{name: /a b}], content: "{{item}}"`, "f-_a_b@localhost=/a b"},
		{`for_each: [{name: a}], content: "{{item.nam}}"`, `…{{item.nam}} is undefined; did you mean`},
		{`content: "{{item.key}}"`, "f@localhost={{item.key}}"},
		{`machine: "role:web", for_each: "{{params.sites}}", content: "{{item.value.root}}"`,
			"f-shop@web1=/s f-shop@web2=/t f-blog@web2=/b"},

		{`machine: "web*"`, "f@web1 f@web2"},
		{`machine: ["!web2", "&role:e?", "role:web", db1]`, "f@db1 f@web1"},
		{`machine: "!role:web"`, "f@db1"},
		{`machine: [all, "!web9"]`, `…unknown machine "web9"`},
		{`machine: [db1, "&role:web"]`, "…leaves no machine"},
		{`machine: "app*"`, `…unknown machine "app*"`},

		{`machine: all, when: "'eu' in machine.roles and params.port > 80"`, "f@web1"},
		{`machine: all, when: [params.sites is defined, not params.tls]`, "f@web1 f@web2"},
		{`when: false`, ""},
		{`when: null`, "f@localhost"},
		{`when: "{{ params.list | length == 3 }}"`, ""},
		{`for_each: [1, 2], when: item > 1`, "f-2@localhost"},
		{`when: params.gone`, "…params.gone is undefined (for the when of f@localhost)"},
		{`when: params.db.host`, "…when gives text"},
		{`when: secrets.x`, "…secrets is undefined"},
		{`machine: all, when: '{{machine.arch}} == "x86_64"'`, "f@db1 f@web2"},
		{`machine: all, when: '{{machine.roles}} contains "eu"'`, "f@db1 f@web1"},
		{`machine: all, when: '{{params.port}} != 81'`, "f@db1 f@web2"},
		{`when: '{{params.tls}}'`, ""},

		{`content: "{{params.port | default(1)}}"`, `…"{{params.port | default(1)}}" can't be put in`},
		{`for_each: [port], content: "{{params.{{item}}}}"`, "…can't be put in"},
		{`for_each: [a], content: "{{item|upper}}"`, "…can't be put in"},
		{`content: "{{ 1 + params['port'] }}"`, "…can't be put in"},
		{`content: "{{ params | to_json }}"`, "…can't be put in"},
		{`content: "{{params.port}"`, "…can't be put in"},
		{`content: "{{secrets.db|trim}}"`, "…can't be put in"},
		{`content: "{{secrets_db}}"`, "…did you mean {{secrets.NAME}}?"},
		{`content: "{{ secrets db }}"`, "…did you mean {{secrets.NAME}}?"},
		{`content: "{{secrets-db}}"`, "…did you mean {{secrets.NAME}}?"},
		{`content: "{{secret:db}}"`, "…did you mean {{secrets.NAME}}?"},
		{`content: "{{params_x | upper}}"`, "…did you mean {{params.NAME}}?"},
		{`content: "{{machine_name}}"`, "…did you mean {{machine.NAME}}?"},
		{`content: "{{secret.db}}"`, "…did you mean secrets?"},
		{`content: "{{ param.port }}"`, "…did you mean params?"},
		{`content: "{{parmas.port}}"`, "…did you mean params?"},
		{`content: "{{Params.port}}"`, "…did you mean params?"},
		{`content: "{{machines.name}}"`, "…did you mean machine?"},
		{`for_each: [a], content: "{{Item}}"`, "…did you mean item?"},
		{`for_each: [a], content: "{{secrets.db-{{item}}}}"`, "f-a@localhost={{secrets.db-a}}"},
		{
			`content: "{{raw:params.port}} {%raw: if params.tls %} {{raw: secrets.a }} {{raw:raw:}}"`,
			"f@localhost={{params.port}} {% if params.tls %} {{ secrets.a }} {{raw:}}",
		},
		{`content: "{{raw:secrets.a}}"`, "…would still be read as a secret"},
		{
			`content: "${{ secrets.A }} ${{ inputs.a || 'b' }} ${{params.port}}"`,
			"f@localhost=${{ secrets.A }} ${{ inputs.a || 'b' }} $80",
		},
		{
			`content: "{{machine}} {{ $labels.machine }} {{ .Params.x }} {{ secret 'params.a' }} {{ item.x }}"`,
			"f@localhost={{machine}} {{ $labels.machine }} {{ .Params.x }} {{ secret 'params.a' }} {{ item.x }}",
		},
		{`content: "{% if params.tls %}"`, "…give a file a template"},
		{
			`content: "{{ .Values.machine.x }} {{ $x }} {{secrets.a}}"`,
			"f@localhost={{ .Values.machine.x }} {{ $x }} {{secrets.a}}",
		},

		{`ports: [], image: null, system_user: false`, "f@localhost"},
		{`ports: [80]`, `…unknown key "ports"`},
		{`prots: []`, `…unknown key "prots"`},
	} {
		path := "f"
		if strings.Contains(c[0], "for_each") {
			path = "'f-{{item}}'"
		}
		wantOutline(t, project(t, fleet+"  f: {type: file, path: "+path+", "+c[0]+"}"), c[1])
	}
}

func TestRolesThatDisagreeAreBothNamed(t *testing.T) {
	const roles = "roles: {a: {params: {x: 1, y: 1}}, b: {params: {x: 2, y: '1'}}}\nresources: {}\n"
	wantOutline(t, project(t, roles+"machines: {m: {roles: [a, b]}}"),
		`…the roles a and b of machine m disagree on the param "x"`)
	wantOutline(t, project(t, roles+"machines: {m: {roles: [a, b], params: {x: 3}}}"), "")
}

func TestParamsOfARoleThatNoMachineHasAreAnError(t *testing.T) {
	wantOutline(t, project(t, "roles: {prd: {params: {x: 1}}}\nmachines: {m: {roles: [prod]}}\nresources: {}"),
		`…state.yaml:1:9: no machine has the role "prd", so its params would go unused; did you mean prod?`)
}

func TestUnitsThatWouldUndoEachOtherAreAnError(t *testing.T) {
	const first = `machines: {one: {addr: web}, alias: {addr: web}, two: {}}
resources:
  a: {type: file, machine: one, path: /etc/a, content: x}
  b: `
	for _, c := range [][2]string{
		{`{type: file, machine: one, path: /etc//./a, content: y}`, "…state.yaml:4:3: b@one and a@one"},
		{`{type: file, machine: alias, path: /etc/a, content: y}`, "…want different content at /etc/a"},
		{`{type: file, machine: one, path: /etc/a, state: absent}`, "…want different state"},
		{`{type: line, machine: one, path: /etc/a, line: y}`, "…b@one edits /etc/a, all of whose content a@one wants"},
		{`{type: file, machine: two, path: /etc/a, content: y}`, "a@one=x b@two=y"},
		{`{type: file, machine: one, path: /etc/a, content: x}`, "a@one=x b@one=x"},
		{`{type: file, machine: one, path: /etc/a, content: y, assert: true}`, "a@one=x b@one=y"},
	} {
		wantOutline(t, project(t, first+c[0]), c[1])
	}
}

func TestTwoValuesForOneAspectOfAPathAreAnError(t *testing.T) {
	for _, c := range [][3]string{
		{`mode: "0600"`, `mode: "0644"`, "…want different mode at /a"},
		{`owner: ann`, `owner: bob`, "…want different owner"},
		{`group: "1"`, `group: "2"`, "…want different group"},
		{`mode: "0600"`, `mode: "600"`, "a@localhost=x b@localhost=x c@localhost=x"},
		{`mode: "0600"`, `owner: bob`, "a@localhost=x b@localhost=x c@localhost=x"},
		{`owner: root`, `owner: "0"`, "a@localhost=x b@localhost=x c@localhost=x"},
	} {
		const file = "{type: file, path: /a, content: x"
		wantOutline(t, project(t, "resources: {a: "+file+"}, b: "+file+", "+c[0]+"}, c: "+file+", "+c[1]+"}}"), c[2])
	}
	const link = "{type: file, path: /a, state: symlink, target: "
	wantOutline(t, project(t, "resources: {a: "+link+"x}, b: "+link+"y}}"), "…want different target")
}

func TestWhatIsLeftOutIsNoDependency(t *testing.T) {
	path := project(t, fleet+`
  only:
    type: composite
    machine: role:web
    when: machine.name == 'web1'
    resources: {a: {type: file, path: a}}
  b: {type: file, path: b, machine: all, triggers: [only, "only/a@web2"]}`)
	wantOutline(t, path, "only/a@web1 b@db1<only/a@web1 b@web1<only/a@web1 b@web2")
}

func TestTemplates(t *testing.T) {
	for _, c := range [][2]string{
		{
			"{{ params.port + 1 }} {{ params.url }} {{ params.tls }} {{ item.n }} {{ machine.roles }}",
			"f-a@web1=82 web1:81 False 1 ['eu', 'web']",
		},
		{"{% for m in machines %}{{ m.name }}:{{ m.params.port }} {% endfor %}", "f-a@web1=db1:80 web1:81 web2:82 "},
		{"{{ params['db'] | to_json }} {{ secrets.x }}", `f-a@web1={"host": "top", "name": "shop"} {{secrets.x}}`},
		{"{% include 'part.j2' %}{% include 'sub/part.j2' %}", "f-a@web1=web1web1"},
		{"\n{{ params.gone }}", "…t.j2:2:1: params.gone is undefined (for f-a@web1)"},
		{"{% include '/etc/hostname' %}", "…outside the manifest's folder"},
		{"{% include '../..' ~ '/../../../etc/passwd' %}", "…outside the manifest's folder"},
		{"\xff", "…not text in UTF-8"},
	} {
		text := fleet + "  f: {type: file, path: f, machine: web1, for_each: [{name: a, n: 1}], template: sub/t.j2}"
		wantOutline(t, project(t, text, "sub/t.j2", c[0], "sub/part.j2", "{{ machine.name }}"), c[1])
	}
}

func TestATemplateHashesAsItsContentAndChangesNoValue(t *testing.T) {
	m, err := Read(project(t, fleet+`
  a: {type: file, path: f, content: "3"}
  b: {type: file, path: f, machine: all, template: t.j2}`,
		"t.j2", "{{ params.list.append(machine.name) }}{{ params.list | length }}"))
	testbed.Must(t, err)
	for _, unit := range m.Instances {
		if unit.Spec.Hash != m.Instances[0].Spec.Hash {
			t.Errorf("%s has %q", unit.ID, *unit.Spec.Fields.(*resource.File).Content)
		}
	}
}

func TestInventoriesAsPeopleHaveThem(t *testing.T) {
	testbed.Program(t, "ansible-playbook")
	t.Setenv("HOME", t.TempDir())
	for name, text := range map[string]string{
		"hosts":      "[web]\nweb1 size=2\n\"my web\"\n[web:vars]\nsize=1\n",
		"hosts.yaml": "web: {vars: {size: 1}, hosts: {web1: {size: 2}, my web: }}",
	} {
		path := project(t, fmt.Sprintf(`
inventory: inv/%s
resources:
  f: {type: file, path: f, machine: "role:web",
      content: "{{machine.vars.label}} {{machine.vars.db.port}} {{machine.addr}}"}
  g: {type: file, path: g, machine: my web, template: t.j2}`, name),
			"t.j2", "{{ machine.vars.double + 1 }} {{ machine.vars.gone | default('-') }}",
			"inv/"+name, text,
			"inv/group_vars/all.yaml",
			"{label: '{{ inventory_hostname }}/{{ size }}', db: {port: 1}, broken: '{{ gone }}'}",
			"inv/group_vars/web/main.yaml", "double: '{{ size * 2 }}'",
			"inv/host_vars/web1.yaml", "db: {port: 5}")
		wantOutline(t, path, "f@my_web=my web/1 1 my web f@web1=web1/2 5 web1 g@my_web=3 -")

		m, err := Read(path)
		testbed.Must(t, err)
		isUnchanged := func() bool {
			return !slices.ContainsFunc(m.Inputs, func(in Input) bool { same, _ := in.Recheck(); return !same })
		}
		before := isUnchanged()
		testbed.Write(t, strings.Replace(path, FileName, "inv/group_vars/web/more.yaml", 1), "a: 1", 0o644)
		if !before || isUnchanged() {
			t.Errorf("%s: unchanged before a file was added: %t, and after: %t", name, before, isUnchanged())
		}
	}
	t.Setenv("PATH", "")
	wantOutline(t, project(t, "{inventory: hosts, resources: {}}", "hosts", "[web]"), "…ansible-inventory -i")
}
