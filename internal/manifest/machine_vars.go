package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// hostVars are a machine's inventory variables.
type hostVars struct {
	names  []string // in the order that they were set
	byName map[string]yamldoc.Value
}

func (v *hostVars) has(name string) bool {
	_, has := v.byName[name]
	return has
}

func (r *reader) varsOf(m *Machine) *hostVars {
	values := r.values[m]
	if values.vars != nil {
		return values.vars
	}
	vars := &hostVars{byName: map[string]yamldoc.Value{}}
	for _, mapping := range values.host.listed.Vars() {
		for _, e := range r.Entries(mapping) {
			if inventory.IsVaultNote(e.Key) {
				continue
			}
			if !vars.has(e.Key) {
				vars.names = append(vars.names, e.Key)
			}
			vars.byName[e.Key] = e.Value
		}
	}
	values.vars = vars
	return vars
}

// inventoryNames has the variables of all machines. Any other bare name means the same on each.
func (r *reader) inventoryNames() map[string]bool {
	if r.anyHostsVars == nil {
		r.anyHostsVars = map[string]bool{}
		for _, m := range r.machines {
			for _, name := range r.varsOf(m).names {
				r.anyHostsVars[name] = true
			}
		}
	}
	return r.anyHostsVars
}

func (r *reader) varOf(m *Machine, name string) variable {
	return variable{r.varsOf(m).byName[name], "the variable " + name + " of " + m.Name}
}

func (r *reader) lookUpVar(key string, at yamldoc.Place, sc scope) (binding, bool) {
	name := "machine.vars." + key
	if !r.needMachine(name, at, sc) {
		return binding{}, false
	}
	first, rest, _ := strings.Cut(key, ".")
	vars := r.varsOf(sc.machine)
	if vars.has(first) {
		own := sc.lookingAt(sc.machine)
		own.secrets = sc.secrets
		return r.variableForKey(r.varOf(sc.machine, first), rest, name, at, own)
	}
	if err := r.values[sc.machine].host.listed.Locked(); err != nil {
		r.Errorf(at, "{{%s}} can't be used: %v", name, err)
	} else {
		r.Errorf(at, "{{%s}} is undefined for machine %s%s", name, sc.machine.Name, r.hint(first, keysOf(vars.byName)))
	}
	return binding{}, false
}

// varsForJinja is machine.vars.
func (r *reader) varsForJinja(sc scope) jinja.Value {
	names := func() []string { return slices.Sorted(slices.Values(r.allVarNames(sc.machine))) }
	return jinja.LazyMapping(names, func(name string) jinja.Value { return r.varForJinja(name, sc) })
}

// allVarNames fails the rendering while a vault that can't be opened may have more.
func (r *reader) allVarNames(m *Machine) []string {
	if err := r.values[m].host.listed.Locked(); err != nil {
		panic(&jinja.Error{Message: fmt.Sprintf("the list of the variables of %s: %v", m.Name, err)})
	}
	return slices.Clone(r.varsOf(m).names)
}

// varForJinja is nil where the machine has no such variable. If a vault that can't be opened may have it, it is a
// failure, since it would otherwise get the value of a default().
func (r *reader) varForJinja(name string, sc scope) jinja.Value {
	m := sc.machine
	if r.varsOf(m).has(name) {
		return r.variableForJinja(r.varOf(m, name), sc)
	}
	if err := r.values[m].host.listed.Locked(); err != nil {
		return jinja.Failure("the variable %s of %s: %v", name, m.Name, err)
	}
	return nil
}
