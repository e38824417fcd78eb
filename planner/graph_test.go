package planner_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed/fixture"
)

// An instance is a unit or a composite of a test's graph, under a bare name.
type instance struct {
	Name      string `json:"id"`
	Kind      string
	Parent    string
	Condition string
	Machine   string
	Tags      []string
	Manual    bool
	DependsOn []string `json:"depends_on"`
	Triggers  []string
}

func (in instance) isUnit() bool { return in.Kind == "unit" }

func (in instance) machine() string { return cmp.Or(in.Machine, "localhost") }

// dependencies names all that it comes after, which its triggers are among.
func (in instance) dependencies() []string { return slices.Concat(in.DependsOn, in.Triggers) }

type graph []instance

func (g graph) named(name string) instance {
	return g[slices.IndexFunc(g, func(in instance) bool { return in.Name == name })]
}

func (g graph) path(name string) string {
	if parent := g.named(name).Parent; parent != "" {
		return g.path(parent) + "/" + name
	}
	return name
}

func (g graph) id(name string) string {
	if in := g.named(name); in.isUnit() {
		return g.path(name) + "@" + in.machine()
	}
	return g.path(name)
}

func (g graph) ids(names ...string) (ids []string) {
	for _, name := range names {
		ids = append(ids, g.id(name))
	}
	return ids
}

// nameOf takes an id back to its bare name.
func nameOf(id string) string {
	path, _, _ := strings.Cut(id, "@")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// idsWith lists the units that are in one of the conditions.
func (g graph) idsWith(conditions ...string) (ids []string) {
	for _, in := range g {
		if slices.Contains(conditions, in.Condition) {
			ids = append(ids, g.id(in.Name))
		}
	}
	return ids
}

// store brings each unit into its condition as a user would: by a record, a failing check, or an edit.
func (g graph) store(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(g.manifest(false))
	p.Record("deployed", g.idsWith("current", "drifted", "changed", "ghost")...)
	p.Record("failed", g.idsWith("failed")...)
	if len(g.idsWith("drifted")) > 0 {
		p.Observe()
	}
	p.Load(g.manifest(true))
	return p
}

// manifest is the graph before or after the edit that changes some units, and makes ghosts of others.
func (g graph) manifest(edited bool) string {
	return "machines: {m1: {transport: local}, m2: {transport: local}}\nresources: " + g.resources("", edited)
}

func (g graph) resources(parent string, edited bool) string {
	var entries []string
	for _, in := range g {
		removed := edited && in.Condition == "ghost"
		if in.Parent != parent || removed {
			continue
		}
		if in.isUnit() {
			entries = append(entries, in.Name+": "+g.task(in, edited))
		} else {
			entries = append(entries, in.Name+": {type: composite, "+in.manualKey()+"resources: "+
				g.resources(in.Name, edited)+"}")
		}
	}
	return "{" + strings.Join(entries, ",\n ") + "}"
}

func (g graph) task(unit instance, edited bool) string {
	command := unit.Name
	if edited && unit.Condition == "changed" {
		command += " edited"
	}
	keys := []string{
		"type: task",
		"machine: " + unit.machine(),
		"tags: [" + strings.Join(unit.Tags, ", ") + "]",
		"command: " + command,
		"destroy: x",
		"depends_on: " + g.references(unit.DependsOn),
		"triggers: " + g.references(unit.Triggers),
	}
	if unit.Condition == "drifted" {
		keys = append(keys, "completion_check: false "+unit.Name)
	}
	return "{" + unit.manualKey() + strings.Join(keys, ", ") + "}"
}

func (in instance) manualKey() string {
	if in.Manual {
		return "manual: true, "
	}
	return ""
}

func (g graph) references(names []string) string {
	var paths []string
	for _, name := range names {
		paths = append(paths, "/"+g.path(name))
	}
	return "[" + strings.Join(paths, ", ") + "]"
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var conditions = []string{"current", "undeployed", "failed", "drifted", "changed", "ghost"}

// randomGraph has 5 composites, and 25 units that each depend on some earlier ones.
func randomGraph(random *rand.Rand) graph {
	var composites, units graph
	parents := []string{""}
	for i := range 5 {
		name := fmt.Sprint("c", i)
		composites = append(composites, instance{Name: name, Kind: "composite", Parent: pick(random, parents...)})
		parents = append(parents, name)
	}
	for i := range 25 {
		unit := instance{
			Name:      fmt.Sprint("u", i),
			Kind:      "unit",
			Parent:    pick(random, parents...),
			Machine:   pick(random, "m1", "m2"),
			Tags:      pick(random, nil, []string{"red"}, []string{"blue"}, []string{"red", "blue"}),
			Condition: pick(random, "current", pick(random, conditions...), pick(random, conditions...)),
		}
		unit.dependOnSome(random, units)
		units = append(units, unit)
	}
	return slices.Concat(composites, units)
}

func (in *instance) dependOnSome(random *rand.Rand, earlier graph) {
	for _, other := range earlier {
		if !in.mayDependOn(other) {
			continue
		}
		switch random.IntN(16) {
		case 0:
			in.Triggers = append(in.Triggers, other.Name)
		case 1:
			in.DependsOn = append(in.DependsOn, other.Name)
		}
	}
}

// mayDependOn holds that a manifest can't name a ghost, and that a ghost was deployed after all that it needed.
func (in instance) mayDependOn(other instance) bool {
	if in.Condition == "ghost" {
		return other.Condition != "undeployed"
	}
	return other.Condition != "ghost"
}

// withSomeManual makes about one instance in eight manual.
func (g graph) withSomeManual(random *rand.Rand) graph {
	for i := range g {
		g[i].Manual = random.IntN(8) == 0
	}
	return g
}
