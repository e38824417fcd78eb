package manifest

import (
	"path"
	"strings"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

// A pathOnHost is the same for two units that mean the same file, under whichever names of one host.
type pathOnHost struct {
	host, path string
}

// An aspect is something of a path that units can disagree on.
type aspect struct {
	key      string
	isNumber bool // only the host knows whether a name and a number are one account
}

// A want is one unit's value for an aspect.
type want struct {
	aspect
	value string
	unit  *Instance
}

// refuseContests reports units that would each undo the other.
func (r *reader) refuseContests() {
	if r.HasProblems() { // a spec may be incomplete
		return
	}
	onPath := make(map[pathOnHost][]*Instance, len(r.Instances))
	var shared []pathOnHost
	var lines, packages []*Instance
	for i := range r.Instances {
		unit := &r.Instances[i]
		if unit.Spec == nil || unit.Spec.Unsupported != "" || unit.Spec.Assert {
			continue
		}
		if unit.Spec.EditedPath() != "" {
			lines = append(lines, unit)
		}
		if _, isPackage := unit.Spec.Fields.(*resource.Package); isPackage {
			packages = append(packages, unit)
		}
		if file := fileOf(unit); file != nil {
			at := r.pathOnHost(unit, file.Path)
			onPath[at] = append(onPath[at], unit)
			if len(onPath[at]) == 2 {
				shared = append(shared, at)
			}
		}
	}
	for _, at := range shared {
		r.refuseRivals(onPath[at])
	}
	r.refuseRemovals(packages)
	r.refuseLineContests(lines)
	r.refuseLinesInWholeFiles(lines, onPath)
}

func (r *reader) refuseLinesInWholeFiles(lines []*Instance, onPath map[pathOnHost][]*Instance) {
	for _, line := range lines {
		whole := firstWithContent(onPath[r.pathOnHost(line, line.Spec.EditedPath())])
		if whole != nil && !resource.Ignored(whole.IgnoreDrift).Has("content") && r.mayReportContest() {
			r.Errorf(line.At, "%s edits %s, all of whose content %s wants (%v): "+
				"put the line in that content, or give the file lifecycle: {ignore_drift: [content]}",
				line.ID, line.Spec.EditedPath(), whole.ID, whole.At)
		}
	}
}

// refuseRemovals reports a unit that may remove a package which another on its host wants.
func (r *reader) refuseRemovals(units []*Instance) {
	type packageOnHost struct{ host, name string }
	on := func(unit *Instance, name string) packageOnHost {
		return packageOnHost{r.pathOnHost(unit, "/").host, name}
	}
	wanters := map[packageOnHost]*Instance{}
	for _, unit := range units {
		if p := unit.Spec.Fields.(*resource.Package); p.State != "absent" {
			for _, name := range p.Packages {
				wanters[on(unit, name)] = unit
			}
		}
	}
	for _, unit := range units {
		for _, name := range unit.Spec.Fields.(*resource.Package).AllowRemove {
			if wanter := wanters[on(unit, name)]; wanter != nil && r.mayReportContest() {
				r.Errorf(unit.At, "%s may remove the package %s, which %s wants (%v): "+
					"take it out of allow_remove, or out of packages", unit.ID, name, wanter.ID, wanter.At)
			}
		}
	}
}

// refuseLineContests compares the lines of each file. A fleet has the same ones many times, and those are compared
// once.
func (r *reader) refuseLineContests(units []*Instance) {
	inFile := map[pathOnHost][]*Instance{}
	var files []pathOnHost
	for _, unit := range units {
		if resource.Ignored(unit.IgnoreDrift).Has("line") {
			continue
		}
		at := r.pathOnHost(unit, unit.Spec.EditedPath())
		if inFile[at] == nil {
			files = append(files, at)
		}
		inFile[at] = append(inFile[at], unit)
	}
	compared := map[string]bool{}
	for _, at := range files {
		var hashes strings.Builder
		for _, unit := range inFile[at] {
			hashes.WriteString(unit.Spec.Hash)
		}
		if !compared[hashes.String()] {
			compared[hashes.String()] = true
			r.refuseRivalLines(inFile[at])
		}
	}
}

func (r *reader) refuseRivalLines(units []*Instance) {
	for _, unit := range units {
		line := unit.Spec.Fields.(*resource.Line)
		if line.Match == "" && line.State != "absent" { // it only adds
			continue
		}
		undoes := line.Undoes()
		for _, rival := range units {
			if wanted := rival.Spec.Fields.(*resource.Line); undoes(wanted) && r.mayReportContest() {
				r.Errorf(unit.At, "%s would take the line %q out of %s, which %s wants (%v): keep one, or narrow match",
					unit.ID, wanted.Line, line.Path, rival.ID, rival.At)
				return
			}
		}
	}
}

func firstWithContent(units []*Instance) *Instance {
	for _, unit := range units {
		if unit.Spec.ContentPath() != "" {
			return unit
		}
	}
	return nil
}

// refuseRivals compares the units of one path, each with the first that wants the same aspect of it.
func (r *reader) refuseRivals(units []*Instance) {
	first := map[aspect]want{}
	for _, unit := range units {
		for _, w := range wantsOf(unit) {
			rival, isWanted := first[w.aspect]
			if !isWanted {
				first[w.aspect] = w
			} else if rival.value != w.value && r.mayReportContest() {
				r.Errorf(unit.At, "%s and %s (%v) want different %s at %s: keep one, or give each its own path or host",
					unit.ID, rival.unit.ID, rival.unit.At, w.key, fileOf(unit).Path)
				break
			}
		}
	}
}

func wantsOf(unit *Instance) (wants []want) {
	file := fileOf(unit)
	add := func(a aspect, value string) {
		if value != "" {
			wants = append(wants, want{a, value, unit})
		}
	}
	add(aspect{key: "state"}, file.State)
	add(aspect{key: "target"}, file.Target)
	if unit.Spec.ContentPath() != "" {
		add(aspect{key: "content"}, unit.Spec.ContentDigest())
	}
	for _, pair := range [][2]string{{"mode", file.Mode}, {"owner", file.Owner}, {"group", file.Group}} {
		key, value := pair[0], pair[1]
		if !resource.Ignored(unit.IgnoreDrift).Has(key) {
			add(aspect{key, strings.Trim(value, "0123456789") == ""}, value)
		}
	}
	return wants
}

// mayReportContest keeps one mistake on a large fleet from making an error for every machine.
func (r *reader) mayReportContest() bool {
	const maxContests = 10
	return r.ErrorCount < maxContests
}

func fileOf(unit *Instance) *resource.File {
	file, _ := unit.Spec.Fields.(*resource.File)
	return file
}

func (r *reader) pathOnHost(unit *Instance, name string) pathOnHost {
	machine := r.machines[unit.Machine]
	endpoint := &machine.Endpoint
	switch {
	case endpoint.Reason != "": // where it is isn't known
		return pathOnHost{unit.Machine, name}
	case path.IsAbs(name):
		return pathOnHost{machine.route, name}
	case endpoint.Kind == transport.Local && !strings.HasPrefix(name, "~"):
		return pathOnHost{machine.route, path.Join(r.dir, name)}
	}
	return pathOnHost{unit.Machine, name} // it depends on the login
}
