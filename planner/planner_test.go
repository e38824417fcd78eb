package planner_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

// An instance is one of a case's, under a bare name.
type instance struct {
	ID, Kind, Parent, Condition, Machine string
	DependsOn                            []string `json:"depends_on"`
	Triggers                             []string
}

type graph []instance

func (g graph) named(name string) instance {
	return g[slices.IndexFunc(g, func(in instance) bool { return in.ID == name })]
}

func (g graph) path(name string) string {
	if parent := g.named(name).Parent; parent != "" {
		return g.path(parent) + "/" + name
	}
	return name
}

func (g graph) ids(names ...string) (ids []string) {
	for _, name := range names {
		id := g.path(name)
		if in := g.named(name); in.Kind == "unit" && in.Machine == "" {
			id += "@localhost"
		} else if in.Kind == "unit" {
			id += "@" + in.Machine
		}
		ids = append(ids, id)
	}
	return ids
}

func (g graph) resources(parent string, edited bool) string {
	references := func(names []string) (paths string) {
		for _, name := range names {
			paths += "/" + g.path(name) + ", "
		}
		return "[" + paths + "]"
	}
	var entries []string
	for _, in := range g {
		switch _, machine, _ := strings.Cut(g.ids(in.ID)[0], "@"); {
		case in.Parent != parent || edited && in.Condition == "ghost":
		case in.Kind == "composite":
			entries = append(entries, fmt.Sprintf("%s: {type: composite, resources: %s}", in.ID, g.resources(in.ID, edited)))
		default:
			entries = append(entries, fmt.Sprintf("%s: {type: task, machine: %s, command: %s %v, destroy: x, depends_on: %s, triggers: %s}",
				in.ID, machine, in.ID, edited && in.Condition == "changed", references(in.DependsOn), references(in.Triggers)))
		}
	}
	return "{" + strings.Join(entries, ",\n ") + "}"
}

func (g graph) store(t *testing.T) *fixture.Project {
	const head = "machines: {m1: {}, m2: {}}\nresources: "
	p, outcomes := fixture.New(t), map[string][]string{}
	p.Load(head + g.resources("", false))
	for _, in := range g {
		outcomes[in.Condition] = append(outcomes[in.Condition], in.ID)
	}
	p.Record("deployed", g.ids(slices.Concat(outcomes["current"], outcomes["changed"], outcomes["ghost"])...)...)
	p.Record("failed", g.ids(outcomes["failed"]...)...)
	p.Load(head + g.resources("", true))
	return p
}

type wantedPhase struct {
	Phase      string
	Units      map[string]string
	Composites []string
}

// The cases are random graphs, answered by a separate model of the rules.
func TestAgainstTheModel(t *testing.T) {
	text, err := os.ReadFile("testdata/generated.jsonl")
	testbed.Must(t, err)
	for line := range strings.Lines(string(text)) {
		var c struct {
			Name, Operation string
			Instances       graph
			Targets         []string
			Options         struct {
				Dependencies, Children, Ghosts string
				Cascade                        *bool
			}
			Want json.RawMessage
		}
		testbed.Must(t, json.Unmarshal([]byte(line), &c))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			g, o := c.Instances, c.Options
			plan, err := g.store(t).Plan(planner.Options{
				Operation: c.Operation, Targets: g.ids(c.Targets...), Dependencies: o.Dependencies, Children: o.Children, Ghosts: o.Ghosts, NoCascade: o.Cascade != nil,
			})
			var phases []wantedPhase
			if refused := json.Unmarshal(c.Want, &phases) != nil; refused != (err != nil) {
				t.Fatalf("got %v, want %s", err, c.Want)
			} else if refused {
				return
			}
			var got, want []string
			for _, phase := range plan.Phases {
				reasons := map[string]string{}
				for _, step := range phase.Steps {
					reasons[step.ID] = step.Reason
				}
				got = append(got, fmt.Sprint(phase.Phase, reasons, phase.Composites))
			}
			for _, phase := range phases {
				reasons := map[string]string{}
				for name, reason := range phase.Units {
					reasons[g.ids(name)[0]] = reason
				}
				want = append(want, fmt.Sprint(phase.Phase, reasons, slices.Sorted(slices.Values(g.ids(phase.Composites...)))))
			}
			if !slices.Equal(got, want) {
				t.Errorf("\n got: %v\nwant: %v", got, want)
			}
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomGraph(random *rand.Rand) (g graph) {
	parents := []string{""}
	for i := range 5 {
		g = append(g, instance{ID: fmt.Sprint("c", i), Kind: "composite", Parent: pick(random, parents...)})
		parents = append(parents, g[i].ID)
	}
	for i := range 25 {
		unit := instance{
			ID: fmt.Sprint("u", i), Kind: "unit", Parent: pick(random, parents...), Machine: pick(random, "m1", "m2"),
			Condition: pick(random, "current", "current", "undeployed", "failed", "changed", "ghost"),
		}
		for _, other := range g[5:] {
			if luck := random.IntN(16); luck > 1 || other.Condition == "ghost" && unit.Condition != "ghost" || unit.Condition == "ghost" && other.Condition == "undeployed" {
				continue
			} else if luck == 0 {
				unit.Triggers = append(unit.Triggers, other.ID)
			} else {
				unit.DependsOn = append(unit.DependsOn, other.ID)
			}
		}
		g = append(g, unit)
	}
	return g
}

// needs lists the ids of all that a unit depends on, at any distance.
func (g graph) needs(name string) map[string]bool {
	all := map[string]bool{}
	for _, other := range slices.Concat(g.named(name).DependsOn, g.named(name).Triggers) {
		all[g.ids(other)[0]] = true
		maps.Copy(all, g.needs(other))
	}
	return all
}

func TestProperties(t *testing.T) {
	for seed := range fixture.Seeds(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			g := randomGraph(random)
			shuffled := slices.Clone(g)
			random.Shuffle(len(g), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			p, twin := g.store(t), shuffled.store(t)
			for _, operation := range []string{"update", "destroy", "recreate", "refresh"} {
				options := planner.Options{Operation: operation, Targets: g.ids(pick(random, g...).ID, pick(random, g...).ID, pick(random, g...).ID)}
				plan, err := p.Plan(options)
				testbed.Must(t, err)
				slices.Reverse(options.Targets)
				other, err := twin.Plan(options)
				testbed.Must(t, err)
				other.Targets = plan.Targets
				if a, b := asJSON(plan), asJSON(other); a != b {
					t.Errorf("shuffling changed the plan:\n%s\n%s", a, b)
				}
				checkOrder(t, g, plan)
				checkChains(t, p, plan, options)
			}
			plan, err := p.Plan(planner.Options{})
			testbed.Must(t, err)
			for _, phase := range plan.Phases {
				for _, step := range phase.Steps {
					p.Record(map[string]string{"update": "deployed", "destroy": "destroyed"}[phase.Phase], step.ID)
				}
			}
			if plan, err = p.Plan(planner.Options{}); err != nil || len(plan.Phases) > 0 {
				t.Errorf("after recording every step: %s, %v", asJSON(plan), err)
			}
		})
	}
}

func asJSON(plan *planner.Plan) string {
	text, _ := json.Marshal(plan)
	return string(text)
}

func checkOrder(t *testing.T, g graph, plan *planner.Plan) {
	for _, phase := range plan.Phases {
		for _, step := range phase.Steps {
			path, _, _ := strings.Cut(step.ID, "@")
			needs := g.needs(path[strings.LastIndexByte(path, '/')+1:])
			for _, other := range phase.Steps {
				if needs[other.ID] && (other.Wave == step.Wave || other.Wave < step.Wave == (phase.Phase == "destroy")) {
					t.Errorf("%s: %s is in wave %d, and needs %s of wave %d", phase.Phase, step.ID, step.Wave, other.ID, other.Wave)
				}
			}
		}
	}
}

// checkChains holds that each step has an unbroken chain from a target.
func checkChains(t *testing.T, p *fixture.Project, plan *planner.Plan, options planner.Options) {
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *sql.Tx) error {
		for _, phase := range plan.Phases {
			step := phase.Steps[len(phase.Steps)/2]
			chain, err := planner.Why(tx, step.ID, options)
			if err != nil || len(chain) == 0 || !slices.Contains(options.Targets, chain[0].ID) || chain[len(chain)-1].ID != step.ID {
				t.Fatalf("%s: %+v, %v", step.ID, chain, err)
			}
			for i, link := range chain[1:] {
				if *link.Cause != chain[i].ID {
					t.Errorf("%s: the chain breaks at %s", step.ID, link.ID)
				}
			}
		}
		return nil
	}))
}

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
	if steps := plan.Phases[0].Steps; len(steps) != 5000 || steps[4999].Wave != 5000 || steps[0].ID != "u0@localhost" {
		t.Errorf("%d steps, from %+v", len(steps), steps[0])
	}
}

func TestRecursiveTermsScanNoTable(t *testing.T) {
	p := randomGraph(rand.New(rand.NewPCG(1, 1))).store(t)
	for _, operation := range []string{"update", "destroy"} {
		options := planner.Options{Operation: operation, Targets: []string{"c0"}}
		var statement string
		testbed.Must(t, p.Store.Read(t.Context(), func(tx *sql.Tx) (err error) { statement, err = planner.SQL(tx, options); return err }))
		var rows []struct {
			ID, Parent int
			Detail     string
		}
		testbed.Must(t, json.Unmarshal([]byte(p.Query("json", "EXPLAIN QUERY PLAN "+statement)), &rows))
		recursive, searches := map[int]bool{}, 0
		for _, row := range rows {
			if recursive[row.ID] = recursive[row.Parent] || row.Detail == "RECURSIVE STEP"; !recursive[row.ID] {
				continue
			}
			if strings.HasPrefix(row.Detail, "SEARCH") {
				searches++
			}
			// r is the one row that is being followed, and target is read once, into a set.
			if strings.HasPrefix(row.Detail, "SCAN") && row.Detail != "SCAN r" && row.Detail != "SCAN target" || strings.Contains(row.Detail, "AUTOMATIC") {
				t.Errorf("%s: %s", operation, row.Detail)
			}
		}
		if searches < 8 {
			t.Errorf("%s: only %d lookups were found in the recursive step", operation, searches)
		}

		plan, err := p.Plan(options)
		testbed.Must(t, err)
		var want strings.Builder
		for _, phase := range plan.Phases {
			for _, step := range phase.Steps {
				fmt.Fprintf(&want, "%s|%d|%s|%s\n", step.ID, step.Wave, step.Action, step.Reason)
			}
		}
		stock := testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), "select id, wave, action, reason from ("+strings.TrimSuffix(statement, ";\n")+")")
		if stock != want.String() || stock == "" {
			t.Errorf("sqlite3 gave\n%swant\n%s", stock, &want)
		}
	}
}
