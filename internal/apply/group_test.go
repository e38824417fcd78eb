package apply_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// manyFiles is f00, f01 and so on, in the folder site, and a reload that they all trigger.
func manyFiles(count int, content string) string {
	manifest := "resources:\n"
	var names []string
	for i := range count {
		name := fmt.Sprintf("f%02d", i)
		manifest += fmt.Sprintf("  %s: {type: file, path: site/%[1]s, content: %s-%[1]s}\n", name, content)
		names = append(names, name)
	}
	triggers := strings.Join(names, ", ")
	return manifest + "  reload: {type: task, command: 'echo >>reloads', triggers: [" + triggers + "]}\n"
}

// wrap puts some shell before each run of a program on the host.
func wrap(t *testing.T, p *fixture.Project, program, before string) {
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", before, testbed.Program(t, program))
	testbed.Write(t, p.Path("bin/"+program), script, 0o755)
	t.Setenv("PATH", p.Path("bin")+":"+os.Getenv("PATH"))
}

func TestFilesShareTheirSyncsAndEachIsOnTheDiskBeforeItsRename(t *testing.T) {
	p := newProject(t)
	p.Load(manyFiles(70, "one"))
	log := p.Path("programs")
	wrap(t, p, "sync", `echo "sync $*" >>`+log)
	wrap(t, p, "mv", `echo "mv $*" >>`+log)
	if counts := run(t, p, apply.Options{}).Counts(); !strings.HasPrefix(counts, "71 done") {
		t.Fatal(counts)
	}
	synced := map[string]bool{}
	syncs, renames := 0, 0
	for line := range strings.Lines(p.Read("programs")) {
		words := strings.Fields(line)
		switch {
		case words[0] == "sync":
			syncs++
			for _, path := range words {
				synced[path] = true
			}
		case strings.Contains(words[3], "site/f"):
			renames++
			synced["./site/"] = false
			if !synced[words[2]] {
				t.Errorf("%s was renamed before it was synced", words[3])
			}
		}
	}
	if renames != 70 || syncs > 15 || !synced["./site/"] {
		t.Errorf("%d renames, %d syncs, and the folder's last:\n%s", renames, syncs, p.Read("programs"))
	}
	wantFile(t, p, "site/f69", "one-f69")
	wantFile(t, p, "reloads", "\n")
	p.Want("select count(*) from units where condition <> 'current'", "0")
}

func TestEachFileOfAGroupHasItsOwnOutcome(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  a: {type: file, path: a, content: a}
  b: {type: file, path: b, content: b}
  c: {type: file, path: c, content: c, owner: no-such-user}
  d: {type: file, path: d, content: d}
  e: {type: file, path: e, content: e, mode: "0600"}
  f: {type: file, path: f, content: "{{secrets.unset}}"}
  g: {type: file, path: deep/er/g, content: g}
  h: {type: file, path: h, content: h}
  after-c: {type: task, command: 'true', depends_on: [c]}
  reload: {type: task, command: 'echo >>reloads', triggers: [b]}`)
	p.Record("deployed", "reload")
	testbed.Write(t, p.Path("a/inside"), "", 0o644)
	testbed.Write(t, p.Path("b"), "b", 0o644)
	testbed.Write(t, p.Path("d"), "theirs", 0o644)
	testbed.Write(t, p.Path("e"), "e", 0o644)
	summary := run(t, p, apply.Options{})
	wantSteps(t, summary, "a create failed", "b create skipped", "c create failed", "d create done", "e create done",
		"f create blocked", "g create done", "h create done", "after-c create blocked", "reload update skipped")
	for i, want := range map[int]string{0: "is a directory", 2: "no-such-user", 3: "kept a copy", 5: "unset"} {
		if detail := summary.Steps[i].Detail; detail == nil || !strings.Contains(*detail, want) {
			t.Errorf("%s doesn't say %q: %v", summary.Steps[i].ID, want, detail)
		}
	}
	wantFile(t, p, "c", "(missing)")
	wantFile(t, p, "reloads", "(missing)")
	entries, err := os.ReadDir(p.Path("."))
	testbed.Must(t, err)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".state-") {
			t.Errorf("%s is left", entry.Name())
		}
	}

	cleanUp(t, p)
	left := map[string]string{"b": "b", "d": "d", "e": "e", "deep/er/g": "(missing)", "h": "(missing)"}
	for name, want := range left {
		wantFile(t, p, name, want)
	}
}

func TestASyncThatFailsFailsOnlyItsFile(t *testing.T) {
	p := newProject(t)
	p.Load(manyFiles(3, "one"))
	wrap(t, p, "sync", `for f; do case $f in */.state-*)
		if [ "$(cat "$f")" = one-f01 ]; then echo 'Input/output error'; exit 1; fi ;; esac; done`)
	wantSteps(t, run(t, p, apply.Options{}),
		"f00 create done", "f01 create failed", "f02 create done", "reload create blocked")
	wantFile(t, p, "site/f01", "(missing)")
}

func TestASyncThatFailsOnlyOnceIsNotTrusted(t *testing.T) {
	const failOnce = `case $* in *%s*) [ -e failed ] || { touch failed; echo 'Input/output error'; exit 1; } ;; esac`
	t.Run("of the staged files", func(t *testing.T) {
		p := newProject(t)
		p.Load(manyFiles(2, "one"))
		wrap(t, p, "sync", "[ -e failed ] || for f; do case $f in */.state-*) : >\"$f\" ;; esac; done\n"+
			fmt.Sprintf(failOnce, ".state-"))
		wantSteps(t, run(t, p, apply.Options{}), "f00 create done", "f01 create done", "reload create done")
		wantFile(t, p, "site/f01", "one-f01")
	})
	t.Run("of their names", func(t *testing.T) {
		p := newProject(t)
		p.Load(manyFiles(2, "one"))
		wrap(t, p, "sync", fmt.Sprintf(failOnce, "site/f00"))
		wantSteps(t, run(t, p, apply.Options{}), "f00 create failed", "f01 create failed", "reload create blocked")
	})
}

func TestAGroupWhoseConnectionIsLostKeepsItsDebt(t *testing.T) {
	p := newProject(t)
	p.Load("journal: false\n" + manyFiles(3, "one"))
	run(t, p, apply.Options{})
	p.Load("journal: false\n" + manyFiles(3, "two"))
	t.Run("cut", func(t *testing.T) {
		// The session's shell leads the group of all that the step has started.
		wrap(t, p, "mv", `case $3 in */f01) kill -9 0 ;; esac`)
		wantSteps(t, run(t, p, apply.Options{}),
			"f00 update failed", "f01 update failed", "f02 update failed", "reload update blocked")
	})
	wantFile(t, p, "site/f00", "two-f00")
	wantFile(t, p, "site/f01", "one-f01")
	run(t, p, apply.Options{})
	wantFile(t, p, "site/f02", "two-f02")
	wantFile(t, p, "reloads", "\n\n")
	if entries, _ := os.ReadDir(p.Path("site")); len(entries) != 3 {
		t.Errorf("staged files are left: %v", entries)
	}
}

func TestAnInterruptLetsAGroupEndAndStartsNoOther(t *testing.T) {
	p := newProject(t)
	p.Load(manyFiles(66, "one"))
	wrap(t, p, "mv", `case $3 in */f63) touch began; until [ -e go ]; do sleep 0.02; done ;; esac`)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	work := prepare(t, p, apply.Options{})
	summaries := make(chan *apply.Summary)
	go func() {
		summary, _ := work.Run(ctx, func(apply.Result) {})
		summaries <- summary
	}()
	testbed.Eventually(t, "the group runs", func() bool { return p.Read("began") == "" })
	interrupt()
	testbed.Write(t, p.Path("go"), "", 0o644)
	if counts := (<-summaries).Counts(); counts != "64 done, 0 skipped, 0 failed, 3 blocked" {
		t.Error(counts)
	}
}

func TestADebtIsJournalledOnceHoweverManyTriggerIt(t *testing.T) {
	p := newProject(t)
	manifest := "journal: " + p.Path("journal") + "\nresources:\n"
	const triggers = "t0, t1, t2, t3, t4, t5, t6, t7"
	for i := range 8 {
		manifest += fmt.Sprintf("  t%d: {type: task, command: 'true'}\n", i)
		manifest += fmt.Sprintf("  r%d: {type: task, command: 'echo >>log', triggers: [%s]}\n", i, triggers)
	}
	p.Load(manifest)
	run(t, p, apply.Options{})
	wantFile(t, p, "log", strings.Repeat("\n", 8))
	logs, _ := filepath.Glob(p.Path("journal/*/units.*"))
	text, err := os.ReadFile(logs[0])
	testbed.Must(t, err)
	// Each reload owes as the first trigger begins, and still as its own step does.
	if owed := strings.Count(string(text), `"owes":true`); owed != 2*8 {
		t.Errorf("%d entries owe a run:\n%s", owed, text)
	}
}

func TestADebtThatIsRecordedAsPaidMidwayIsOwedAgain(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  first: {type: task, command: 'true'}
  second: {type: task, command: 'true', depends_on: [first]}
  reload: {type: task, command: 'echo >>reloads', triggers: [first, second]}`)
	_, err := prepare(t, p, apply.Options{}).Run(t.Context(), func(r apply.Result) {
		if r.ID == "first@localhost" && r.Outcome == apply.Done {
			p.Record("deployed", "reload")
		}
	})
	testbed.Must(t, err)
	wantFile(t, p, "reloads", "\n")
}

func TestADestroyRemovesWhatAKilledStepHasStaged(t *testing.T) {
	p := newProject(t)
	p.Load("journal: false\n" + manyFiles(2, "one"))
	run(t, p, apply.Options{})
	p.Load("journal: false\n" + manyFiles(2, "two"))
	t.Run("cut", func(t *testing.T) {
		wrap(t, p, "mv", `kill -9 0`)
		run(t, p, apply.Options{})
	})
	cleanUp(t, p)
	if entries, _ := os.ReadDir(p.Path("site")); len(entries) != 0 {
		t.Errorf("left: %v", entries)
	}
}

func TestNewFilesGetTheirOwnModesOrFailAlone(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  a: {type: file, path: a, content: a}
  b: {type: file, path: b, content: b, mode: "0600"}
  c: {type: file, path: c, content: c, mode: "4755"}
  d: {type: file, path: d, content: d, mode: "0666"}
  e: {type: file, path: e, content: e, mode: "0600"}`)
	wrap(t, p, "chmod", `case $1 in *666) echo 'Operation not permitted'; exit 1 ;; esac`)
	wantSteps(t, run(t, p, apply.Options{}),
		"a create done", "b create done", "c create done", "d create failed", "e create done")
	for name, want := range map[string]os.FileMode{"a": 0o644, "b": 0o600, "c": 0o755 | os.ModeSetuid, "e": 0o600} {
		info, err := os.Stat(p.Path(name))
		testbed.Must(t, err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
	if left, _ := filepath.Glob(p.Path(".state-*")); len(left) > 0 || p.Read("d") != "(missing)" {
		t.Errorf("d or %v is left", left)
	}
}

func TestUnitsThatShareAFileAreAllDone(t *testing.T) {
	p := newProject(t)
	testbed.Must(t, os.Symlink(".", p.Path("link")))
	p.Load(`
resources:
  a: {type: file, path: shared, content: same}
  b: {type: file, path: link/shared, content: same}
  c: {type: file, path: shared, content: same}`)
	wantSteps(t, run(t, p, apply.Options{}), "a create done", "b create done", "c create skipped")
	wantFile(t, p, "shared", "same")
}
