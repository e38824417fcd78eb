package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// assertions is a manifest of that many passing units, all of which have the version in their description.
func assertions(count, version int) string {
	text := "resources:\n"
	for i := range count {
		text += fmt.Sprintf("  u%d: {type: file, path: /, state: directory, description: '%d'}\n", i, version)
	}
	return text
}

func TestSimultaneousFirstStarts(t *testing.T) {
	t.Parallel()
	for range fixture.Seeds(4) {
		p := newProject(t, assertions(5, 0))
		var starts []*process
		for i := range 16 {
			starts = append(starts, p.start([]string{"load", "plan", "observe"}[i%3]))
		}
		for _, start := range starts {
			start.ends(0)
		}
		p.want("select count(*) from changes where kind = 'manifest'", "5")
	}
}

func TestWritersReadersAndABackupTogether(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(8, 0))
	p.run(0, "load")
	rounds := fixture.Seeds(10)
	var workers sync.WaitGroup
	for i := range 12 {
		line := []string{"status", "plan", "query drift", "backup --force copy.db"}[i%4]
		if i < 8 {
			line = fmt.Sprint([]string{"observe hosts u", "record deployed u"}[i%2], i)
		}
		workers.Go(func() {
			for range rounds {
				if running := p.start(strings.Fields(line)...); running.Wait() != nil {
					t.Errorf("%s: %s", line, &running.output)
				}
			}
		})
	}
	workers.Wait()
	p.want("select count(*) from runs union all select count(*) from changes where kind = 'record'", fmt.Sprint(4*rounds, "; ", 4*rounds))
	p.run(0, "--db copy.db doctor", "is whole")
}

func TestKilledAtRandomMoments(t *testing.T) {
	for seed := range fixture.Seeds(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p, random := newProject(t, ""), rand.New(rand.NewPCG(seed, 0))
			for round := range 50 {
				p.manifest(assertions(200, round) + fmt.Sprintf("  file: {type: file, path: file, content: '%d', description: '%[1]d'}", round))
				running := p.start(strings.Fields([]string{"load", "observe", "apply file --yes"}[round%3])...)
				time.Sleep(time.Duration(random.IntN(120_000)) * time.Microsecond)
				if exitCodeOf(running.signal(syscall.SIGKILL).Wait()) > 0 && !strings.Contains(running.output.String(), "still alive") {
					t.Fatalf("round %d: %s", round, &running.output)
				}
				if _, err := os.Stat(p.path(".state/state.db")); err == nil {
					p.want(`select count(distinct description) <= 1 and count(*) in (0, 201) and sum(id glob 'u*' and verdict is 'pass') in (0, 200) is not 0,
						(select * from pragma_integrity_check), (select count(*) from pragma_foreign_key_check) from units`, "1|ok|0")
				}
			}
			p.applyOnceNothingIsAlive()
			p.run(0, "observe", "201 pass")
			p.want("select count(*) from runs where outcome is null or finished_at is null", "0")
		})
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(3, 0))
	p.run(0, "observe")
	p.manifest(assertions(20_000, 1))
	p.command("sh", "-c", "trap '' XFSZ; ulimit -f 1000; state load").ends(1, "may be full")
	if exec.Command("unshare", "--mount", "true").Run() == nil {
		p.command("unshare", "--mount", "sh", "-c", `mkdir small && mount -t tmpfs -o size=1m tmpfs small && cp .state/state.db small &&
			! state --db small/state.db load && state --db small/state.db query -o raw "select 'left', count(*) from units"`).ends(0, "is full", "left\t3")
	}
	p.want("select count(*), min(condition), (select * from pragma_integrity_check) from units", "3|current|ok")
}

func TestCorruptStoreIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(500, 0))
	p.run(0, "load")
	whole := p.read(".state/state.db")
	p.write(".state/state.db", whole[:len(whole)/3]+strings.Repeat("\xff", len(whole)-len(whole)/3))
	for _, line := range []string{"plan", "query drift", "doctor"} {
		p.run(1, line, "corrupt", "backup")
	}
}

func TestReaderWithoutWriteRights(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(2, 0))
	p.run(0, "observe")
	p.run(0, "backup .state/copy.db")
	p.shell(`cp "$(command -v state)" ./state; chmod 444 .state/*.db*; chmod 555 .state .state/*-locks ./state`)
	t.Cleanup(func() { _ = os.Chmod(p.path(".state"), 0o755) })
	p.prefix = append(testbed.AsNobody(t), p.path("state"))
	p.want("select count(*) from units", "2")
	p.run(0, "status", "2 current")
	p.run(0, "--db .state/copy.db status", "2 current")
	p.run(0, "plan", "Nothing to do")
	p.run(1, "observe", "can't write")
	p.run(1, "record failed u0", "read-only")
	p.run(1, "--db .state/new.db load", "permission denied")
}

// The packaged service has a user of its own, and root applies beside it.
func TestRootLeavesNoLockThatShutsOutTheStoresOwner(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		testbed.Missing(t, "root", "run the tests as root")
	}
	p := newProject(t, `resources: {wait: {type: task, completion_check: "touch began; until [ -e go ]; do sleep 0.05; done"}}`)
	p.run(0, "load")
	p.shell(`cp "$(command -v state)" ./state; rm -r .state/*-locks; chown -R 65534:65534 .`)
	root := p.start("observe")
	p.awaitFile("began")
	p.prefix = append(testbed.AsNobody(t), p.path("state"))
	p.run(0, "observe", "another run is still at work")
	root.signal(syscall.SIGKILL).ends(-1)
	p.write("go", "")
	p.run(0, "observe", "1 pass")
	p.want("select outcome from runs order by run", "failed; ok")
}

func TestLimitsAreRefusedUnderAMemoryCap(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector needs more address space than the cap")
	}
	t.Parallel()
	doubling := func(first, next string) (text string) {
		for i := 1; i < 60; i++ {
			text += strings.NewReplacer("THIS", fmt.Sprint("x", i), "LAST", fmt.Sprint("x", i-1)).Replace(next) + "\n"
		}
		return first + "\n" + text
	}
	items := func(count int) (list string) {
		for i := range count {
			list += fmt.Sprint("i", i, ", ")
		}
		return "for_each: [" + list + "]"
	}
	const task = "type: task, command: x"
	for manifest, want := range map[string]string{
		doubling("resources: {}\nparams:\n  x0: &x0 [a]", "  THIS: &THIS [*LAST, *LAST]"):                                         "50,000,000 YAML nodes",
		doubling("resources: {a: {type: '{{params.x59}}'}}\nparams:\n  x0: ''", "  THIS: '{{params.LAST}}{{params.LAST}}'"):       "100,000 substitutions",
		doubling("resources: {a: {tags: '{{params.x59}}'}}\nparams:\n  x0: []", "  THIS: ['{{params.LAST}}', '{{params.LAST}}']"): "1,000,000 items",
		"resources: &self {a: {type: composite, resources: *self}}":                                                               "contains itself",
		"includes: [state.yaml]\nresources: {}":                                                                                   "includes itself",
		"resources: {a: {type: recipe, recipe: self}}":                                                                            "recipe self includes itself",
		"resources: {a: {type: recipe, recipe: x59}}":                                                                             "1,000,000",
		"resources: {a: {type: file, path: /a, source: huge}}":                                                                    "256 MiB",
		"resources: " + strings.Repeat("{a: {type: composite, resources: ", 65) + "{}" + strings.Repeat("}}", 65):                 "64 levels",
		"resources: {a: {type: composite, " + items(2000) + ", resources: {b: {" + task + ", " + items(2000) + "}}}}":             "1,000,000 units",
		"resources: {a: {type: composite, resources: {u: {" + task + ", " + items(4000) + "}}}, b: {type: composite, depends_on: [a], resources: {u: {" +
			task + ", " + items(4000) + "}}}}": "10,000,000 edges",
	} {
		p := newProject(t, manifest)
		p.write("recipes/self.yaml", "resources: {a: {type: recipe, recipe: self}}")
		p.write("recipes/x0.yaml", "resources: {a: {"+task+"}}")
		for i := 1; i < 60; i++ {
			p.write(fmt.Sprintf("recipes/x%d.yaml", i), fmt.Sprintf("resources: {a: {type: recipe, recipe: x%d}, b: {type: recipe, recipe: x%[1]d}}", i-1))
		}
		p.write("huge", "")
		testbed.Must(t, os.Truncate(p.path("huge"), 300<<20))
		p.command("sh", "-c", "ulimit -d 262144; ulimit -t 20; exec state load").ends(1, want)
	}
}
