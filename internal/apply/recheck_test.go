package apply_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

const webTier = `
machines: {a: {exec: [env], roles: [web]}, b: {exec: [env], roles: [web]}, z: {exec: [env]}}
resources:
  conf: {type: file, machine: 'role:web', path: '{{machine.name}}.conf', content: CONFIG}
  reload: {type: task, machine: 'role:web', triggers: [conf], command: 'cp {{machine.name}}.conf {{machine.name}}.live'}
`

const healthy = `
  healthy: {type: task, machine: 'role:web', depends_on: [reload], settle: 0,
            completion_check: 'grep -q good {{machine.name}}.live'}`

// rollOut loads the web tier with a config and more resources, and applies it one machine at a time.
func rollOut(t *testing.T, p *fixture.Project, config, more string) *apply.Summary {
	t.Helper()
	p.Load(strings.Replace(webTier, "CONFIG", config, 1) + more)
	return run(t, p, apply.Options{Serial: "1"})
}

func TestARolloutStopsAtACheckThatPassedBefore(t *testing.T) {
	p := newProject(t)
	rollOut(t, p, "good", healthy)
	wantSteps(t, rollOut(t, p, "good-too", healthy),
		"conf@a update done", "conf@b update done", "reload@a update done", "reload@b update done",
		"healthy@a check done", "healthy@b check done")

	wantSteps(t, rollOut(t, p, "bad", healthy),
		"conf@a update done", "conf@b update blocked", "reload@a update done", "reload@b update blocked",
		"healthy@a check failed")
	p.Want("select subject, detail from problems where kind = 'failed-apply'", "healthy@a|exit 1")

	// Trying again must not take it one machine further.
	rollOut(t, p, "bad", healthy)
	wantFile(t, p, "b.live", "good-too")

	rollOut(t, p, "good-again", healthy)
	wantFile(t, p, "b.live", "good-again")
	p.Want("select count(*) from problems", "0")
}

func TestACheckOfAllMachinesIsRunAfterEachBatch(t *testing.T) {
	const fromOutside = `
  between: {type: task, command: 'true', depends_on: [reload]}
  site: {type: task, depends_on: [between], settle: 0, completion_check: '! grep -q bad ?.live'}`
	p := newProject(t)
	rollOut(t, p, "good", fromOutside)
	if outcome := rollOut(t, p, "bad", fromOutside).Outcome(); outcome != ledger.OutcomeFailed {
		t.Errorf("the apply is %s", outcome)
	}
	wantFile(t, p, "b.live", "good")
}

func TestAStepWaitsForTheCheckBeforeItToBeRunAgain(t *testing.T) {
	const announce = healthy + `
  announce: {type: file, machine: a, depends_on: [healthy], path: announced, content: `
	p := newProject(t)
	rollOut(t, p, "good", announce+"one}")
	rollOut(t, p, "bad", announce+"two}")
	wantFile(t, p, "announced", "one")
}

func TestACheckHasTimeToSettleAndOnlyItsLastVerdictCounts(t *testing.T) {
	const manifest = `
resources:
  restart: {type: task, command: 'echo "VERSION"; rm -f tries'}
  up: {type: task, depends_on: [restart], completion_check: 'echo >>tries; test $(wc -l <tries) -gt 2'}`
	p := newProject(t)
	p.Load(manifest)
	wantSteps(t, run(t, p, apply.Options{}), "restart create done", "up check skipped")
	p.Load(strings.Replace(manifest, "VERSION", "2", 1))
	wantSteps(t, run(t, p, apply.Options{}), "restart update done", "up check done")
	p.Want("select distinct verdict from check_history", "pass")
}

func TestAnOldFailureThatHasNothingToDoWithARolloutDoesNotStopIt(t *testing.T) {
	const disk = `
  disk: {type: task, machine: 'role:web', completion_check: 'test ! -e full'}`
	p := newProject(t)
	rollOut(t, p, "one", disk+"\n  old: {type: file, machine: a, path: old, content: x}")

	p.Write("full", "")
	p.Observe()
	for _, config := range []string{"two", "three"} { // by the second, it has failed in an apply too
		rollOut(t, p, config, disk)
		wantFile(t, p, "b.live", config)
	}
	wantFile(t, p, "old", "(missing)")
}

func TestACheckIsNotExpectedToPassBeforeWhatItNeedsIsBuilt(t *testing.T) {
	p := newProject(t)
	p.Load(strings.Replace(webTier, "CONFIG", "good", 1) + healthy)
	onlyConf := apply.Options{Plan: planner.Options{Targets: []string{"conf@a"}}}
	wantSteps(t, run(t, p, onlyConf), "conf@a create done")
}

const fromBalancer = `
  site: {type: task, machine: z, depends_on: [reload], settle: 0, completion_check: '! grep -q bad ?.live'}`

func TestTryingAgainTakesABadChangeNoFurther(t *testing.T) {
	const cannotLook = `
  healthy: {type: task, machine: 'role:web', depends_on: [reload], settle: 0, unknown_exit_codes: [1],
            completion_check: 'grep -q good {{machine.name}}.live'}`
	const withStepAfter = fromBalancer + `
  announce: {type: task, machine: z, command: 'true', triggers: [reload], depends_on: [site]}`
	for name, c := range map[string]struct {
		checks  string
		targets []string
	}{
		"one check of all machines":  {checks: fromBalancer},
		"a step waits for the check": {checks: withStepAfter},
		"the check can't look":       {checks: cannotLook},
		"the check isn't selected":   {checks: healthy, targets: []string{"conf"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			rollOut(t, p, "good", c.checks)
			rollOut(t, p, "bad", c.checks)
			again := run(t, p, apply.Options{Serial: "1", Plan: planner.Options{Targets: c.targets}})
			if again.Outcome() == ledger.OutcomeOK {
				t.Error("the second try went well")
			}
			wantFile(t, p, "b.live", "good")

			for _, mended := range []string{"good", "good-too"} {
				rollOut(t, p, "bad", c.checks)
				rollOut(t, p, mended, c.checks)
				wantFile(t, p, "a.live", mended)
				wantFile(t, p, "b.live", mended)
				p.Want("select count(*) from problems where subject not like 'conf@%'", "0")
			}
		})
	}
}

func TestACheckThatAnInterruptedApplyLeftOutIsUnknownAndGuardsTheRest(t *testing.T) {
	p := newProject(t)
	rollOut(t, p, "good", healthy)
	p.Load(strings.Replace(webTier, "CONFIG", "bad", 1) + healthy)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	work, err := apply.Prepare(ctx, p.Store, apply.Options{Serial: "1"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = work.Run(ctx, func(r apply.Result) {
		if r.ID == "reload@a" && r.Outcome == apply.Done {
			interrupt()
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	p.Want("select kind, detail from problems where subject = 'healthy@a'",
		"unknown|not checked since an apply changed what it depends on")

	rollOut(t, p, "bad", healthy)
	wantFile(t, p, "b.live", "good")
}

func TestACheckThatFailedByItselfDoesNotGuardWhatItDependsOn(t *testing.T) {
	const manifest = `
machines: {a: {exec: [env]}, b: {exec: [env]}}
resources:
  conf: {type: file, machine: WHERE, path: '{{machine.name}}.conf', content: x}
  disk: {type: task, machine: a, depends_on: [conf], settle: 0, completion_check: 'test ! -e full'}`
	p := newProject(t)
	p.Load(strings.Replace(manifest, "WHERE", "a", 1))
	run(t, p, apply.Options{})
	p.Write("full", "")
	p.Observe()
	run(t, p, apply.Options{})

	p.Load(strings.Replace(manifest, "WHERE", "all", 1))
	run(t, p, apply.Options{Serial: "1"})
	wantFile(t, p, "b.conf", "x")
}

func TestABadFileIsTakenOutBeforeTheCheckThatItFails(t *testing.T) {
	const manifest = `
resources:
  site: {type: file, for_each: [SITES], path: '{{item}}.site', content: '{{item}}'}
  lint: {type: task, depends_on: [site], settle: 0, completion_check: '! grep -q bad *.site'}
  reload: {type: task, triggers: [site], depends_on: [lint], command: 'cat *.site >live'}`
	p := newProject(t)
	for _, sites := range []string{"good", "good, bad", "good"} {
		p.Load(strings.Replace(manifest, "SITES", sites, 1))
		run(t, p, apply.Options{})
	}
	wantFile(t, p, "bad.site", "(missing)")
	p.Want("select count(*) from problems", "0")
}

func TestACheckLogsInAgainUntilItHasSettled(t *testing.T) {
	p := newProject(t)
	p.Write("login", `if [ -e down ]; then echo >>refused; [ $(wc -l <refused) -lt 3 ] || mv down booted; exit 255; fi
echo $$ >session; exec "$@"`)
	p.Load(`
machines: {web1: {exec: [sh, login]}}
resources:
  restart:
    type: task
    machine: web1
    command: touch restarting
    completion_check: 'test ! -e restarting || { mv restarting down; kill -9 $(cat session); }; test -e booted'
    settle: 1m`)
	wantSteps(t, run(t, p, apply.Options{}), "restart@web1 create done")
	p.Want("select verdict from units", "pass")
}

func TestARebootRefusesThisMachineHoweverItIsReached(t *testing.T) {
	for _, machine := range []string{"transport: local", "exec: [env]"} {
		p := newProject(t)
		// Were it not refused, these are what it would find.
		for _, program := range []string{"systemctl", "reboot"} {
			testbed.Write(t, p.Path("bin/"+program), "#!/bin/sh\necho running; exit 1", 0o755)
		}
		t.Setenv("PATH", p.Path("bin")+":"+os.Getenv("PATH"))
		p.Load("machines: {here: {" + machine + "}}\nresources: {reboot: {type: reboot, machine: here}}")
		wantDetail(t, run(t, p, apply.Options{Force: true}), "refused: state runs on this machine")
	}
}
