package main

import (
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestEveryCommandUsesTheManifestsStore(t *testing.T) {
	t.Parallel()
	p := newProject(t, "store: data/s.db\n"+rootExists+"[")
	p.run(1, "observe", "not valid YAML")
	p.shell("test ! -e data")
	p.manifest("store: data/s.db\n" + rootExists)
	p.shell("mkdir below; cd below; state observe")
	p.wantFile("data/.gitignore", "*\n")

	p.manifest("resources: {[\nstore: data/s.db\n")
	p.want("select id from units", "root@localhost")
	p.run(0, "status", "not valid YAML")
	p.run(0, "backup copy.db")
	p.run(0, "prune --older-than 1d")
	p.run(1, "doctor", "data/s.db is whole")
	if serving, _ := p.serve(); !strings.Contains(serving.output.String(), "data/s.db.token") {
		t.Error(serving.output.String())
	}
	p.manifest("store: 'data/s.db\n" + rootExists)
	p.run(1, "status", "not valid YAML", "give --db")
	p.run(0, "status --db copy.db")

	p.manifest("store: data/s.db\n" + rootExists)
	p.shell("STATE_DB=other.db state load; test -e other.db -a ! -e .state")
}

func TestAddingTheKeyStartsNoEmptyStore(t *testing.T) {
	t.Parallel()
	p := newProject(t, rootExists)
	p.run(0, "observe")
	p.manifest("store: ~/moved.db\n" + rootExists)
	advice := strings.Split(p.start("observe").ends(1, "doesn't exist"), "`")[1]
	p.wantFile("moved.db", "(missing)")
	p.shell(advice)
	p.run(0, "status", "state.db is unused")
	p.shell("rm -r .state")
	p.want("select verdict from units", "pass")
}

func TestChangingOrRemovingTheKeyStartsNoEmptyStore(t *testing.T) {
	t.Parallel()
	p := newProject(t, "store: data/s.db\n"+rootExists)
	p.run(0, "observe")
	for _, key := range []string{"store: other/s.db\n", ""} {
		p.manifest(key + rootExists)
		p.run(1, "apply --yes", "data/s.db does")
	}
	p.shell("test ! -e other -a ! -e .state; rm -r data")
	p.run(0, "observe")
}

func TestAStoreThatMayNotBeReadIsNotCalledMissing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "store: data/s.db\n"+rootExists)
	p.run(0, "load")
	p.copyOfState()
	p.prefix = append(testbed.AsNobody(t), p.path("bin/state"))
	p.shell("chmod 1777 .") // it is also TMPDIR
	for _, closing := range []string{"chmod 755 data; chmod 0 data/s.db", "chmod 0 data"} {
		p.shell(closing)
		for _, command := range []string{"status", "query problems", "observe", "doctor", "plan --scratch"} {
			p.run(1, command, "may not read the store")
		}
	}
	p.shell("chmod 700 data; test ! -e .state")
}

func TestAnotherCheckoutReadsASharedStoreAndLeavesIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("live/state.yaml", "store: ~/s.db\n"+rootExists)
	p.shell(`git init -q live; git -C live add .; git -C live -c user.name=a -c user.email=a@example.com commit -qm a
		git clone -q live pull; state -C live observe`)
	p.write("pull/state.yaml", "store: ~/s.db\nresources: {new: {type: task, command: 'true'}}")
	p.run(0, "-C pull plan --scratch", "new@localhost", "root@localhost")
	p.run(0, "-C pull load --strict --dry-run", "1 added")
	p.run(1, "-C pull load", "serves the checkout")
	p.run(1, "-C pull apply --yes", "serves the checkout")
	p.run(0, "-C live plan", "Nothing to do")
	p.run(0, "-C pull load --rename", "1 added")
}
