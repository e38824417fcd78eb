package planner_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func TestDeepChainPlansWhole(t *testing.T) {
	var text strings.Builder
	text.WriteString("resources:\n  u0: {type: task, command: x}\n")
	for i := 1; i < 5000; i++ {
		fmt.Fprintf(&text, "  u%d: {type: task, command: x, triggers: [u%d]}\n", i, i-1)
	}
	p := fixture.New(t)
	p.Load(text.String())
	plan, err := p.Plan(planner.Options{Targets: []string{"u4999"}})
	testbed.Must(t, err)
	steps := plan.Phases[0].Steps
	if len(steps) != 5000 || steps[4999].Wave != 5000 || steps[0].ID != "u0@localhost" {
		t.Errorf("%d steps, from %+v", len(steps), steps[0])
	}
}

func TestRecursiveTermsScanNoTable(t *testing.T) {
	p := randomGraph(rand.New(rand.NewPCG(1, 1))).store(t)
	for _, operation := range []string{"update", "destroy"} {
		statement := shownSQL(t, p, planner.Options{Operation: operation, Targets: []string{"c0"}})
		searches := 0
		for _, detail := range explainRecursiveSteps(t, p, statement) {
			if strings.HasPrefix(detail, "SEARCH") {
				searches++
			}
			if readsWholeTable(detail) {
				t.Errorf("%s: %s", operation, detail)
			}
		}
		if searches < 8 {
			t.Errorf("%s: only %d lookups were found in the recursive step", operation, searches)
		}
	}
}

// explainRecursiveSteps returns the lines of SQLite's query plan that are beneath a recursive step.
func explainRecursiveSteps(t *testing.T, p *fixture.Project, statement string) (details []string) {
	var rows []struct {
		ID, Parent int
		Detail     string
	}
	explained := p.Query("json", "EXPLAIN QUERY PLAN "+statement)
	testbed.Must(t, json.Unmarshal([]byte(explained), &rows))
	recursive := map[int]bool{}
	for _, row := range rows {
		recursive[row.ID] = recursive[row.Parent] || row.Detail == "RECURSIVE STEP"
		if recursive[row.ID] {
			details = append(details, row.Detail)
		}
	}
	return details
}

func readsWholeTable(detail string) bool {
	// r is the one row that is being followed, and former is one ghost's list. The others are read once, into a set.
	name, _, _ := strings.Cut(strings.TrimPrefix(detail, "SCAN "), " ")
	if slices.Contains([]string{"r", "former", "target", "departed", "held", "aside"}, name) {
		return false
	}
	return strings.HasPrefix(detail, "SCAN") || strings.Contains(detail, "AUTOMATIC")
}

func TestShownSQLGivesTheSameStepsInSQLite3(t *testing.T) {
	p := randomGraph(rand.New(rand.NewPCG(1, 1))).store(t)
	for _, operation := range []string{"update", "destroy"} {
		options := planner.Options{Operation: operation, Targets: []string{"c0"}}
		plan, err := p.Plan(options)
		testbed.Must(t, err)
		var want strings.Builder
		for _, phase := range plan.Phases {
			for _, step := range phase.Steps {
				fmt.Fprintf(&want, "%s|%d|%s|%s\n", step.ID, step.Wave, step.Action, step.Reason)
			}
		}
		statement := strings.TrimSuffix(shownSQL(t, p, options), ";\n")
		query := "select id, wave, action, reason from (" + statement + ")"
		stock := testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), query)
		if stock != want.String() || stock == "" {
			t.Errorf("sqlite3 gave\n%swant\n%s", stock, &want)
		}
	}
}

// The SQL that is shown always walks the graph, and a plan of every unit doesn't.
func TestAPlanOfEveryUnitHasTheCausesOfTheWalk(t *testing.T) {
	p := fixture.New(t)
	p.Load(`
resources:
  a: {type: task, command: a, manual: true, depends_on: [c, d]}
  b: {type: task, command: b, triggers: [c]}
  c: {type: task, command: c}
  d: {type: task, command: d}
`)
	const want = "c@localhost|dependency|b@localhost\nd@localhost|child|\nb@localhost|child|\n"
	plan, err := p.Plan(planner.Options{})
	testbed.Must(t, err)
	var got strings.Builder
	for _, step := range plan.Phases[0].Steps {
		fmt.Fprintf(&got, "%s|%s|%s\n", step.ID, step.Reason, *cmp.Or(step.Cause, new("")))
	}
	query := "select id, reason, cause from (" + strings.TrimSuffix(shownSQL(t, p, planner.Options{}), ";\n") + ")"
	walked := testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), query)
	if got.String() != want || walked != want {
		t.Errorf("the plan has\n%sand the walk\n%swant\n%s", &got, walked, want)
	}
}

// shownSQL is what `plan --show-sql` prints.
func shownSQL(t *testing.T, p *fixture.Project, options planner.Options) (statement string) {
	err := p.Store.Read(t.Context(), func(tx *db.Tx) (err error) {
		statement, err = planner.SQL(tx, options)
		return err
	})
	testbed.Must(t, err)
	return statement
}
