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
	"github.com/state/state/internal/testbed/fixture"
)

// Each script stops at a point while the file hold-POINT exists, and fails there while fail-POINT does.
const restartManifest = `
params:
  at: 'at() { [ ! -e fail-$1 ] || exit 1; while [ -e hold-$1 ]; do touch at-$1; sleep 0.02; done; };'
resources:
  conf:
    type: task
    completion_check: "{{params.at}} if [ -e conf ]; then at check-after; else at check-first; exit 1; fi"
    command: "{{params.at}} at before-write; touch conf; at after-write"
  between: {type: task, completion_check: "{{params.at}} at between", command: "false", depends_on: [conf]}
  service:
    type: task
    completion_check: "{{params.at}} at service-check"
    command: "{{params.at}} at before-restart; ls conf >> restarts; at after-restart"
    triggers: [conf]
    depends_on: [between]`

// drifted returns a project whose conf has to be written again, which owes service a restart.
func drifted(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, restartManifest)
	p.write("conf", "")
	p.run(0, "observe")
	p.shell("rm conf")
	p.run(0, "observe")
	return p
}

func (p *project) applyOnceNothingIsAlive() {
	p.t.Helper()
	testbed.Eventually(p.t, "an apply finds no earlier run alive", func() bool {
		apply := p.start("apply", "--refresh", "--yes")
		err := apply.Wait()
		if err != nil && !strings.Contains(apply.output.String(), "lock is held") {
			p.t.Fatalf("%v\n%s", err, &apply.output)
		}
		return err == nil
	})
}

func TestRestartIsPaidOnceThroughAFailureAndAnObserver(t *testing.T) {
	p := drifted(t)
	p.write("fail-between", "")
	p.run(1, "apply --refresh --yes", "It blocked service@localhost")
	p.shell("rm fail-between")
	p.run(0, "observe", "3 pass")
	p.run(0, "why service", "has yet to run after a trigger")
	p.wantFile("restarts", "(missing)")
	p.run(0, "apply --yes")
	p.run(0, "apply --refresh --yes", "Nothing to do")
	p.wantFile("restarts", "conf\n")
}

func TestRestartSurvivesAKillAtEachPoint(t *testing.T) {
	points := []string{
		"check-first", "before-write", "after-write", "check-after", "service-check", "before-restart", "after-restart",
	}
	for _, point := range points {
		t.Run(point, func(t *testing.T) {
			p := drifted(t)
			p.write("hold-"+point, "")
			apply := p.start("apply", "--yes")
			p.awaitFile("at-" + point)
			p.run(1, "apply --yes", "another apply is running")
			apply.signal(syscall.SIGKILL).ends(-1)
			if !strings.Contains(point, "check") {
				p.want("select count(*) from units where condition = 'failed'", "1")
				p.run(1, "apply --yes", "lock is held", "through its process")
			}
			p.shell("rm hold-*")
			p.applyOnceNothingIsAlive()
			if !strings.HasPrefix(p.read("restarts"), "conf\n") {
				t.Errorf("restarts: %q", p.read("restarts"))
			}
			p.run(0, "plan --refresh --exit-code")
			p.want("select count(*) from runs where outcome is null", "0")
			p.want("select count(*) from applies where outcome is null", "0")
		})
	}
}

func TestInterruptFailsTheRunningStep(t *testing.T) {
	p := drifted(t)
	p.write("hold-before-write", "")
	apply := p.start("apply", "--yes")
	p.awaitFile("at-before-write")
	apply.signal(syscall.SIGINT).ends(1, "may still be running", "1 failed, 1 blocked")
	p.want("select outcome from runs where kind = 'apply'", "failed")
	p.shell("rm hold-*")
	p.applyOnceNothingIsAlive()
	p.wantFile("restarts", "conf\n")
}

func TestInterruptBeforeTheSecondCheckEndsIsNoSuccess(t *testing.T) {
	p := drifted(t)
	p.write("hold-check-after", "")
	apply := p.start("apply", "--yes")
	p.awaitFile("at-check-after")
	apply.signal(syscall.SIGINT).ends(1, "1 failed")
	p.want("select id from units where condition = 'failed'", "conf@localhost")
}

func TestApplyRunsWhatItPlannedWhateverIsLoaded(t *testing.T) {
	t.Parallel()
	const gate = "  gate: {type: task, command: 'touch began; until [ -e go ]; do sleep 0.02; done'}\n"
	p := newProject(t, "resources:\n"+gate+`
  edited: {type: file, path: edited, content: planned, depends_on: [gate]}
  dropped: {type: file, path: dropped, content: planned, depends_on: [gate]}
  daemon: {type: task, command: "(until [ -e stop ]; do echo alive; sleep 0.02; done; touch survived) &"}
  slow: {type: task, command: sleep 600, timeout: 1, depends_on: [edited, dropped]}`)
	apply := p.start("apply", "--yes")
	p.awaitFile("began")
	p.manifest("resources:\n" + gate + "  edited: {type: file, path: edited, content: later}")
	p.run(0, "load")
	p.write("go", "")
	apply.ends(1, "4 done", "slow@localhost: timeout")
	p.wantFile("edited", "planned")
	p.want("select id, condition from units where type = 'file' order by id",
		"dropped@localhost|ghost; edited@localhost|changed")
	p.write("stop", "")
	p.awaitFile("survived")
	p.run(0, "apply --yes")
	p.wantFile("edited", "later")
	p.wantFile("dropped", "(missing)")
}

// A world is a manifest of files and tasks that changes at random. Each resource claims one slot, which is a file.
type world struct {
	*project
	random   *rand.Rand
	machine  string
	names    [6]string // by slot; empty where no resource claims it
	versions [6]int
}

func slotFile(slot int) string { return fmt.Sprint("slot", slot) }

// holdsTask says whether a slot's file is a task's artifact, and so empty. The others are resources of type file.
func holdsTask(slot int) bool { return slot%2 == 1 }

// act does one thing at random.
func (w *world) act() {
	switch w.random.IntN(9) {
	case 0:
		w.run(0, "observe")
	case 1:
		_ = os.Remove(w.path(slotFile(w.random.IntN(len(w.names)))))
	case 2, 3:
		w.keepsClaimedFiles(w.killAnApply)
	case 4:
		w.keepsClaimedFiles(w.applyOnceNothingIsAlive)
	default:
		w.edit()
	}
}

func (w *world) edit() {
	slot := w.random.IntN(len(w.names))
	name := fmt.Sprint("r", w.random.Uint32())
	switch w.random.IntN(5) {
	case 0:
		w.names[slot] = ""
	case 1:
		w.versions[slot]++
	case 2:
		w.machine = name
	default: // add it, or rename it
		w.names[slot] = name
	}
	w.writeManifest()
}

// writeManifest makes each resource the trigger of the next.
func (w *world) writeManifest() {
	text := "machines: {" + w.machine + ": {transport: local}}\nresources: {\n"
	previous := ""
	for slot, name := range w.names {
		if name == "" {
			continue
		}
		text += fmt.Sprintf("  %s: {%s, machine: %s, triggers: [%s]},\n", name, w.spec(slot), w.machine, previous)
		previous = name
	}
	w.manifest(text + "}")
}

func (w *world) spec(slot int) string {
	format := "type: file, path: %s, content: '%d'"
	if holdsTask(slot) {
		format = "type: task, output_artifacts: [%s], command: 'touch %[1]s # %d', destroy: rm -f %[1]s"
	}
	return fmt.Sprintf(format, slotFile(slot), w.versions[slot])
}

func (w *world) killAnApply() {
	apply := w.start("apply", "--yes", "--ghosts", []string{"first", "last"}[w.random.IntN(2)])
	time.Sleep(time.Duration(w.random.IntN(150)) * time.Millisecond)
	_ = apply.signal(syscall.SIGKILL).Wait()
	testbed.Eventually(w.t, "the cut-off step ends", func() bool {
		return w.shell("ls state-*.pid 2>/dev/null || true") == ""
	})
}

// keepsClaimedFiles holds that whatever a live unit claims, and that was there before an apply, is still there.
func (w *world) keepsClaimedFiles(apply func()) {
	var there []string
	for slot, name := range w.names {
		if name != "" && w.read(slotFile(slot)) != "(missing)" {
			there = append(there, slotFile(slot))
		}
	}
	apply()
	for _, file := range there {
		if w.read(file) == "(missing)" {
			w.t.Fatalf("%s was removed under\n%s", file, w.read("state.yaml"))
		}
	}
}

func (w *world) wantEveryClaimedFile() {
	for slot, name := range w.names {
		if name == "" {
			continue
		}
		content := fmt.Sprint(w.versions[slot])
		if holdsTask(slot) {
			content = ""
		}
		w.wantFile(slotFile(slot), content)
	}
}

func TestRandomHistoriesConverge(t *testing.T) {
	for seed := range fixture.Seeds(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{project: newProject(t, "resources: {}"), random: rand.New(rand.NewPCG(seed, 0)), machine: "m"}
			for range 50 {
				w.act()
			}
			w.keepsClaimedFiles(w.applyOnceNothingIsAlive)
			w.run(0, "plan --refresh --exit-code")
			w.wantEveryClaimedFile()
		})
	}
}

func TestAStepIsNotCalledFailedUntilItsApplyHasDied(t *testing.T) {
	p := drifted(t)
	p.write("hold-before-write", "")
	apply := p.start("apply", "--yes")
	p.awaitFile("at-before-write")
	p.want("select condition from units where id = 'conf@localhost'", "applying")
	p.want("select count(*) from problems where kind = 'failed-apply'", "0")
	p.run(0, "status", "1 applying")
	apply.signal(syscall.SIGKILL).ends(-1)
	p.want("select subject from problems where kind = 'failed-apply'", "conf@localhost")
	p.shell("rm hold-*")
	p.applyOnceNothingIsAlive()
}

func TestFilesAreWrittenToTheEndOnceTheApplyIsKilled(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	const slowSync = "#!/bin/sh\ncase $* in *.state-*) touch began; until [ -e go ]; do sleep 0.02; done ;; esac\n"
	testbed.Write(t, p.dir+"/bin/sync", slowSync, 0o755)
	p.manifest(`
machines: {box: {exec: [env, "PATH=` + p.dir + `/bin:/usr/bin:/bin"]}}
resources:
  a: {type: file, machine: box, path: a, content: ours}
  b: {type: file, machine: box, path: b, content: ours}`)
	p.write("a", "theirs")
	apply := p.start("apply", "--yes")
	p.awaitFile("began")
	apply.signal(syscall.SIGKILL).ends(-1)
	p.write("go", "")
	p.awaitFile("b")
	p.wantFile("a", "ours")
}

func TestADebtBeyondTheChosenMachinesIsPaidOnceByAnyStore(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
name: shop
machines: {app: {exec: [env, M=app]}, lb: {exec: [env, M=lb]}}
resources:
  conf: {type: file, machine: app, path: conf, content: ours}
  reload: {type: task, machine: lb, command: "echo >>reloads", triggers: [conf]}`)
	p.run(0, "apply --yes")
	p.write("conf", "drift")
	p.run(0, "apply --yes --machine app")
	p.run(0, "--db other.db apply --yes", "1 done")
	p.run(0, "apply --yes", "Nothing to do")
	p.wantFile("reloads", "\n\n")
}
