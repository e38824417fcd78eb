package main

import (
	"regexp"
	"strings"
	"testing"
)

// factsProject has two machines that are this one. Each has the fact custom.color from a file of its own, and
// can't be reached while the file NAME.down exists.
func factsProject(t *testing.T, resources string) *project {
	t.Parallel()
	p := newProject(t, "")
	p.write("enter", `cd "$(dirname "$0")"; [ ! -e "$1.down" ] || exit 255; export BOX=$1; shift; exec "$@"`)
	p.write("a.color", "red")
	p.write("b.color", "blue")
	p.write("state.yaml", strings.ReplaceAll(`
machines:
  a: {exec: [sh, DIR/enter, a]}
  b: {exec: [sh, DIR/enter, b]}
facts:
  kinds: [facts]
  custom: {color: cat DIR/$BOX.color}
resources:
`+resources, "DIR", p.dir))
	return p
}

func (p *project) editManifest(old, replacement string) {
	p.t.Helper()
	const name = "state.yaml"
	if !strings.Contains(p.read(name), old) {
		p.t.Fatalf("%s lacks %q", name, old)
	}
	p.write(name, strings.ReplaceAll(p.read(name), old, replacement))
}

// wantRows passes over the warnings that a query gets about units which wait.
func (p *project) wantRows(query, want string) {
	p.t.Helper()
	if got, _, _ := strings.Cut(p.rows(query), "; warning: "); got != want {
		p.t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
	}
}

const conditionsSQL = "select id, condition from units order by id"

const configAndReload = `
  config: {type: file, machine: a, path: DIR/config, template: config.j2}
  reload: {type: task, machine: a, command: echo >> DIR/reloads, triggers: [config]}
`

func TestAUnitWaitsForFactsAndNeedsNoKeyToGetThem(t *testing.T) {
	p := factsProject(t, configAndReload)
	p.editManifest("facts:\n  kinds: [facts]\n  custom: {color: cat "+p.dir+"/$BOX.color}\n", "")
	p.write("config.j2", "{{ ansible_system | default('none') }} {{ ansible_facts.kernel == machine.facts.kernel }}\n")
	p.run(0, "load --strict")
	p.run(0, "plan", "could not check: waiting for the facts of a")
	p.run(1, "apply --yes --no-refresh", "waiting for the facts of a")
	p.shell("test ! -e config")

	p.run(0, "apply --yes")
	p.wantFile("config", "Linux True\n")
	p.wantRows("select distinct machine from facts", "a")
	p.run(0, "plan --exit-code")
}

func TestObserveAndRefreshGatherFactsFirst(t *testing.T) {
	for _, command := range []string{"observe", "observe hosts", "observe facts", "plan --refresh"} {
		t.Run(command, func(t *testing.T) {
			p := factsProject(t, configAndReload)
			p.write("config.j2", "{{ machine.facts.custom.color }}\n")
			p.run(0, command)
			p.wantRows("select count(*) from units where detail like 'waiting%'", "0")
			p.run(0, "apply --yes --no-refresh")
			p.wantFile("config", "red\n")
		})
	}
}

func TestAChangedFactIsNamedAsTheCause(t *testing.T) {
	p := factsProject(t, configAndReload+`
  alarm: {type: file, machine: all, path: "DIR/{{machine.name}}.alarm", content: x,
    when: "machine.facts.custom.color == 'red'"}
`)
	p.write("config.j2", "{% for m in machines %}{{ m.facts['custom.color'] }} {% endfor %}")
	p.run(0, "apply --yes")
	p.wantFile("config", "red blue ")
	p.wantRows(conditionsSQL, "alarm@a|current; config@a|current; reload@a|current")

	p.write("a.color", "green")
	p.write("b.color", "red")
	p.run(0, "observe facts")
	causes := []string{
		`changed; the fact custom.color went from "red" to "green", ` +
			`the fact custom.color of b went from "blue" to "red"`,
		`ghost: no longer in the manifest; the fact custom.color went from "red" to "green"`,
		`undeployed; the fact custom.color went from "blue" to "red"`,
	}
	p.run(0, "plan", causes...)
	p.run(0, "plan --scratch", causes...)

	p.write("b.color", "pink") // and no one has looked
	p.run(0, "apply --yes --machine a")
	p.wantFile("config", "green pink ")

	p.write("config.j2", "{{ machine.facts.custom.color }}")
	if plan := p.start("plan").ends(0, "changed"); strings.Contains(plan, "the fact") {
		t.Errorf("an edit of the template is put down to a fact:\n%s", plan)
	}
}

func TestMissingFactsNeitherEditNorRemoveWhatIsDeployed(t *testing.T) {
	p := factsProject(t, configAndReload+`
  alarm: {type: file, machine: a, path: DIR/alarm, content: x, when: "true"}
`)
	p.write("config.j2", "red\n")
	p.run(0, "apply --yes --no-refresh")
	const allCurrent = "alarm@a|current; config@a|current; reload@a|current"

	p.write("config.j2", "{{ machine.facts.custom.color | default('grey') }}\n")
	p.editManifest(`"true"`, `["machine.facts.custom.color is defined", "machine.facts.custom.color == 'red'"]`)
	p.run(0, "load")
	p.wantRows(conditionsSQL, allCurrent)
	p.wantRows("select id from units where verdict = 'unknown' order by id", "alarm@a; config@a")
	p.run(1, "apply --yes --no-refresh --force config", "waiting for the facts of a")
	p.wantFile("config", "red\n")

	p.run(0, "apply --yes")
	p.wantRows(conditionsSQL, allCurrent)
	p.wantRows("select id from units where verdict = 'pass' order by id", "alarm@a; config@a")
	p.wantFile("reloads", "\n")

	p.shell("rm a.color") // so the fact's command fails
	p.run(3, "apply --yes")
	p.wantRows(conditionsSQL, allCurrent)
	p.wantFile("config", "red\n")
	p.wantFile("alarm", "x")
}

func TestStaleFactsMakeNoGhost(t *testing.T) {
	p := factsProject(t, `
  alarm: {type: file, machine: a, path: DIR/alarm, content: x, when: "machine.facts.custom.color == 'red'"}
`)
	p.run(0, "apply --yes")
	p.write("a.down", "")
	p.run(3, "observe")
	p.editManifest("'red'", "'green'")
	p.run(0, "plan")
	p.wantRows("select condition, detail like 'waiting for fresh facts of a%' from units", "current|1")

	p.shell("rm a.down")
	p.run(0, "observe")
	p.wantRows(conditionsSQL, "alarm@a|ghost")
}

func TestFactsOfAnotherAddressAreNotUsed(t *testing.T) {
	p := factsProject(t, configAndReload)
	p.write("config.j2", "{{ machine.facts.custom.color }}\n")
	p.run(0, "apply --yes")
	p.write("c.down", "")
	p.editManifest("enter, a]", "enter, c]")
	const isWaiting = "select detail like 'waiting for the facts of a%' from units where id = 'config@a'"
	p.run(0, "load")
	p.wantRows(isWaiting, "1")
	p.run(3, "observe")
	p.wantRows(isWaiting, "1")
}

func TestFactsThatStateLacksAreErrors(t *testing.T) {
	p := factsProject(t, configAndReload)
	p.write("config.j2", "{{ ansible_system }}")
	p.run(0, "observe")
	for template, want := range map[string]string{
		"{{ ansible_date_time.year | default(1) }}":    "ansible_date_time is not among the facts",
		"{{ ansible_facts.memfree_mb | default(1) }}":  "ansible_memfree_mb is not among the facts",
		"{{ ansible_eth0 is defined }}":                "ansible_eth0 is not among the facts",
		"{{ ansible_facts | to_json }}":                "is not among the facts",
		"{{ machine.facts.boot_time | default('x') }}": "doesn't hold still",
	} {
		p.write("config.j2", template)
		p.run(1, "load", "config.j2:1", want)
	}
}

func TestAFactCannotAskForASecret(t *testing.T) {
	p := factsProject(t, configAndReload)
	p.env = append(p.env, "STATE_SECRET_KEY=hunter2hunter2")
	p.write("config.j2", "{{ machine.facts.custom.color }}")
	for _, color := range []string{"{{secrets.key}}", "\uE000key\uE001"} {
		p.write("a.color", color)
		p.run(1, "apply --yes", "can't be taken for a secret")
		p.wantFile("config", "(missing)")
	}
}

func TestNewFactsEndAnErrorThatOldOnesCaused(t *testing.T) {
	p := factsProject(t, configAndReload)
	p.write("config.j2", "{{ {'green': 'go'}[machine.facts.custom.color] }}")
	p.run(1, "apply --yes", "config.j2:1")
	p.write("a.color", "green")
	p.run(1, "plan", "config.j2:1")
	p.run(0, "apply --yes")
	p.wantFile("config", "go")
}

func TestFactsReachUnitsThroughValuesAndHostvars(t *testing.T) {
	p := factsProject(t, `
  one: {type: file, machine: all, path: "DIR/{{machine.name}}.one", template: config.j2}
  two: {type: file, machine: all, path: "DIR/{{machine.name}}.two", content: "{{params.color}}"}
  three: {type: file, machine: all, path: "DIR/{{machine.name}}.three", content: x, when: "color == 'red'"}
params_from: [defaults.yml]
`)
	p.write("defaults.yml", `color: "{{ machine.facts.custom.color }}"`)
	p.write("config.j2", "{{ color }} {{ hostvars.b.ansible_system }} {{ hostvars.a.ansible_facts.system }}")
	p.run(0, "apply --yes")
	p.wantFile("a.one", "red Linux Linux")
	p.wantFile("b.one", "blue Linux Linux")
	p.wantFile("a.two", "red")
	p.wantFile("b.two", "blue")
	p.wantRows("select id from units where id like 'three%'", "three@a")
}

func TestAServerGathersFactsAndAScratchPlanUsesThem(t *testing.T) {
	t.Parallel()
	const manifest = "resources: {config: {type: file, path: config, template: config.j2}}"
	p := newProject(t, manifest)
	p.write("config.j2", "{{ ansible_kernel }}\n")
	serving, _ := p.serve()
	p.await("select verdict from units", "fail")

	ci := newProject(t, manifest)
	ci.write("config.j2", "on {{ ansible_system }}\n")
	ci.env = append(ci.env, "STATE_TOKEN="+p.read(".state/state.db.token"),
		"STATE_SERVER="+regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(serving.output.String())[1])
	ci.run(0, "plan --scratch --diff", "+on Linux")
}
