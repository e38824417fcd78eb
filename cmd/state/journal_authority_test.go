package main

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const seed = `seed: {type: task, command: "cd; echo row >>rows"}`

// onOneHost gives projects one home for journals, as if they applied to one machine.
func onOneHost(host *project, projects ...*project) {
	for _, p := range projects {
		p.env = append(p.env, "HOME="+host.dir)
	}
}

func TestAProjectWithoutANameIsKnownByItsRepository(t *testing.T) {
	t.Parallel()
	host, origin := newProject(t, ""), newProject(t, "resources: {"+seed+"}")
	other := newProject(t, "# another project\nresources: {"+seed+"}")
	clone, shallow, folder := newProject(t, ""), newProject(t, ""), newProject(t, "resources: {"+seed+"}")
	onOneHost(host, origin, other, clone, shallow, folder)
	const commit = "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm first"

	origin.run(0, "apply --yes") // before its first commit
	origin.shell(commit)
	origin.run(0, "apply --yes")
	origin.manifest("resources: {" + seed + ", b: {type: task, command: 'true'}}")
	origin.shell(commit + "; state apply --yes")
	clone.shell("git clone -q " + origin.dir + " .")
	clone.run(0, "apply --yes", "Nothing to do")
	clone.shell("(echo; echo 'name: shop') >>state.yaml; rm -r .state")
	clone.run(0, "apply --yes", "Nothing to do")
	host.wantFile("rows", "row\n")

	shallow.shell("git clone -q --depth 1 file://" + origin.dir + " .")
	shallow.run(1, "apply --yes", "give the project a name")
	other.shell(commit + "; state apply --yes")
	folder.run(0, "apply --yes")
	host.wantFile("rows", "row\nrow\nrow\n")
}

func TestAJournalOfFormat10KeepsWorking(t *testing.T) {
	t.Parallel()
	p := newProject(t, "journal: true\nresources: {"+seed+", failed: {type: task, command: touch ~/again}}")
	p.run(0, "load")
	hash := func(name string) string { return p.rows("select spec_hash from units where id glob '" + name + "@*'") }
	p.write(".local/state/state/journal/unnamed/units.localhost", fmt.Sprintf(`
{"path":"seed","serial":5,"spec":%q,"ran":true,"holdings":[{"part":"run","standing":"made"}]}
{"path":"failed","serial":6,"spec":%q}
`, hash("seed"), hash("failed")))
	p.run(0, "apply --yes", "1 done")
	p.wantFile("rows", "(missing)")
	p.wantFile("again", "")
}

func TestAnUpgradedStoreGivesTheJournalWhatItKnows(t *testing.T) {
	t.Parallel()
	p := newProject(t, "name: shop\njournal: false\nresources: {"+seed+"}")
	p.run(0, "apply --yes")
	p.manifest("name: shop\nresources: {" + seed + "}")
	p.run(0, "apply --yes", "Nothing to do")
	p.shell("rm -r .state")
	p.run(0, "apply --yes", "Nothing to do")
	p.wantFile("rows", "row\n")
}

func TestAnotherStoresSuccessSettlesOurFailure(t *testing.T) {
	m := newTeam(t, `work: {type: task, command: "{{params.at}} at work; echo >>worked"}`)
	first, second := m.clone("first"), m.clone("second")
	m.host.write("fail-work", "")
	first.run(1, "apply --yes")
	m.host.shell("rm fail-work")
	second.run(0, "apply --yes")
	first.run(0, "observe")
	first.want("select count(*) from problems", "0")
	first.run(0, "apply --yes", "Nothing to do")
	m.host.wantFile("worked", "\n")
}

func TestTheJournalFollowsAMovedMachineAndItems(t *testing.T) {
	t.Parallel()
	const manifest = `name: shop
machines: {%s: {exec: [env]}}
resources: {%s: {type: task, machine: %[1]s, for_each: [a, b], command: "echo {{item}} >>~/rows"}}
`
	p := newProject(t, fmt.Sprintf(manifest, "web", "seed"))
	p.run(0, "apply --yes")
	p.manifest(fmt.Sprintf(manifest, "edge", "fill") + `moved: [{from: "@web", to: "@edge"}, {from: seed, to: fill}]`)
	for range 2 {
		p.shell("rm -r .state")
		p.run(0, "apply --yes", "Nothing to do")
	}
	p.wantFile("rows", "a\nb\n")
}

func TestAFreshStoreCleansUpWhatAnEarlierCommitMadeAndNamesTheRest(t *testing.T) {
	const kept = `, kept: {type: file, path: ~/kept, content: x}`
	m := newTeam(t, conf("one")+reload+kept)
	first := m.clone("first")
	first.shell(`sed -i 's|resources: {conf|resources: {mine: {type: file, path: ~/mine, content: x}, conf|' \
		state.yaml`)
	first.run(0, "apply --yes")

	m.commit(kept[2:])
	fresh := m.clone("fresh")
	fresh.run(0, "apply --yes", "DESTROY  on/conf@web", "on/mine@web is in its machine's journal, and stays")
	m.host.wantFile("conf", "(missing)")
	m.host.wantFile("mine", "x")

	fresh.run(0, "record destroyed on/mine@web")
	fresh.run(0, "apply --yes")
	if output := m.clone("last").start("apply", "--yes").ends(0); strings.Contains(output, "on/") {
		t.Errorf("something is still named:\n%s", output)
	}
}

func TestAStoreTakesOverOnlyItsOwnDeadLock(t *testing.T) {
	m := newTeam(t, migration)
	first, second := m.clone("first"), m.clone("second")
	m.host.write("hold-migrate", "")
	dead := first.start("apply", "--yes")
	m.host.awaitFile("at-migrate")

	// Stopped, the host's shell outlives its apply as it does where the connection drops unseen.
	shell := m.host.shell("ls .local/state/state/journal/shop | grep ^lock | cut -d. -f4")
	m.host.shell("kill -STOP " + shell)
	t.Cleanup(func() { _ = exec.Command("kill", "-9", shell).Run() })
	dead.signal(syscall.SIGKILL).ends(-1)
	m.host.shell("rm hold-migrate")
	m.host.awaitFile("migrated")

	m.commit(migration + ", " + conf("one"))
	second.shell("git pull -q")
	second.run(1, "apply --yes", "held by first", "run `kill "+shell+"` on the host")
	first.shell("git pull -q")
	first.applyOnceFree()
	m.host.wantFile("conf", "one")
}

func TestConnectionsStayWithinParallel(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("connect", `export HOME=$PWD/$1; shift; echo 1 >>sessions; "$@"; echo -1 >>sessions`)
	machines := "ca: {exec: [sh, connect, ca]}"
	for i := range 8 {
		machines += fmt.Sprintf(", web%d: {exec: [sh, connect, web%[1]d], roles: [web]}", i)
	}
	p.manifest("machines: {" + machines + `}
resources:
  first: {type: file, machine: "role:web", path: ~/first, content: a}
  cert: {type: file, machine: ca, path: ~/cert, content: a, depends_on: [first]}
  reload: {type: task, machine: "role:web", command: "true", triggers: [cert]}`)
	p.run(0, "apply --yes --parallel 2", "17 done")
	if peak := p.shell(`awk '{ open += $1; if (open > peak) peak = open } END { print peak }' sessions`); peak > "2" {
		t.Errorf("%s connections were open at once", peak)
	}
}
