package resource

import (
	"cmp"
	_ "embed"
	"slices"

	"github.com/state/state/internal/machine/shell"
)

var (
	//go:embed sh/package_match.sh
	packageMatchShell string
	//go:embed sh/package_lock.sh
	packageLockShell string
	//go:embed sh/package_change.sh
	packageChangeShell string
	//go:embed sh/package_apt.sh
	packageAptShell string
	//go:embed sh/package_apt_get.sh
	aptGetShell string
	//go:embed sh/package_dnf.sh
	packageDnfShell string
	//go:embed sh/package_apk.sh
	packageApkShell string
	//go:embed sh/package_pin.sh
	packagePinShell string
)

// survey gives as a name's place the package that it is, which for a virtual name is the one that provides it.
func (p *Package) survey() string {
	var s script
	s.add(packageListShell, packageMatchShell, packageLockShell, packagePinShell, p.settings(), "start_survey")
	for _, name := range p.Packages {
		s.add(surveyPart(Part{Claim: packageClaim(name)}, "is_there", name))
		if p.mayPin() {
			s.add(surveyPart(p.pin(name), "is_pinned", name))
		}
	}
	for _, name := range p.AllowRemove {
		s.add(surveyPart(conflict(name), "is_there", name))
	}
	return s.String()
}

// conflict is a package of allow_remove. It is surveyed so that the step can say what it removed, and is never ours.
func conflict(name string) Part { return Part{Claim: packageClaim(name), Aspect: "conflicting"} }

func (p *Package) settings() string {
	return shell.Set("provider", p.Provider, "version", p.Version)
}

func (p *Package) startScript(preview bool) *script {
	var s script
	if !preview {
		s.add(packageListShell, packageMatchShell, packageLockShell, packageChangeShell)
		s.add(aptGetShell, packageAptShell, packageDnfShell, packagePinShell, packageApkShell)
		s.set("any_version", "", "may_be_missing", "", "may_remove", "")
	}
	s.add(p.settings())
	return &s
}

func (p *Package) applyScript(change ApplyInput) string {
	s := p.startScript(change.Preview)
	// An edit of the list is applied, also where drift is ignored.
	recorded, wasPackage := change.Recorded.Fields.(*Package)
	leavesState := change.Untouched.Has("state") && wasPackage && slices.Equal(recorded.Packages, p.Packages)
	if !p.present() {
		if leavesState {
			return ":\n"
		}
		s.call("remove_packages", p.Packages...)
		return s.String()
	}
	if leavesState {
		s.set("may_be_missing", "yes")
	}
	if change.Untouched.Has("version") {
		s.set("any_version", "yes")
	}
	if names := slices.Concat(p.AllowRemove, packagesAmong(change.Dropped)); len(names) > 0 {
		s.add(setList("may_remove", names...))
	}
	if !p.latest || change.Untouched.Has("version") {
		s.call("install_packages", p.Packages...)
		return s.String()
	}
	s.add(unlessPreview(change.Preview, packageListsShell, packageRefreshShell, packageLatestShell))
	s.callOrExit("install_packages", p.Packages...)
	s.call("install_newer", p.Packages...)
	return s.String()
}

func (p *Package) removeScript(removal Removal) string {
	s := p.startScript(removal.Preview)
	takes := func(claim Claim) bool {
		return slices.ContainsFunc(removal.Things, func(thing Thing) bool { return thing.Claim == claim })
	}
	for _, name := range p.Packages {
		if takes(p.pin(name).Claim) && !takes(packageClaim(name)) { // a package takes its pin along
			s.callOrExit("remove_pin", name)
		}
	}
	if names := packagesAmong(removal.Things); len(names) > 0 {
		s.call("remove_packages", names...)
	}
	return s.String()
}

// packagesAmong gives a virtual name as the package that provides it.
func packagesAmong(things []Thing) (names []string) {
	for _, thing := range things {
		if thing.Kind == PackageClaim {
			names = append(names, cmp.Or(thing.Place, thing.Name))
		}
	}
	return names
}
