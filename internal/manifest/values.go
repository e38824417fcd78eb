package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

type roleKeys struct {
	Params yamldoc.Value `json:"params" doc:"Values for its machines, which beat the top level's."`
}

// machineValues are what templates know of a machine, beyond its keys.
type machineValues struct {
	params map[string]yamldoc.Entry // its own, and its roles'
	host   *host
	vars   *hostVars // made when they are first needed
}

// namesWork is what a reader knows of the names that Ansible's files bring.
type namesWork struct {
	fileParams     map[string]yamldoc.Value // those of params_from
	roster         roster
	anyHostsVars   map[string]bool // made when it is first needed
	hasLockedVault bool
}

// A roleParams holds each role's params, by the role's name.
type roleParams map[string][]yamldoc.Entry

func (r *reader) readRoles(entries []yamldoc.Entry) roleParams {
	roles := roleParams{}
	for _, e := range entries {
		var keys roleKeys
		r.decodeAll(e.Value, &keys)
		roles[e.Key] = r.Entries(keys.Params)
	}
	return roles
}

// addValues lets a machine's own param settle what its roles disagree on.
func (r *reader) addValues(machine *Machine, host *host, roles roleParams) {
	own := r.Entries(host.keys.Params)
	params := map[string]yamldoc.Entry{}
	giver := map[string]string{}
	for _, role := range machine.Roles {
		for _, e := range roles[role] {
			first, isTaken := params[e.Key]
			isSettled := slices.ContainsFunc(own, func(o yamldoc.Entry) bool { return o.Key == e.Key })
			if isTaken && !isSettled && !r.SameValue(first.Value, e.Value) {
				r.Errorf(e.At, "the roles %s and %s of machine %s disagree on the param %q: "+
					"give the machine its own; the other is at %v", giver[e.Key], role, machine.Name, e.Key, first.At)
			}
			params[e.Key] = e
			giver[e.Key] = role
		}
	}
	for _, e := range own {
		params[e.Key] = e
	}
	for key := range params {
		r.varyingParams[key] = true
	}
	r.values[machine] = &machineValues{params: params, host: host}
}

// A binding is a value, with the scope that it was written in.
type binding struct {
	yamldoc.Value
	scope scope
}

// usedIn gives it what comes from the place where it is used.
func (b binding) usedIn(sc scope) binding {
	b.scope.machine = sc.machine
	b.scope.secrets = sc.secrets
	b.scope.usage = sc.usage
	b.scope.wantsMachine = sc.wantsMachine
	b.scope.trace = sc.trace
	b.scope.isOnlooker = sc.isOnlooker
	return b
}

// namesValue reports whether a template stands for a value of YAML, which may be a list or a mapping.
func namesValue(name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"params.", "inputs.", "item.", "machine.vars."}, hasPrefix)
}

// lookUp finds such a value. A param's own templates are those of where it is used. Those of an input or an item are
// of where it was given, but for the machine.
func (r *reader) lookUp(name string, at yamldoc.Place, sc scope) (binding, bool) {
	space, key, _ := strings.Cut(name, ".")
	switch space {
	case "params":
		return r.lookUpParam(key, at, sc)
	case "machine":
		return r.lookUpVar(strings.TrimPrefix(key, "vars."), at, sc)
	case "item":
		r.scopeUses++
		return r.descend(sc.item.on(sc).usedIn(sc), key, name, at)
	}
	r.scopeUses++
	if input, ok := sc.inputs[key]; ok {
		return input.usedIn(sc), true
	}
	first, rest, _ := strings.Cut(key, ".")
	if input, ok := sc.inputs[first]; ok {
		return r.descend(input.usedIn(sc), rest, name, at)
	}
	r.Errorf(at, "{{%s}} is undefined%s", name, r.hint(key, keysOf(sc.inputs)))
	return binding{}, false
}

func (r *reader) lookUpParam(key string, at yamldoc.Place, sc scope) (binding, bool) {
	name := "params." + key
	root, rest, isNested := strings.Cut(key, ".")
	if r.varyingParams[key] {
		root, isNested = key, false
	}
	param, ok := r.params[key]
	var where string
	if r.varyingParams[root] {
		if !r.needMachine(name, at, sc) {
			return binding{}, false
		}
		where = " for machine " + sc.machine.Name
		if own, hasOwn := r.values[sc.machine].params[root]; hasOwn && isNested {
			return r.descend(binding{own.Value, sc}, rest, name, at)
		} else if hasOwn {
			param, ok = own, true
		}
	}
	_, isBeaten := r.params[root]
	if given, has := r.fileParams[root]; has && !ok && !isBeaten {
		return r.lookUpFileParam(key, root, given, at, sc)
	}
	if !ok {
		names := func() []string { return slices.AppendSeq(keysOf(r.params)(), maps.Keys(r.fileParams)) }
		r.Errorf(at, "{{%s}} is undefined%s%s", name, where, r.hint(key, names))
	} else if param.IsNull() {
		r.Errorf(at, `{{%s}} has no value at %v: write "" or [] if it should be empty`, name, param.At)
	}
	return binding{param.Value, sc}, ok
}

const whereMachinesAre = "only a unit's own keys, for_each and when have a machine"

// needMachine notes that what is being read differs by machine, and reports whether there is one.
func (r *reader) needMachine(name string, at yamldoc.Place, sc scope) bool {
	sc.noteMachine()
	if sc.machine == nil && sc.wantsMachine == nil {
		r.Errorf(at, "{{%s}} is undefined here: %s", name, whereMachinesAre)
	}
	return sc.machine != nil
}

// descend follows a path such as db.host within a mapping.
func (r *reader) descend(b binding, path, name string, at yamldoc.Place) (binding, bool) {
	var members yamldoc.EntrySet
	if b.IsMapping() {
		members.Entries = r.Entries(b.Value)
	}
	first, rest, _ := strings.Cut(path, ".")
	if member, ok := members.Get(path); ok {
		if member.IsNull() {
			r.Errorf(at, `{{%s}} has no value at %v: write "" or [] if it should be empty`, name, member.At)
		}
		return binding{member.Value, b.scope}, true
	}
	if member, ok := members.Get(first); ok {
		return r.descend(r.resolved(binding{member.Value, b.scope}), rest, name, at)
	}
	r.Errorf(at, "{{%s}} is undefined%s", name, r.hint(first, members.Keys))
	return binding{}, false
}

// resolved gives what a value stands for, if it is one template and nothing else. It has no node if that is undefined.
func (r *reader) resolved(b binding) binding {
	for depth := 0; b.Node != nil; depth++ {
		name, isSole := b.scope.soleVariable(b.Node.Value)
		if !isSole {
			break
		}
		if depth > maxNesting {
			refuse(b.Place(), "{{%s}} expands past the limit of 64 levels or 1,000,000 items", name)
		}
		b, _ = r.lookUp(name, b.Place(), b.scope)
	}
	return b
}

// paramNames lists all that a machine can see, in order.
func (r *reader) paramNames() []string {
	names := slices.Collect(maps.Keys(r.varyingParams))
	names = slices.AppendSeq(names, maps.Keys(r.fileParams))
	for _, e := range r.topParams {
		names = append(names, e.Key)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
