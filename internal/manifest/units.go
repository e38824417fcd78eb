package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/state/state/internal/resource"
	"github.com/state/state/internal/transport"
)

// makeUnits turns each declaration into a composite, or a unit for each of its machines.
func (r *reader) makeUnits() {
	for _, d := range r.declarations {
		d.firstUnit = len(r.Instances)
		instance := Instance{ID: d.path, Parent: d.parent.path, Family: d.family, Type: d.typeName, Options: d.options}
		if d.typeName == Composite {
			r.Instances = append(r.Instances, instance)
			continue
		}
		used := usage{machine: true}
		if len(d.machines) == 0 { // that is an error already, and its other keys may hold more
			r.makeSpec(d, &Machine{Name: "x", Hostname: "x", Arch: "x", Endpoint: transport.Endpoint{Addr: "x", User: "x"}}, &used)
		}
		for _, machine := range d.machines {
			if used.machine { // otherwise every machine shares the first one's spec
				used = usage{}
				instance.Spec, instance.Destroy = r.makeSpec(d, machine, &used)
			}
			if machine != nil {
				instance.ID, instance.Machine = d.path+"@"+machine.Name, machine.Name
			}
			r.Instances = append(r.Instances, instance)
		}
		for above := d; above != nil; above = above.parent {
			above.leaves++
			above.unitsBeneath += len(d.machines)
		}
		d.keys = nil
	}
}

func (r *reader) makeSpec(d *declaration, machine *Machine, used *usage) (_ *Spec, destroy string) {
	spec := resource.Spec{Type: d.typeName, Sudo: d.sudo, Unsupported: d.unsupported, Fields: resource.New(d.typeName)}
	if spec.Fields != nil {
		sc := d.scope
		sc.machine, sc.usage = machine, used
		// What an unsupported resource says is read only for what it claims, so that a ghost leaves that alone.
		r.muted = d.unsupported != "" || slices.ContainsFunc(d.keys, usesOtherProvider) || slices.ContainsFunc(d.keys, usesData)
		var unknown []entry
		var unreadable []string
		for i, e := range d.keys {
			before := r.errorCount
			if unknown = append(unknown, r.decode(d.keys[i:i+1], spec.Fields, sc)...); r.errorCount > before {
				unreadable = append(unreadable, e.key)
			}
		}
		destroy = r.complete(d, &spec, unreadable, len(unknown)+len(unreadable) == 0)
		r.muted = false
		spec.Unsupported = cmp.Or(spec.Unsupported, used.unsupported)
		if pkg, ok := spec.Fields.(*resource.Package); ok && !pkg.KnownProvider() {
			spec.Unsupported = cmp.Or(spec.Unsupported, "provider "+pkg.Provider)
		} else if !slices.Contains([]string{"task_mode", "stages", "script", "store"}, d.unsupported) { // these bring keys of their own
			r.rejectKeys(unknown, spec.Fields, &commonKeys{})
		}
	}
	hash := hashHex(spec.Canonical())
	if spec.Unsupported != "" { // the reason isn't hashed, and can differ
		return &Spec{spec, hashHex([]byte(hash + spec.Unsupported))}, destroy
	}
	if r.specs[hash] == nil {
		r.specs[hash] = &Spec{spec, hash}
	}
	return r.specs[hash], destroy
}

func usesOtherProvider(e entry) bool {
	return e.key == "provider" && !strings.Contains(e.node.Value, "{{") && !(&resource.Package{Provider: e.node.Value}).KnownProvider()
}

func usesData(e entry) bool {
	for text := e.node.Value; ; {
		_, name, after, found := nextTemplate(text)
		if !found || strings.HasPrefix(name, "data.") {
			return found
		}
		text = after
	}
}

// complete gives a spec what only the manifest knows, and takes out what must not move its hash.
// It reports no error that only follows from a key which could not be read.
func (r *reader) complete(d *declaration, spec *resource.Spec, unreadable []string, readCleanly bool) (destroy string) {
	switch fields := spec.Fields.(type) {
	case *resource.Task:
		destroy, fields.Destroy, fields.ExpectExit = fields.Destroy, "", d.expectExit
	case *resource.Service:
		fields.Name = cmp.Or(fields.Name, d.name)
	case *resource.User:
		fields.Name = cmp.Or(fields.Name, d.name)
	case *resource.Cron:
		fields.Name = cmp.Or(fields.Name, d.name)
	case *resource.Application:
		fields.Name, spec.Sudo = cmp.Or(fields.Name, d.name), nil
		r.chooseCluster(d, fields)
	}
	readCleanly = readCleanly && r.requireKeys(d.at, spec.Fields)
	for _, problem := range spec.Fields.Normalize() {
		if _, given := find(d.keys, problem.Key); readCleanly || given && !slices.Contains(unreadable, problem.Key) {
			r.errorf(d.placeOf(problem.Key), "%s", problem.Message)
		}
	}
	file, isFile := spec.Fields.(*resource.File)
	if _, given := find(d.keys, "source"); isFile && given && readCleanly && file.State == "file" && file.Source == "" && file.Content == nil {
		r.errorf(d.placeOf("source"), "source is empty: name a file, or take the key out")
	}
	if isFile && file.Source != "" {
		var err error
		if file.SourceDigest, err = r.readSource(resolvePath(r.dir, file.Source)); err != nil {
			spec.Unsupported = cmp.Or(spec.Unsupported, "can't read source "+file.Source+": "+err.Error())
		}
		file.Source = ""
	}
	return destroy
}

func (d *declaration) placeOf(key string) place {
	if e, ok := find(d.keys, key); ok {
		return e.place()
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
		r.errorf(d.placeOf("cluster"), "unknown cluster %q%s", app.Cluster, r.hint(app.Cluster, func() []string { return names }))
	case len(names) == 1:
		app.Cluster = names[0]
	default:
		r.errorf(d.at, "%s needs a cluster: one of %s", d.path, strings.Join(names, ", "))
	}
}

func (r *reader) readSource(path string) (digest string, err error) {
	if digest, ok := r.sourceDigests[path]; ok {
		return digest, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		r.remember(Input{Path: path})
		return "", errors.New("not a regular file")
	}
	data, err := r.readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	}
	digest = resource.Digest(data)
	r.sourceDigests[path], r.Sources[digest] = digest, data
	return digest, err
}
