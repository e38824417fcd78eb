package planner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func TestProperties(t *testing.T) {
	for seed := range fixture.Seeds(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			g := randomGraph(random)
			p := g.store(t)
			twin := g.shuffled(random).store(t)
			for _, operation := range []string{"update", "destroy", "recreate", "refresh"} {
				options := planner.Options{
					Operation: operation,
					Targets:   g.ids(pick(random, g...).Name, pick(random, g...).Name, pick(random, g...).Name),
				}
				plan, err := p.Plan(options)
				testbed.Must(t, err)
				checkShuffled(t, twin, plan, options)
				for _, phase := range plan.Phases {
					checkOrder(t, g, phase)
					checkChain(t, p, phase.Steps[len(phase.Steps)/2], options)
				}
			}
			checkConverges(t, p)
		})
	}
}

func (g graph) shuffled(random *rand.Rand) graph {
	shuffled := slices.Clone(g)
	random.Shuffle(len(g), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled
}

// needs lists the ids of all that a unit depends on, at any distance.
func (g graph) needs(name string) map[string]bool {
	all := map[string]bool{}
	for _, other := range g.named(name).dependencies() {
		all[g.id(other)] = true
		maps.Copy(all, g.needs(other))
	}
	return all
}

func asJSON(plan *planner.Plan) string {
	text, _ := json.Marshal(plan)
	return string(text)
}

// checkShuffled holds that the order of the manifest and of the targets doesn't matter.
func checkShuffled(t *testing.T, twin *fixture.Project, plan *planner.Plan, options planner.Options) {
	options.Targets = slices.Clone(options.Targets)
	slices.Reverse(options.Targets)
	other, err := twin.Plan(options)
	testbed.Must(t, err)
	other.Targets = plan.Targets
	if asJSON(plan) != asJSON(other) {
		t.Errorf("shuffling changed the plan:\n%s\n%s", asJSON(plan), asJSON(other))
	}
}

// checkOrder holds that a step comes after all that it needs, or in a destroy before.
func checkOrder(t *testing.T, g graph, phase planner.Phase) {
	for _, step := range phase.Steps {
		needs := g.needs(nameOf(step.ID.String()))
		for _, other := range phase.Steps {
			inOrder := other.Wave < step.Wave
			if phase.Phase == "destroy" {
				inOrder = other.Wave > step.Wave
			}
			if needs[other.ID.String()] && !inOrder {
				t.Errorf("%s: %s is in wave %d, and needs %s of wave %d",
					phase.Phase, step.ID, step.Wave, other.ID, other.Wave)
			}
		}
	}
}

// checkChain holds that a step has an unbroken chain from a target.
func checkChain(t *testing.T, p *fixture.Project, step planner.Step, options planner.Options) {
	var chain []planner.Link
	err := p.Store.Read(t.Context(), func(tx *db.Tx) (err error) {
		chain, err = planner.Why(tx, step.ID.String(), options)
		return err
	})
	if err != nil || len(chain) == 0 {
		t.Fatalf("%s has no chain: %v", step.ID, err)
	}
	if !slices.Contains(options.Targets, chain[0].ID) || chain[len(chain)-1].ID != step.ID.String() {
		t.Fatalf("the chain doesn't lead from a target to %s: %+v", step.ID, chain)
	}
	for i, link := range chain[1:] {
		if *link.Cause != chain[i].ID {
			t.Errorf("%s: the chain breaks at %s", step.ID, link.ID)
		}
	}
}

// checkConverges holds that nothing is left to do once every step is recorded.
func checkConverges(t *testing.T, p *fixture.Project) {
	plan, err := p.Plan(planner.Options{})
	testbed.Must(t, err)
	for _, phase := range plan.Phases {
		outcome := "deployed"
		if phase.Phase == "destroy" {
			outcome = "destroyed"
		}
		for _, step := range phase.Steps {
			p.Record(outcome, step.ID.String())
		}
	}
	plan, err = p.Plan(planner.Options{})
	if err != nil || len(plan.Phases) > 0 {
		t.Errorf("after recording every step: %s, %v", asJSON(plan), err)
	}
}
