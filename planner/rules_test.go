package planner_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

// operations has update more than once, since it has the most options.
var operations = []string{
	planner.Update, planner.Update, planner.Update, planner.Refresh, planner.Destroy, planner.Recreate, planner.Preview,
}

func TestRandomPlansFollowTheRules(t *testing.T) {
	for seed := range fixture.Seeds(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			p, g := storeWithEveryCondition(t, random)
			for _, operation := range slices.Repeat(operations, 6) {
				compareWithModel(t, p, g, randomOptions(random, g, operation))
			}
		})
	}
}

// storeWithEveryCondition draws graphs until the store itself shows all six conditions.
func storeWithEveryCondition(t *testing.T, random *rand.Rand) (*fixture.Project, graph) {
	var missing []string
	for range 20 {
		g := randomGraph(random).withSomeManual(random)
		p := g.store(t)
		g.takeConditionsFrom(p)
		missing = slices.DeleteFunc(slices.Clone(conditions), func(condition string) bool {
			return len(g.idsWith(condition)) > 0
		})
		if len(missing) == 0 {
			return p, g
		}
	}
	t.Fatalf("no graph has all conditions: the last lacks %v", missing)
	return nil, nil
}

// takeConditionsFrom is needed because an edit also changes the units that the edited one triggers.
func (g graph) takeConditionsFrom(p *fixture.Project) {
	stored := map[string]string{}
	for row := range strings.SplitSeq(p.Rows("select id, condition from units"), "; ") {
		id, condition, _ := strings.Cut(row, "|")
		stored[id] = condition
	}
	for i, in := range g {
		g[i].Condition = stored[g.id(in.Name)]
	}
}

// randomOptions are valid for the operation. An empty value leaves the default.
func randomOptions(random *rand.Rand, g graph, operation string) planner.Options {
	options := planner.Options{
		Operation: operation,
		Targets:   randomTargets(random, g),
		Machines:  pick(random, nil, nil, nil, nil, []string{"m1"}, []string{"m1", "m2"}),
		Tags:      pick(random, nil, nil, nil, nil, []string{"red"}, []string{"red", "blue"}),
	}
	switch operation {
	case planner.Update, planner.Refresh:
		options.Dependencies = pick(random, "", "outdated", "all", "broken", "none")
		options.Children = pick(random, "", "outdated", "all", "partial")
	case planner.Destroy, planner.Recreate:
		options.Children = pick(random, "", "partial")
		options.NoCascade = random.IntN(4) == 0
		options.All = len(options.Targets) == 0
	case planner.Preview:
		options.Targets = []string{pick(random, g.idsWith(conditions...)...)}
	}
	if operation == planner.Update {
		options.Ghosts = pick(random, "", "last", "first", "only", "ignore")
	}
	if options.Children == "partial" && len(options.Targets) == 0 {
		options.Children = ""
	}
	return options
}

func randomTargets(random *rand.Rand, g graph) (ids []string) {
	for range pick(random, 0, 1, 1, 2, 3, 5) {
		ids = append(ids, g.id(pick(random, g...).Name))
	}
	return ids
}

func compareWithModel(t *testing.T, p *fixture.Project, g graph, options planner.Options) {
	plan, err := p.Plan(options)
	testbed.Must(t, err)
	got := describe(plan.Phases)
	want := describe(modelPlan(g, options))
	if got != want {
		t.Fatalf("%+v\n%s\nin the graph\n%s", options, udiff.Unified("model", "planner", want, got), g)
	}
}

// describe lists all that the model decides.
func describe(phases []planner.Phase) string {
	var text strings.Builder
	for _, phase := range phases {
		fmt.Fprintln(&text, phase.Phase, phase.Composites)
		for _, step := range phase.Steps {
			cause := "(no cause)"
			if step.Cause != nil {
				cause = *step.Cause
			}
			fmt.Fprintln(&text, " ", step.Wave, step.ID, step.Reason, cause)
		}
	}
	return text.String()
}

func (g graph) String() string {
	var text strings.Builder
	for _, in := range g {
		fmt.Fprintln(&text, g.id(in.Name), in.Condition, in.Tags, "depends on", in.DependsOn, "triggers", in.Triggers)
	}
	return text.String()
}
