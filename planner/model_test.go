package planner_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/planner"
)

// A model is the rules of docs/planning.md, written to be read and not to be fast. It applies
// every rule again and again, until none finds anything new. It knows instances by bare name.
type model struct {
	graph   graph
	options planner.Options // with the defaults filled in
	targets []string

	open    map[opening]bool
	grounds map[ground]bool
}

// project stands for the whole project, as the parent of all that has no other.
const project = ""

// An opening is a composite that is open for one machine, or for every one.
type opening struct{ composite, machine string }

const everyMachine = ""

// A ground is one reason to select a unit. Its cause is the unit or composite behind it.
type ground struct{ unit, reason, cause string }

// reasons is in order of precedence.
var reasons = []string{"requested", "dependency", "dependent", "triggered", "child", "ghost"}

// modelPlan gives the phases, with each step's id, wave, reason and cause.
func modelPlan(g graph, options planner.Options) []planner.Phase {
	m := newModel(g, options)
	for known := -1; known < len(m.open)+len(m.grounds); {
		known = len(m.open) + len(m.grounds)
		m.applyRules()
	}
	return slices.DeleteFunc(m.phases(), func(phase planner.Phase) bool { return len(phase.Steps) == 0 })
}

func newModel(g graph, options planner.Options) *model {
	if options.Operation == planner.Refresh {
		options.Children = cmp.Or(options.Children, "all")
	}
	options.Children = cmp.Or(options.Children, "outdated")
	options.Dependencies = cmp.Or(options.Dependencies, "outdated")
	options.Ghosts = cmp.Or(options.Ghosts, "last")

	m := &model{graph: g, options: options, open: map[opening]bool{}, grounds: map[ground]bool{}}
	for _, id := range options.Targets {
		target := g.named(nameOf(id))
		m.targets = append(m.targets, target.Name)
		if target.isUnit() {
			m.add(target, "requested", project)
		} else {
			m.open[opening{target.Name, everyMachine}] = true
		}
	}
	if len(m.targets) == 0 {
		m.open[opening{project, everyMachine}] = true
	}
	return m
}

func (m *model) applyRules() {
	for _, unit := range m.graph {
		if !unit.isUnit() {
			continue
		}
		switch m.options.Operation {
		case planner.Update:
			m.pullDependencies(unit)
			m.followTriggers(unit)
			m.followOpenComposites(unit)
		case planner.Refresh:
			m.pullDependencies(unit)
			m.followOpenComposites(unit)
		case planner.Destroy, planner.Recreate:
			m.followDestroyedDependencies(unit)
			m.followOpenComposites(unit)
		}
	}
}

// pullDependencies: a selected unit pulls in what it needs, as far as --dependencies admits. A ghost pulls nothing.
func (m *model) pullDependencies(unit instance) {
	if !m.isSelected(unit) || isGhost(unit) {
		return
	}
	for _, name := range unit.dependencies() {
		if needed := m.graph.named(name); m.admitsDependency(needed) && !m.isAside(needed) {
			m.add(needed, "dependency", unit.Name)
			m.openAround(needed, unit)
		}
	}
}

func (m *model) admitsDependency(unit instance) bool {
	switch {
	case m.options.Dependencies == "all":
		return true
	case m.options.Dependencies == "none", m.options.Operation == planner.Refresh:
		return false
	case m.options.Dependencies == "broken":
		return isOutdated(unit) && unit.Condition != "changed"
	}
	return isOutdated(unit)
}

// followTriggers: a unit that is deployed and live comes along with each of its triggers.
func (m *model) followTriggers(unit instance) {
	if m.options.Dependencies == "none" || isUndeployed(unit) || isGhost(unit) {
		return
	}
	for _, name := range unit.Triggers {
		if m.isSelected(m.graph.named(name)) {
			m.add(unit, "triggered", name)
		}
	}
}

// followDestroyedDependencies: a unit that is deployed goes when something that it needs goes.
func (m *model) followDestroyedDependencies(unit instance) {
	if m.options.NoCascade || isUndeployed(unit) || m.isAside(unit) {
		return
	}
	for _, name := range unit.dependencies() {
		needed := m.graph.named(name)
		if !m.isSelected(needed) || m.isManual(needed) {
			continue
		}
		m.add(unit, "dependent", name)
		if m.options.Children != "partial" {
			m.openAround(unit, needed)
		}
	}
}

// openAround: reaching into a composite from outside opens it for one machine, unless a target was reached.
func (m *model) openAround(pulled, puller instance) {
	fromInside := slices.Contains(m.ancestors(puller), pulled.Parent)
	if !fromInside && !m.isTarget(pulled) {
		m.open[opening{pulled.Parent, pulled.machine()}] = true
	}
}

// followOpenComposites: a unit comes with each composite above it that is open for its machine.
func (m *model) followOpenComposites(unit instance) {
	reason, admitted := m.reasonAsChild(unit)
	if !admitted {
		return
	}
	for _, composite := range m.ancestors(unit) {
		if m.open[opening{composite, everyMachine}] || m.open[opening{composite, unit.machine()}] {
			m.add(unit, reason, composite)
		}
	}
}

func (m *model) reasonAsChild(unit instance) (reason string, admitted bool) {
	switch {
	case m.options.Operation == planner.Destroy, m.options.Operation == planner.Recreate:
		return "child", true
	case isGhost(unit):
		return "ghost", true
	case m.options.Children == "outdated":
		return "child", isOutdated(unit)
	}
	return "child", m.options.Children == "all"
}

// phases shares the selection out. Some may be empty.
func (m *model) phases() []planner.Phase {
	isLive := func(unit instance) bool { return !isGhost(unit) }
	isDestroyed := func(unit instance) bool { return !isUndeployed(unit) || m.isTarget(unit) }
	switch m.options.Operation {
	case planner.Preview:
		return []planner.Phase{m.phase("preview", m.isTarget)}
	case planner.Refresh:
		return []planner.Phase{m.phase("refresh", isLive)}
	case planner.Destroy:
		return []planner.Phase{m.phase("destroy", isDestroyed)}
	case planner.Recreate:
		return []planner.Phase{m.phase("destroy", isDestroyed), m.phase("update", isLive)}
	}
	update := m.phase("update", isLive)
	cleanUp := m.phase("destroy", isGhost)
	switch m.options.Ghosts {
	case "first":
		return []planner.Phase{cleanUp, update}
	case "only":
		return []planner.Phase{cleanUp}
	case "ignore":
		return []planner.Phase{update}
	}
	return []planner.Phase{update, cleanUp}
}

func (m *model) phase(name string, belongs func(instance) bool) planner.Phase {
	units := slices.DeleteFunc(slices.Clone(m.graph), func(in instance) bool {
		return !m.isSelected(in) || !belongs(in) || !m.isWithinBoundary(in)
	})
	depths := map[int]bool{}
	composites := map[string]bool{}
	for _, unit := range units {
		depths[m.depth(unit)] = true
		for parent := unit.Parent; parent != project; parent = m.graph.named(parent).Parent {
			composites[m.graph.id(parent)] = true
		}
	}
	waves := slices.Sorted(maps.Keys(depths))
	if name == "destroy" {
		slices.Reverse(waves)
	}

	phase := planner.Phase{Phase: name, Composites: slices.Sorted(maps.Keys(composites))}
	for _, unit := range units {
		step := m.step(unit)
		step.Wave = 1 + slices.Index(waves, m.depth(unit))
		phase.Steps = append(phase.Steps, step)
	}
	slices.SortFunc(phase.Steps, func(a, b planner.Step) int {
		return cmp.Or(cmp.Compare(a.Wave, b.Wave), cmp.Compare(a.ID, b.ID))
	})
	return phase
}

// step gives the first reason that fits, and the least id behind that.
func (m *model) step(unit instance) planner.Step {
	best := slices.MinFunc(m.groundsOf(unit), func(a, b ground) int {
		return cmp.Or(
			cmp.Compare(slices.Index(reasons, a.reason), slices.Index(reasons, b.reason)),
			cmp.Compare(m.causeID(a), m.causeID(b)),
		)
	})
	step := planner.Step{ID: ledger.UnitID(m.graph.id(unit.Name)), Reason: best.reason}
	if best.cause != project {
		step.Cause = new(m.causeID(best))
	}
	return step
}

func (m *model) causeID(g ground) string {
	if g.cause == project {
		return ""
	}
	return m.graph.id(g.cause)
}

// isWithinBoundary asks for one of the machines and one of the tags, where any are given.
func (m *model) isWithinBoundary(unit instance) bool {
	machines := m.options.Machines
	tags := m.options.Tags
	onMachine := len(machines) == 0 || slices.Contains(machines, unit.machine())
	hasTag := len(tags) == 0 || slices.ContainsFunc(unit.Tags, func(tag string) bool {
		return slices.Contains(tags, tag)
	})
	return onMachine && hasTag
}

// depth is the length of the longest chain of dependencies, whether they are selected or not.
func (m *model) depth(unit instance) int {
	depth := 0
	for _, name := range unit.dependencies() {
		depth = max(depth, 1+m.depth(m.graph.named(name)))
	}
	return depth
}

// ancestors ends with the project.
func (m *model) ancestors(in instance) []string {
	if in.Parent == project {
		return []string{project}
	}
	return append([]string{in.Parent}, m.ancestors(m.graph.named(in.Parent))...)
}

func (m *model) add(unit instance, reason, cause string) {
	if !m.isAside(unit) {
		m.grounds[ground{unit: unit.Name, reason: reason, cause: cause}] = true
	}
}

// isManual: so is all beneath a manual composite, and no ghost.
func (m *model) isManual(in instance) bool {
	return !isGhost(in) && (in.Manual || in.Parent != project && m.isManual(m.graph.named(in.Parent)))
}

// isAside: no rule selects a manual unit, unless it, a manual composite above it, or one of its tags is named.
func (m *model) isAside(unit instance) bool {
	isNamedAndManual := func(name string) bool {
		return slices.Contains(m.targets, name) && m.isManual(m.graph.named(name))
	}
	isNamedTag := func(tag string) bool { return slices.Contains(m.options.Tags, tag) }
	return m.isManual(unit) && !m.isTarget(unit) &&
		!slices.ContainsFunc(m.ancestors(unit), isNamedAndManual) && !slices.ContainsFunc(unit.Tags, isNamedTag)
}

func (m *model) groundsOf(unit instance) (grounds []ground) {
	for g := range m.grounds {
		if g.unit == unit.Name {
			grounds = append(grounds, g)
		}
	}
	return grounds
}

func (m *model) isSelected(unit instance) bool { return len(m.groundsOf(unit)) > 0 }

func (m *model) isTarget(unit instance) bool { return slices.Contains(m.targets, unit.Name) }

func isGhost(unit instance) bool { return unit.Condition == "ghost" }

func isUndeployed(unit instance) bool { return unit.Condition == "undeployed" }

func isOutdated(unit instance) bool {
	return slices.Contains([]string{"undeployed", "failed", "drifted", "changed"}, unit.Condition)
}
