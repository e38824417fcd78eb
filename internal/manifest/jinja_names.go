package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/jinja"
)

// namesIn is what a template or a condition can name. A value is made only as it is used, so that a template which
// uses nothing of its machine is rendered once.
func (r *reader) namesIn(sc scope) jinja.Names { return r.namesFrom(sc, r.ownName, r.bareName) }

// namesInAnsibleFile is namesIn for a value of an inventory or of params_from. Its author didn't know our names, so
// a variable called machine is that variable.
func (r *reader) namesInAnsibleFile(sc scope) jinja.Names {
	unlessTaken := func(name string, sc scope) jinja.Value {
		if slices.Contains(ownNames, name) && r.isSet(name, sc) {
			return nil
		}
		return r.ownName(name, sc)
	}
	return r.namesFrom(sc, unlessTaken, r.bareName)
}

// namesFrom gives one rendering the same value each time, so that it sees what it has appended to a list.
func (r *reader) namesFrom(sc scope, first, second func(string, scope) jinja.Value) jinja.Names {
	known := map[string]jinja.Value{}
	return func(name string) jinja.Value {
		value, isKnown := known[name]
		if isKnown {
			return value
		}
		sc.trace.noteName(name)
		value = r.countingFacts(r.factForJinja(sc.machine, name, sc))
		if value == nil {
			value = first(name, sc)
		}
		if value == nil {
			value = second(name, sc)
		}
		known[name] = value
		return value
	}
}

var ownNames = []string{"secrets", "params", "inputs", "item", "machine", "machines"}

func (r *reader) ownName(name string, sc scope) jinja.Value {
	switch {
	case name == "secrets" && sc.secrets:
		return jinja.Secrets()
	case name == "params":
		return r.paramsForJinja(sc)
	case name == "inputs":
		return r.inputsForJinja(sc)
	case name == "item" && sc.item != nil:
		r.scopeUses++
		return r.forJinja(sc.item.on(sc).usedIn(sc), 0)
	case name == "machine" && (sc.machine != nil || sc.trace != nil):
		return sc.ofMachine(name, func() jinja.Value { return r.machineForJinja(sc.machine, &sc) })
	case name == "machines":
		return r.fleetForJinja(sc)
	}
	return nil
}

// namesOfAPlay are always defined in Ansible, so a default() must not stand in for them.
var namesOfAPlay = strings.Fields(`
	ansible_check_mode ansible_config_file ansible_connection ansible_diff_mode ansible_forks ansible_inventory_sources
	ansible_play_batch ansible_play_hosts ansible_play_hosts_all ansible_play_name ansible_play_role_names
	ansible_playbook_python ansible_role_name ansible_role_names ansible_run_tags ansible_skip_tags ansible_verbosity
	ansible_version inventory_dir inventory_file omit play_hosts playbook_dir role_name role_names role_path vars
	template_destpath template_fullpath template_host template_mtime template_path template_run_date template_uid`)

// unlessSet is one of Ansible's names that a variable or a param may take the place of, or nil.
func (r *reader) unlessSet(name string, sc scope) jinja.Value {
	if name == "ansible_managed" && !r.isSet(name, sc) {
		return jinja.Text("Ansible managed") // so that a template which moves here gives the same bytes
	}
	if slices.Contains(namesOfAPlay, name) && !r.isSet(name, sc) {
		return jinja.Failure("%s is set by Ansible for a play, and state has none: give it as a param", name)
	}
	if name == "ansible_host" && !r.isSet(name, sc) {
		return sc.ofMachine(name, func() jinja.Value { return r.defaultAnsibleHost(sc) })
	}
	return nil
}

// defaultAnsibleHost is for a machine that has no such variable.
func (r *reader) defaultAnsibleHost(sc scope) jinja.Value {
	if locked := r.varForJinja("ansible_host", sc); locked != nil {
		return locked
	}
	if addr := sc.machine.field("addr"); addr != "" {
		return jinja.Text(addr)
	}
	return r.ansibleName("inventory_hostname", sc)
}

// bareName is a recipe's input, else one of Ansible's names, else an inventory variable, else a param.
func (r *reader) bareName(name string, sc scope) jinja.Value {
	if input := r.inputForJinja(name, sc); input != nil {
		return input
	}
	if name == "hostvars" {
		return r.hostvarsForJinja(sc)
	}
	if value := r.ansibleName(name, sc); value != nil {
		return value
	}
	if value := r.unlessSet(name, sc); value != nil {
		return value
	}
	if !r.inventoryNames()[name] && !r.hasLockedVault {
		return r.paramForJinja(name, sc)
	}
	return sc.ofMachine(name, func() jinja.Value {
		if r.varsOf(sc.machine).has(name) || r.values[sc.machine].host.listed.MayOverride(name) {
			return r.varForJinja(name, sc)
		}
		if param := r.paramForJinja(name, sc); param != nil {
			return param
		}
		return r.varForJinja(name, sc)
	})
}

// isSet reports whether an input, an inventory variable or a param has a name.
func (r *reader) isSet(name string, sc scope) bool {
	if _, isInput := sc.inputs[name]; isInput {
		return true
	}
	if r.inventoryNames()[name] {
		sc.noteMachine()
		if sc.machine == nil || r.varsOf(sc.machine).has(name) {
			return true
		}
	}
	return r.hasParam(name, sc)
}

// ofMachine gives a value that differs by machine, or a failure where there is no machine.
func (sc scope) ofMachine(name string, value func() jinja.Value) jinja.Value {
	sc.noteMachine()
	if sc.machine == nil {
		return jinja.Failure("%s is undefined here: %s", name, whereMachinesAre)
	}
	return value()
}

func (r *reader) inputsForJinja(sc scope) jinja.Value {
	names := func() []string { return slices.Sorted(maps.Keys(sc.inputs)) }
	return jinja.LazyMapping(names, func(name string) jinja.Value { return r.inputForJinja(name, sc) })
}

func (r *reader) inputForJinja(name string, sc scope) jinja.Value {
	if len(sc.recipes) > 0 {
		r.scopeUses++
	}
	if input, has := sc.inputs[name]; has {
		return r.forJinja(input.usedIn(sc), 0)
	}
	return nil
}

func (r *reader) paramsForJinja(sc scope) jinja.Value {
	names := func() []string {
		return slices.DeleteFunc(slices.Clone(r.allParams), func(name string) bool { return !r.hasParam(name, sc) })
	}
	return jinja.LazyMapping(names, func(name string) jinja.Value { return r.paramForJinja(name, sc) })
}

func (r *reader) hasParam(name string, sc scope) bool {
	_, isFromFile := r.fileParams[name]
	return r.paramIn(sc, name) != nil || isFromFile
}

// paramForJinja is nil where there is no such param.
func (r *reader) paramForJinja(name string, sc scope) jinja.Value {
	param := r.paramIn(sc, name)
	if r.varyingParams[name] && sc.machine == nil && sc.trace != nil { // an application's when gets the top level's
		return sc.ofMachine(name, nil)
	}
	if param != nil {
		return r.forJinja(*param, 0)
	}
	if given, has := r.fileParams[name]; has {
		return r.variableForJinja(variable{given, "the param " + name}, sc)
	}
	return nil
}

// paramIn is nil unless the manifest itself has such a param.
func (r *reader) paramIn(sc scope, name string) *binding {
	if r.varyingParams[name] && sc.machine != nil {
		sc.noteMachine()
		if own, has := r.values[sc.machine].params[name]; has {
			return &binding{own.Value, sc}
		}
	}
	if param, has := r.params[name]; has {
		return &binding{param.Value, sc}
	}
	return nil
}

// machineForJinja also has its params, since a balancer's config needs those of its backends. Its facts are there by
// name only, so that a template which prints all of a machine needs none.
func (r *reader) machineForJinja(m *Machine, user *scope) jinja.Value {
	fields := map[string]jinja.Value{"roles": jinja.Texts(m.Roles)}
	var names []string
	for _, field := range machineFields {
		if err := r.encryptedField(m, field); err != nil {
			fields[field] = jinja.Failure("%v", err)
		} else if text := m.field(field); text != "" {
			fields[field] = jinja.Text(text)
		} else {
			continue
		}
		names = append(names, field)
	}
	names = append(names, "roles", "params", "vars")
	return jinja.LazyMapping(func() []string { return names }, func(name string) jinja.Value {
		switch name {
		case "params":
			return r.paramsForJinja(user.lookingAt(m))
		case "vars":
			return r.varsForJinja(user.lookingAt(m))
		case "facts":
			return r.countingFacts(r.machineFacts(m, user.lookingAt(m)))
		}
		return fields[name]
	})
}

// fleetForJinja is one list for all renderings, whose machines answer to the rendering that asked for it last.
func (r *reader) fleetForJinja(sc scope) jinja.Value {
	r.jinja.fleetUser = sc
	if r.jinja.fleet == nil {
		machines := make([]jinja.Value, len(r.everyHost))
		for i, m := range r.everyHost {
			machines[i] = r.machineForJinja(m, &r.jinja.fleetUser)
		}
		r.jinja.fleet = jinja.List(machines)
	}
	return r.jinja.fleet
}

// countingFacts passes on what may be a fact, and keeps the values that are made from it out of the cache.
func (r *reader) countingFacts(fact jinja.Value) jinja.Value {
	if fact != nil {
		r.jinja.factUses++
	}
	return fact
}
