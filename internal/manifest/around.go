package manifest

import (
	"slices"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/yamldoc"
)

// declareAround gives a composite that has that key one more unit on each machine beneath it. What it owes is its
// after.
func (r *reader) declareAround(composite *declaration, keys []yamldoc.Entry) {
	given, has := yamldoc.Find(keys, "around")
	if !has {
		return
	}
	if !given.IsMapping() { // it may have been commented out, and the machines must not go undrained for that
		r.Errorf(given.At, "around needs a before or an after: give it one, or take the key out")
		return
	}
	d := &declaration{
		at: given.At, name: resource.AroundType, typeName: resource.AroundType,
		parent: composite, scope: composite.scope,
	}
	d.inherit(&commonKeys{})
	d.asserts = false
	d.options.IgnoreDrift = nil
	d.keys = r.Entries(given.Value)
	d.machines = nil
	d.candidates = []*Machine{}
	for _, member := range r.subtree(composite) {
		if member.typeName != Composite && member.typeName != applicationType {
			d.machines = append(d.machines, member.machines...)
			d.candidates = append(d.candidates, member.candidates...)
		}
	}
	d.machines = distinctMachines(d.machines)
	d.candidates = distinctMachines(d.candidates)
	r.register(d)
}

func (r *reader) chooseRunOn(d *declaration, around *resource.Around) {
	if around.RunOn == nil || r.Muted {
		return
	}
	var terms []word
	for _, term := range around.RunOn {
		terms = append(terms, word{term, d.placeOf("run_on")})
	}
	around.RunOn = nil
	for _, machine := range r.selectMachines(terms, d.placeOf("run_on")) {
		around.RunOn = append(around.RunOn, machine.Name)
	}
}

// linkArounds makes each depend on its composite's units on its own machine, and on nothing else.
func (r *reader) linkArounds() {
	for _, d := range r.declarations {
		if d.typeName != resource.AroundType {
			continue
		}
		members := slices.DeleteFunc(slices.Clone(r.subtree(d.parent)), func(m *declaration) bool { return m == d })
		for i, machine := range d.machines {
			unit := &r.Instances[d.firstUnit+i]
			unit.Needs = nil
			for _, member := range members {
				if index := member.indexOf(machine.Name); index >= 0 {
					unit.Needs = append(unit.Needs, Edge{To: int32(member.firstUnit + index)})
				}
			}
		}
	}
}
