package apply_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func destroying(targets ...string) apply.Options {
	return apply.Options{Plan: planner.Options{Operation: planner.Destroy, Targets: targets}}
}

func TestADestroyLeavesWhatAUnitThatStaysClaims(t *testing.T) {
	for name, other := range map[string]string{
		"a file":      `{type: file, path: keys/app.key, content: seed}`,
		"an artifact": `{type: task, command: 'true', output_artifacts: [keys/app.key]}`,
		"in a folder": `{type: task, command: 'true', working_dir: keys, output_artifacts: [./app.key]}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.Load(`resources: {seed: {type: file, path: keys/app.key, content: seed}, z: ` + other + `}`)
			run(t, p, apply.Options{})
			work := prepare(t, p, destroying("seed"))
			if action := work.Plan.Phases[0].Steps[0].Action; action != "forget" {
				t.Errorf("the plan says %s", action)
			}
			p.Want("select action from ("+strings.TrimSuffix(shownSQL(t, p, destroying("seed")), ";\n")+")", "forget")
			wantSteps(t, carryOut(t, work), "seed forget done")
			wantFile(t, p, "keys/app.key", "seed")
		})
	}
}

func shownSQL(t *testing.T, p *fixture.Project, options apply.Options) (statement string) {
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) (err error) {
		statement, err = planner.SQL(tx, options.Plan)
		return err
	}))
	return statement
}

func TestWhatIsDestroyedTogetherHoldsNothing(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  dir: {type: file, path: d, state: directory}
  one: {type: file, path: d/f, content: a, depends_on: [dir]}
  two: {type: file, path: d/f, content: a, depends_on: [one]}`)
	run(t, p, apply.Options{})
	wantSteps(t, run(t, p, destroying("one")), "two destroy done", "one destroy done")
	wantFile(t, p, "d/f", "(missing)")
	wantSteps(t, run(t, p, destroying("dir")), "dir destroy done") // those two are no longer in it
}

func TestTwoLiveTasksWithOneCheckAreEachDestroyed(t *testing.T) {
	p := newProject(t)
	p.Load(`
resources:
  a: {type: task, completion_check: test -e mark, command: touch mark, destroy: echo a >log}
  b: {type: task, completion_check: test -e mark, command: touch ./mark}`)
	run(t, p, apply.Options{})
	wantSteps(t, run(t, p, destroying("a")), "a destroy done")
	wantFile(t, p, "log", "a\n")
}

func TestAClaimThatIsLoadedAfterThePlanStillCounts(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {old: {type: file, path: f, content: a}}`)
	run(t, p, apply.Options{})
	p.Load(`resources: {}`)
	work := prepare(t, p, apply.Options{})
	p.Load(`resources: {new: {type: file, path: f, content: a}}`)
	wantSteps(t, carryOut(t, work), "old forget done")
	wantFile(t, p, "f", "a")
}

// Some units claim a few paths in different ways. Some of them are destroyed, by name or by leaving the manifest.
func TestRandomDestroysDoWhatThePlanSays(t *testing.T) {
	for seed := range fixture.Seeds(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newProject(t)
		var lines, staying, leaving, needed []string
		for i := range 6 {
			line, path := randomClaimant(random, i)
			lines = append(lines, line)
			if i == 0 || random.IntN(2) == 0 {
				leaving = append(leaving, fmt.Sprint("u", i))
			} else {
				staying = append(staying, line)
				needed = append(needed, path)
			}
		}
		p.Load("resources: {" + strings.Join(lines, ", ") + "}")
		run(t, p, apply.Options{Parallel: 1})
		options := destroying(leaving...)
		if seed%2 == 0 {
			p.Load("resources: {" + strings.Join(staying, ", ") + "}")
			options = apply.Options{Plan: planner.Options{Ghosts: "only"}}
		}
		wantDoneAsPlanned(t, seed, prepare(t, p, options))
		for _, path := range needed {
			if _, err := os.Stat(p.Path(path)); err != nil {
				t.Errorf("seed %d: a unit that stays needs %s: %v", seed, path, err)
			}
		}
	}
}

func randomClaimant(random *rand.Rand, number int) (line, path string) {
	path = []string{"a", "b", "d/a"}[random.IntN(3)]
	if random.IntN(2) == 0 {
		return fmt.Sprintf("u%d: {type: file, path: %s, content: x}", number, path), path
	}
	const task = `u%d: {type: task, output_artifacts: [%s],
  command: "mkdir -p d; printf x >%[2]s", destroy: rm -f %[2]s}`
	return fmt.Sprintf(task, number, path), path
}

func wantDoneAsPlanned(t *testing.T, seed uint64, work *apply.Work) {
	t.Helper()
	var planned []planner.Step
	for _, phase := range work.Plan.Phases {
		planned = append(planned, phase.Steps...)
	}
	done := carryOut(t, work).Steps
	same := func(step planner.Step, r apply.Result) bool {
		return step.ID == r.ID && step.Action == r.Action && r.Outcome == apply.Done
	}
	if len(planned) == 0 || !slices.EqualFunc(planned, done, same) {
		t.Errorf("seed %d: planned %+v\ndid %+v", seed, planned, done)
	}
}
