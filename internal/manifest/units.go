package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest/yamldoc"
)

// makeUnits turns each declaration into a composite, or a unit for each of its machines.
func (r *reader) makeUnits(declarations []*declaration) {
	for _, d := range declarations {
		d.firstUnit = len(r.Instances)
		instance := Instance{ID: d.path, At: d.at, Family: d.family, Type: d.typeName, Options: d.options}
		if d.typeName == Composite {
			r.Instances = append(r.Instances, instance)
			continue
		}
		for above := d; above != nil; above = above.parent {
			above.unitsBeneath += len(d.machines)
		}
		r.addOnEachMachine(d, instance)
		d.keys = nil
		d.scope = scope{}
	}
}

func (r *reader) addOnEachMachine(d *declaration, instance Instance) {
	used := usage{machine: true}
	if len(d.machines) == 0 && d.candidates == nil { // that is an error already, and its other keys may hold more
		anyMachine := &Machine{Name: "x", Hostname: "x", Arch: "x", Endpoint: transport.Endpoint{Addr: "x", User: "x"}}
		r.values[anyMachine] = &machineValues{host: &host{}}
		r.makeSpec(d, anyMachine, &used, &Instance{})
	}
	var needs factNeeds
	for _, machine := range d.machines {
		isUndecided := r.facts.undecided[placement{d, machine}] != ""
		if used.machine || isUndecided { // otherwise every machine shares the first one's spec
			used = usage{machine: isUndecided}
			needs = r.makeSpec(d, machine, &used, &instance)
		}
		r.noteChangedFacts(placement{d, machine}, needs)
		if machine != nil { // an application has none
			instance.ID = ledger.IDOf(d.path, machine.Name).String()
			instance.Machine = machine.Name
		}
		r.Instances = append(r.Instances, instance)
	}
}

// makeSpec gives a unit its spec, and those of its keys that are no part of that.
func (r *reader) makeSpec(d *declaration, machine *Machine, used *usage, unit *Instance) (needs factNeeds) {
	spec := resource.Spec{Type: d.typeName, Sudo: d.sudo, Unsupported: d.unsupported, Fields: resource.New(d.typeName)}
	if spec.Fields != nil {
		sc := d.scope
		sc.machine = machine
		sc.usage = used
		needs = r.watchingFacts(sc, func() { unit.Destroy = r.readFields(d, &spec, sc) })
	}
	unit.Latest = spec.TakeLatest()
	spec.Unsupported = cmp.Or(d.unsupported, r.facts.undecided[placement{d, machine}], needs.awaited, spec.Unsupported)
	if d.asserts {
		unit.Destroy = ""
		if !spec.MakeAssertion() {
			r.Errorf(d.at, "%s is an assertion, and has nothing to check: give it a completion_check", d.path)
		}
	}
	hash := hashHex(spec.Canonical())
	if spec.Unsupported != "" { // the reason isn't hashed, and can differ
		unit.Spec = &Spec{Spec: spec, Hash: hashHex([]byte(hash + spec.Unsupported))}
		return needs
	}
	if r.specs[hash] == nil {
		r.specs[hash] = &Spec{Spec: spec, Hash: hash}
	}
	unit.Spec = r.specs[hash]
	return needs
}

// These unsupported keys bring keys of their own, which we don't know.
var keysWithKeys = []string{"task_mode", "stages", "script", "store"}

func (r *reader) readFields(d *declaration, spec *resource.Spec, sc scope) (destroy string) {
	// What an unsupported resource says is read only for what it claims, so that a ghost leaves that alone.
	r.Muted = d.unsupported != "" || slices.ContainsFunc(d.keys, usesOtherProvider) ||
		slices.ContainsFunc(d.keys, usesData) || r.facts.undecided[placement{d, sc.machine}] != ""
	var unknown []yamldoc.Entry
	var unreadable []string
	for i, e := range d.keys {
		before := r.ErrorCount
		unknown = append(unknown, r.decode(d.keys[i:i+1], spec.Fields, sc)...)
		if r.ErrorCount > before {
			unreadable = append(unreadable, e.Key)
		}
	}
	unknown = withoutForjarDefaults(unknown, forjarResourceKeys)
	if file, isFile := spec.Fields.(*resource.File); isFile {
		r.renderTemplate(d, file, sc)
		r.refuseNumericMode(d, sc)
	}
	destroy = r.complete(d, spec)
	readCleanly := len(unknown)+len(unreadable) == 0 && r.requireKeys(d.at, spec.Fields)
	r.normalize(d, spec.Fields, unreadable, readCleanly)
	if file, isFile := spec.Fields.(*resource.File); isFile {
		spec.Unsupported = cmp.Or(spec.Unsupported, r.takeSource(d, file, readCleanly))
	}
	r.Muted = false
	spec.Unsupported = cmp.Or(spec.Unsupported, sc.usage.unsupported, spec.UnsupportedValue())
	if spec.UnsupportedValue() == "" && !slices.Contains(keysWithKeys, d.unsupported) {
		r.rejectKeys(unknown, d.keyHolders(spec.Fields)...)
	}
	return destroy
}

func (d *declaration) keyHolders(own resource.Fields) []any {
	if d.typeName == resource.AroundType {
		return []any{own}
	}
	return []any{own, &commonKeys{}}
}

func usesOtherProvider(e yamldoc.Entry) bool {
	if e.Key != "provider" || strings.Contains(e.Node.Value, "{{") {
		return false
	}
	return !(&resource.Package{Provider: e.Node.Value}).KnownProvider()
}

func usesData(e yamldoc.Entry) bool {
	for text := e.Node.Value; ; {
		_, name, after, found := scope{}.nextTemplate(text)
		if !found || strings.HasPrefix(name, "data.") {
			return found
		}
		text = after
	}
}

// complete gives a spec what only the manifest knows, and takes out what must not move its hash.
func (r *reader) complete(d *declaration, spec *resource.Spec) (destroy string) {
	spec.NameAfter(d.name)
	switch fields := spec.Fields.(type) {
	case *resource.Task:
		destroy = fields.Destroy
		fields.Destroy = ""
		fields.ExpectExit = d.expectExit
		if slices.Contains(keysWithKeys, d.unsupported) { // then env is one of those, and was never hashed
			fields.Env = nil
		}
	case *resource.Around:
		r.chooseRunOn(d, fields)
	case *resource.Query:
		spec.Sudo = nil
		fields.Unplaced = fields.Query != "" && !d.isPlaced
	case *resource.Application:
		spec.Sudo = nil
		r.chooseCluster(d, fields)
	}
	return destroy
}

// normalize reports no error that only follows from a key which could not be read.
func (r *reader) normalize(d *declaration, fields resource.Fields, unreadable []string, readCleanly bool) {
	for _, problem := range fields.Normalize() {
		_, given := yamldoc.Find(d.keys, problem.Key)
		if readCleanly || given && !slices.Contains(unreadable, problem.Key) {
			r.Errorf(d.placeOf(problem.Key), "%s", problem.Message)
		}
	}
}

// takeSource puts a source's digest in place of its name, or says why that makes the file unsupported.
func (r *reader) takeSource(d *declaration, file *resource.File, readCleanly bool) (unsupported string) {
	name := file.Source
	if name == "" {
		_, given := yamldoc.Find(d.keys, "source")
		if given && readCleanly && file.State == "file" && file.Content == nil {
			r.Errorf(d.placeOf("source"), "source is empty: name a file, or take the key out")
		}
		return ""
	}
	digest, err := r.files.readSource(resolvePath(r.dir, name))
	file.Source = ""
	file.SourceDigest = digest
	if err != nil {
		return "can't read source " + name + ": " + err.Error()
	}
	return ""
}

func (d *declaration) placeOf(key string) yamldoc.Place {
	if e, ok := yamldoc.Find(d.keys, key); ok {
		return e.Place()
	}
	return d.at
}

// chooseCluster leaves the name unchecked where the manifest declares none, as for a store fed by observe cd alone.
func (r *reader) chooseCluster(d *declaration, app *resource.Application) {
	var names []string
	for _, cluster := range r.Clusters {
		names = append(names, cluster.Name)
	}
	switch {
	case len(names) == 0 || slices.Contains(names, app.Cluster):
	case app.Cluster != "":
		hint := r.hint(app.Cluster, func() []string { return names })
		r.Errorf(d.placeOf("cluster"), "unknown cluster %q%s", app.Cluster, hint)
	case len(names) == 1:
		app.Cluster = names[0]
	default:
		r.Errorf(d.at, "%s needs a cluster: one of %s", d.path, strings.Join(names, ", "))
	}
}
