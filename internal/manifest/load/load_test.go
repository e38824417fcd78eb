package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func rowsWritten(t *testing.T, p *fixture.Project) (total int) {
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) error {
		total = db.One[int](tx.Query("SELECT total_changes()"))
		return nil
	}))
	return total
}

func TestLoadWritesOnlyWhatChanged(t *testing.T) {
	text := "resources:\n  u0: {type: task, command: c0}\n"
	for i := 1; i < 200; i++ {
		text += fmt.Sprintf("  u%d: {type: task, command: c%[1]d, depends_on: [u%d]}\n", i, i-1)
	}
	p := fixture.New(t)
	p.Load(text)
	before := rowsWritten(t, p)
	if result := p.Load(text); !result.Unchanged || rowsWritten(t, p) != before {
		t.Errorf("the same text again: %+v, %d rows", result, rowsWritten(t, p)-before)
	}
	// The project, the input, the unit's state, its new and old specs, the change, and the mark of coverage twice.
	p.Load(strings.Replace(text, "c100,", "edited,", 1))
	if rowsWritten(t, p)-before != 8 {
		t.Errorf("one edit wrote %d rows", rowsWritten(t, p)-before)
	}
}

func TestGhostKeepsWhatItNeedsAndReturns(t *testing.T) {
	const whole = `
machines: {m: {addr: old.example.com}}
resources:
  base: {type: task, command: base}
  never: {type: task, command: never}
  a: {type: composite, resources: {b: {type: composite, resources: {
    unit: {type: task, machine: m, command: x, depends_on: [base]}}}}}`
	p := fixture.New(t)
	p.Load(whole)
	p.Record("deployed", "base", "a")
	p.Load("resources: {base: {type: task, command: base}}")
	p.Want("select id, parent, condition from units order by id", "a/b/unit@m|a/b|ghost; base@localhost||current")
	p.Want("select * from edges", "a/b/unit@m|base@localhost|depends_on")
	p.Want("select addr, retired from machines where name = 'm'", "old.example.com|1")
	p.Load(whole)
	p.Want("select condition, origin from units where id = 'a/b/unit@m'", "current|recorded")

	p.Load("resources: {a: {type: application}}") // with the id of the ghost's composite
	p.Record("destroyed", "*@*")
	p.Want("select id, type from instance", "a|application")
	p.Want("select count(*) from machines", "0")
}

func TestMovesCarryRecordsAndHistory(t *testing.T) {
	p := fixture.New(t)
	p.Load("machines: {old: {transport: local}}\n" +
		"resources: {a: {type: composite, machine: old, resources: {u: {type: task, completion_check: 'true'}}}}")
	p.Observe()
	const moved = `
machines: {new: {transport: local}}
moved: [{from: b, to: c/d}, {from: a, to: b}, {from: "@old", to: "@new"}, {from: never-was, to: c}]
resources: {c: {type: composite, machine: new, resources: {
  d: {type: composite, resources: {u: {type: task, completion_check: 'true'}}}}}}`
	for _, text := range []string{moved, moved + "\n# again"} {
		p.Load(text)
		p.Want("select id, parent, condition, verdict from units", "c/d/u@new|c/d|current|pass")
		p.Want("select id, machine from check_history", "c/d/u@new|new")
		p.Want("select distinct subject from changes", "c/d/u@new")
		p.Want("select name, reachable from machines", "new|1")
	}
}

func TestOneCommandIsARenameOnlyWhenItsTaskIsNew(t *testing.T) {
	const task = ": {type: task, command: up, destroy: down}"
	for next, want := range map[string]string{
		"resources: {b" + task + "}":                "destroy",
		"resources: {b" + task + ", c" + task + "}": "forget",
	} {
		p := fixture.New(t)
		p.Load("resources: {a" + task + ", b" + task + "}")
		p.Record("deployed", "*")
		p.Load(next)
		p.Load(next + "\n# again")
		plan, err := p.Plan(planner.Options{Ghosts: "only"})
		testbed.Must(t, err)
		if plan.Phases[0].Steps[0].Action != ledger.Action(want) {
			t.Errorf("%s: %s, want %s", next, plan.Phases[0].Steps[0].Action, want)
		}
	}
}
