package apply_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

// newProject keeps the copies of files out of the real home.
func newProject(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	t.Setenv("XDG_STATE_HOME", p.Path("xdg"))
	return p
}

func prepare(t *testing.T, p *fixture.Project, options apply.Options) *apply.Work {
	t.Helper()
	work, err := apply.Prepare(t.Context(), p.Store, options)
	testbed.Must(t, err)
	return work
}

func carryOut(t *testing.T, work *apply.Work) *apply.Summary {
	t.Helper()
	summary, err := work.Run(t.Context(), func(apply.Result) {})
	testbed.Must(t, err)
	return summary
}

func run(t *testing.T, p *fixture.Project, options apply.Options) *apply.Summary {
	t.Helper()
	return carryOut(t, prepare(t, p, options))
}

// wantSteps takes "ID ACTION OUTCOME" for each step, in the plan's order, with ids on localhost left bare.
func wantSteps(t *testing.T, summary *apply.Summary, want ...string) {
	t.Helper()
	var got []string
	for _, r := range summary.Steps {
		got = append(got, fmt.Sprint(strings.TrimSuffix(r.ID.String(), "@localhost"), " ", r.Action, " ", r.Outcome))
	}
	if strings.Join(got, "; ") != strings.Join(want, "; ") {
		t.Errorf(" got: %q\nwant: %q", got, want)
	}
}

func wantFile(t *testing.T, p *fixture.Project, name, want string) {
	t.Helper()
	if got := p.Read(name); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestAFailureBlocksOnlyWhatDependsOnIt(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  bad: {type: task, command: exit 7}
  between: {type: task, command: 'true', depends_on: [bad]}
  last: {type: task, command: echo ran >last, depends_on: [between]}
  other: {type: task, command: echo ran >other}`)
	p.Record("deployed", "between") // so that the order has to hold through a unit that isn't in the plan
	summary := run(t, p, apply.Options{})
	wantSteps(t, summary, "bad create failed", "other create done", "last create blocked")
	if by := summary.Steps[2].BlockedBy; by == nil || *by != "bad@localhost" {
		t.Errorf("it was blocked by %v", by)
	}
	wantFile(t, p, "last", "(missing)")
	p.Want("select outcome, detail from runs where kind = 'apply'",
		"failed|1 done, 0 skipped, 1 failed, 1 blocked")
}

func TestACheckComesFirstUnlessForced(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {done: {type: task, completion_check: 'true', command: echo ran >>log}}`)
	wantSteps(t, run(t, p, apply.Options{}), "done create skipped")
	p.Want("select origin from units", "observed")
	forced := apply.Options{Force: true, Plan: planner.Options{Targets: []string{"done"}}}
	wantSteps(t, run(t, p, forced), "done update done")
	wantFile(t, p, "log", "ran\n")
}

func TestWhatCannotBeCheckedIsNotRun(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {unsure: {type: task, completion_check: exit 2, command: echo ran >log}}`)
	summary := run(t, p, apply.Options{})
	wantSteps(t, summary, "unsure create blocked")
	if summary.Outcome() != ledger.OutcomeUnknown {
		t.Errorf("the run is %s", summary.Outcome())
	}
	wantFile(t, p, "log", "(missing)")
	p.Want("select condition from units", "undeployed")
}

func TestSerialStopsAfterTheFirstBadBatch(t *testing.T) {
	p := newProject(t)
	p.Load(`
machines: {a: {exec: [env, M=a]}, b: {exec: [env, M=b]}, c: {exec: [env, M=c]}}
resources: {step: {type: task, machine: all, command: 'echo $M >>log; [ $M != b ]'}}`)
	wantSteps(t, run(t, p, apply.Options{Serial: "1"}),
		"step@a create done", "step@b create failed", "step@c create blocked")
	wantFile(t, p, "log", "a\nb\n")
}

func TestSerialRefusesMachinesThatWaitForEachOther(t *testing.T) {
	p := newProject(t)
	p.Load(`
machines: {a: {exec: [env, M=a]}, b: {exec: [env, M=b]}}
resources:
  first: {type: task, machine: a, command: 'true'}
  second: {type: task, machine: b, command: 'true', depends_on: [first]}
  third: {type: task, machine: a, command: 'true', depends_on: [second]}`)
	_, err := apply.Prepare(t.Context(), p.Store, apply.Options{Serial: "1"})
	if err == nil || !strings.Contains(err.Error(), "the steps on a, b depend on each other") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsComeOnlyFromTheOptions(t *testing.T) {
	t.Setenv("STATE_SECRET_TOKEN", "from-the-environment")
	p := newProject(t)
	p.Load(`resources: {login: {type: task, command: "echo {{secrets.token}} | tee seen"}}`)
	wantSteps(t, run(t, p, apply.Options{}), "login create failed")
	wantSteps(t, run(t, p, apply.Options{Secrets: secret.Given(map[string]string{"TOKEN": "passed-in"})}),
		"login create done")
	wantFile(t, p, "seen", "passed-in\n")
	p.Want("select trim(output, char(10)) from applies", "********")
}

func TestAnInterruptedApplyStartsNothingMore(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {a: {type: task, command: 'true'}, b: {type: task, command: echo ran >log, depends_on: [a]}}`)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	summary, err := prepare(t, p, apply.Options{}).Run(ctx, func(r apply.Result) {
		if r.Outcome == apply.Done {
			interrupt()
		}
	})
	testbed.Must(t, err)
	wantSteps(t, summary, "a create done", "b create blocked")
	wantFile(t, p, "log", "(missing)")
}

func TestAStoredTypeThatIsUnknownStopsTheApplyWithAnError(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {a: {type: file, path: a, content: a}}`)
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(`UPDATE spec SET type = 'zone', body = '{"type":"zone","fields":{}}'`)
		return nil
	}))
	_, err := apply.Prepare(t.Context(), p.Store, apply.Options{})
	if err == nil || !strings.Contains(err.Error(), `type "zone", which this release doesn't know`) {
		t.Errorf("got %v", err)
	}
}
