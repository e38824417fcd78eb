package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// A team has clones of one repository, each with its own store, and one host behind a real sshd.
type team struct {
	t      *testing.T
	origin *project
	host   *project // its HOME, which isn't where a login starts
	sshd   *testbed.SSHD
}

func newTeam(t *testing.T, resources string) *team {
	t.Parallel()
	testbed.Program(t, "git")
	sshd := testbed.StartSSHD(t, "", "MaxStartups 100")
	team := &team{t: t, origin: newProject(t, ""), host: &project{t: t, dir: sshd.Dir}, sshd: sshd}
	team.origin.shell("git init -q -b main")
	team.commit(resources)
	return team
}

func (m *team) commit(resources string) {
	m.origin.manifest(fmt.Sprintf(`name: shop
params:
  at: 'cd; at() { [ ! -e fail-$1 ] || exit 1; while [ -e hold-$1 ]; do touch at-$1; sleep 0.02; done; };'
machines: {web: {ssh_config: %s}}
resources:
  on: {type: composite, machine: web, resources: {%s}}`, m.sshd.Config, resources))
	m.origin.shell("git add -A; git -c user.name=test -c user.email=test@example.com commit -qm edit")
}

func (m *team) clone(actor string) *project {
	p := newProject(m.t, "")
	p.env = append(p.env, "STATE_ACTOR="+actor)
	p.shell("git clone -q " + m.origin.dir + " .")
	return p
}

// applyOnceFree waits out the lock of an apply that was killed.
func (p *project) applyOnceFree(flags ...string) {
	p.t.Helper()
	testbed.Eventually(p.t, "an apply gets the lock", func() bool {
		apply := p.start(append([]string{"apply", "--yes"}, flags...)...)
		err := apply.Wait()
		if err != nil && !strings.Contains(apply.output.String(), "lock is held") {
			p.t.Fatalf("%v\n%s", err, &apply.output)
		}
		return err == nil
	})
}

func conf(content string) string { return "conf: {type: file, path: ~/conf, content: " + content + "}" }

const reload = `, reload: {type: task, completion_check: "true", triggers: [conf],
  command: "{{params.at}} at reload; cat conf >>reloads"}`

func TestAStaleCloneUndoesNothing(t *testing.T) {
	m := newTeam(t, conf("one"))
	stale := m.clone("stale")
	m.commit(conf("two"))
	newest := m.origin.shell("git rev-parse HEAD")
	ahead := m.clone("ahead")
	ahead.run(0, "apply --yes --reason ticket-7")
	ahead.want("select actor, git_commit, git_dirty, reason from runs where kind = 'apply'",
		"ahead|"+newest+"|0|ticket-7")

	stale.run(1, "apply --refresh --yes", "lacks "+newest[:8], "ahead applied", "git pull")
	m.host.wantFile("conf", "two")
	stale.want("select count(*) from applies", "0")

	copied := newProject(t, stale.read("state.yaml"))
	copied.run(1, "apply --yes", "git finds no commit here")

	stale.run(0, "apply --yes --allow-older")
	m.host.wantFile("conf", "one")
	stale.shell("git pull -q; sed -i s/two/three/ state.yaml")
	stale.run(0, "apply --yes")
	stale.want("select git_dirty from runs order by run desc limit 1", "1")
	ahead.run(0, "apply --refresh --yes", "stale applied uncommitted changes")
}

const migration = `migrate: {type: task, completion_check: test -e ~/migrated,
  command: "{{params.at}} echo run >>runs; at migrate; touch migrated"}`

func TestTheLockLastsAsLongAsItsHoldersStep(t *testing.T) {
	m := newTeam(t, migration)
	first, second := m.clone("first"), m.clone("second")
	m.host.write("hold-migrate", "")
	holder := first.start("apply", "--yes")
	m.host.awaitFile("at-migrate")
	second.run(1, "apply --yes", "held by first, since 20")
	second.run(0, "observe")

	holder.signal(syscall.SIGKILL).ends(-1)
	second.run(1, "apply --yes", "held by first")
	// Its shell on the host dies too, and the step goes on.
	m.host.shell(`kill -9 "$(ls .local/state/state/journal/shop | grep ^lock | cut -d. -f4)"`)
	second.run(1, "apply --yes", "held by first")

	m.host.shell("rm hold-migrate")
	second.applyOnceFree()
	m.host.wantFile("runs", "run\n")
}

func TestTwentyRacingAppliesNeverOverlap(t *testing.T) {
	const step = `{type: task,
  command: "cd; mkdir inside || touch overlap; sleep 0.1; echo $STEP >>steps; rmdir inside"`
	m := newTeam(t, "a: "+step+", env: {STEP: a}}, b: "+step+", env: {STEP: b}, depends_on: [a]}")
	var clones []*project
	for i := range 20 {
		clones = append(clones, m.clone(fmt.Sprint("racer", i)))
	}
	var applies []*process
	for _, p := range clones {
		applies = append(applies, p.start("apply", "--yes"))
	}
	won := 0
	for _, apply := range applies {
		if apply.Wait() == nil {
			won++
		} else if !strings.Contains(apply.output.String(), "lock is held by") {
			t.Errorf("an apply failed otherwise:\n%s", &apply.output)
		}
	}
	if won == 0 {
		t.Error("no apply got the lock")
	}
	m.host.wantFile("overlap", "(missing)")
	m.host.wantFile("steps", "a\nb\n") // the others find in the journal that both have run
}

func TestAFreshStorePaysWhatIsOwedOnce(t *testing.T) {
	for _, first := range []string{"apply --yes", "apply --no-refresh --yes"} {
		t.Run(first, func(t *testing.T) {
			m := newTeam(t, conf("one")+reload)
			m.host.write("fail-reload", "")
			lost := m.clone("lost")
			lost.run(1, "apply --yes")
			m.host.shell("rm fail-reload")

			const listing = "ls -lR --full-time .local; cat .local/state/state/journal/shop/units.*"
			before := m.host.shell(listing)
			watcher := m.clone("watcher")
			watcher.run(0, "observe")
			watcher.want("select kind, subject from problems", "failed-apply|on/reload@web")
			if after := m.host.shell(listing); after != before {
				t.Errorf("an observer changed the journal:\n%s\n%s", before, after)
			}

			m.clone("fresh").run(0, first)
			m.clone("fresher").run(0, first)
			lost.run(0, "apply --yes")
			watcher.run(0, "observe")
			watcher.want("select count(*) from problems", "0")
			m.host.wantFile("reloads", "one")
		})
	}
}

func TestADebtOnAnotherMachineIsWrittenThere(t *testing.T) {
	m := newTeam(t, "")
	other := testbed.StartSSHD(t, "")
	manifest := fmt.Sprintf(`
name: shop
journal: ~/journal
machines: {web: {ssh_config: %s}, lb: {ssh_config: %s}, alias: {ssh_config: %[1]s}}
resources:
  conf: {type: file, machine: [web, alias], path: "~/{{machine.name}}", content: one}
  reload: {type: task, machine: lb, completion_check: "true", command: echo >>~/reloads, triggers: [conf]}`,
		m.sshd.Config, other.Config)
	newProject(t, manifest).run(0, "apply conf --yes --no-refresh", "2 done", "still owing")
	newProject(t, manifest).run(0, "apply --yes", "1 done")
	newProject(t, manifest).run(0, "apply --yes", "Nothing to do")
	(&project{t: t, dir: other.Dir}).wantFile("reloads", "\n")
}

func TestAFreshStoreCleansUpOnlyWhatAnotherMade(t *testing.T) {
	const work = `, work: {type: task, completion_check: test -e ~/worked, command: touch ~/worked,
  destroy: rm ~/worked}`
	const others = `, theirs: {type: file, path: ~/theirs, content: ours}, left: {type: file, path: ~/left, content: x}`
	m := newTeam(t, conf("one")+work+others)
	m.host.write("theirs", "theirs")
	m.clone("first").run(0, "apply --yes")
	fresh := m.clone("fresh")
	fresh.run(0, "observe")
	fresh.run(0, "record destroyed on/left --reason handed-over")
	fresh.want("select reason from runs where kind = 'record'", "handed-over")
	fresh.run(0, "observe")
	m.commit("")
	fresh.shell("git pull -q")
	fresh.run(0, "apply --yes")
	m.host.wantFile("conf", "(missing)")
	m.host.wantFile("worked", "(missing)")
	m.host.wantFile("theirs", "ours")
	m.host.wantFile("left", "x")
}

func TestNoKillLosesAnOwedRun(t *testing.T) {
	m := newTeam(t, conf("v")+reload)
	began := time.Now()
	m.clone("first").run(0, "apply --yes")
	whole := time.Since(began)
	random := rand.New(rand.NewPCG(18, 3))
	for round := range 10 {
		version := fmt.Sprint("v", round)
		m.commit(conf(version) + reload)
		killed := m.clone("killed").start("apply", "--yes")
		time.Sleep(whole/2 + time.Duration(random.Int64N(int64(whole/2))))
		_ = killed.signal(syscall.SIGKILL).Wait()
		m.clone("fresh").applyOnceFree()
		if reloads := m.host.read("reloads"); !strings.HasSuffix(reloads, version) {
			t.Fatalf("%s was never reloaded: %s", version, reloads)
		}
	}
}

func TestAJournalThatCannotBeWrittenStopsTheChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, "journal: $DIR/state.yaml\nresources: {"+conf("one")+"}")
	p.run(1, "apply --yes", "the journal can't be used")
	p.wantFile("conf", "(missing)")

	p.manifest("journal: false\nresources: {" + conf("one") + "}")
	p.run(0, "apply --yes")
	if _, err := os.Stat(p.path(".local/state/state/journal")); err == nil {
		t.Error("a journal was kept although it is turned off")
	}
}

func TestTheJournalWorksOnBusybox(t *testing.T) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, testbed.Userland(t, "busybox"))
	manifest := fmt.Sprintf("name: shop\nmachines: {web: {ssh_config: %s}}\nresources:\n"+
		"  conf: {type: file, machine: web, path: ~/conf, content: one}", sshd.Config)
	newProject(t, manifest).run(0, "apply --yes")
	fresh := newProject(t, manifest)
	fresh.run(0, "apply --yes", "Nothing to do")
	fresh.want("select standing from ownership", "made")
}

func TestWhatOneStoreLetsGoOfNoOtherRemoves(t *testing.T) {
	const other = `, other: {type: file, path: ~/other, content: x}`
	m := newTeam(t, conf("one")+other)
	first, second := m.clone("first"), m.clone("second")
	first.run(0, "apply --yes")
	second.run(0, "observe")
	m.commit(`conf: {type: file, path: ~/conf, content: one, assert: true}`)
	first.shell("git pull -q; state record destroyed on/other; state apply --yes")
	m.commit("")
	first.shell("git pull -q; state apply --yes")
	second.shell("git pull -q; state apply --yes")
	m.host.wantFile("conf", "one")
	m.host.wantFile("other", "x")
}

func TestAnEditIsReloadedOnceAndStampedAlsoIfAdopted(t *testing.T) {
	m := newTeam(t, conf("one")+reload)
	first, second := m.clone("first"), m.clone("second")
	first.run(0, "apply --yes")
	second.run(0, "observe")
	m.commit(conf("two") + reload)
	first.shell("git pull -q; state apply --yes")
	second.shell("state observe; git pull -q; state apply --yes")
	m.host.wantFile("reloads", "onetwo")

	m.commit(conf("three"))
	m.host.write("conf", "three")
	first.shell("git pull -q; state apply --refresh --yes")
	second.run(1, "apply --refresh --yes", "git pull")
	m.host.wantFile("conf", "three")
}

func TestAFreshStoreRemovesWhatAnEditDrops(t *testing.T) {
	m := newTeam(t, conf("one"))
	m.clone("first").run(0, "apply --yes")
	m.commit("conf: {type: file, path: ~/elsewhere, content: one}")
	m.clone("fresh").run(0, "apply --yes", "REMOVES the path")
	m.host.wantFile("conf", "(missing)")
	m.host.wantFile("elsewhere", "one")
}

func TestAFreshStoreRemovesWhatAFailedEditDrops(t *testing.T) {
	m := newTeam(t, conf("one"))
	first := m.clone("first")
	first.run(0, "apply --yes")
	m.commit(`conf: {type: file, path: ~/elsewhere, content: one, validate: "test -e ~/ok -a -e %s"}`)
	first.shell("git pull -q")
	first.run(1, "apply --yes")
	m.clone("second").run(1, "apply --yes")
	m.host.write("ok", "")
	m.clone("fresh").run(0, "apply --yes", "REMOVES the path")
	m.host.wantFile("conf", "(missing)")
	m.host.wantFile("elsewhere", "one")
}
