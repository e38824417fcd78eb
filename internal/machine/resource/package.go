package resource

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

// A Package is a set of packages of the host's package manager.
type Package struct {
	Packages []string `json:"packages" is:"required" doc:"Their names."`
	Provider string   `json:"provider,omitempty" doc:"apt, dnf or apk; by default the host's."`
	Version  string   `json:"version,omitempty" doc:"The version, in which * matches anything, or bounds such as >= 1.2, < 2; latest is the newest that the host's lists know."`
	State    string   `json:"state" enum:"present,absent" doc:"By default present."`

	AllowRemove []string `json:"allow_remove,omitempty" is:"unchecked" doc:"Conflicting packages that an install may remove."`

	// latest is neither stored nor hashed, since that would make an edit of each unit from before it had a meaning.
	latest bool
}

// KnownProvider reports whether the provider is one that we can check.
func (p *Package) KnownProvider() bool {
	return slices.Contains([]string{"", "apt", "dnf", "apk"}, p.Provider)
}

func (p *Package) traits() traits {
	can := traits{prober: p, applier: p, claimant: p, readsLists: p.latest}
	can.workKeys = []string{"type", "packages"} // another version claims another pin, of the same packages
	if p.present() {
		can.remover = p
		can.surveyor = p
	}
	if !p.KnownProvider() {
		can.unsupported = "provider " + p.Provider
	} else if i := slices.IndexFunc(p.Packages, isGlob); i >= 0 {
		can.unsupported = "the glob " + p.Packages[i] + " as a package's name"
	}
	return can
}

// Normalize implements Fields.
func (p *Package) Normalize() []Problem {
	p.Packages = sortedSet(p.Packages)
	p.State = cmp.Or(p.State, "present")
	p.latest = p.Version == "latest" && p.present()
	if p.Version == "latest" || p.State == "absent" {
		p.Version = ""
	}
	for _, name := range p.Packages {
		if p.KnownProvider() && !isGlob(name) && !isPackageName(name) {
			return problem("packages",
				"%q is not a package's name: list each on its own, and a version under version", name)
		}
	}
	return p.normalizeAllowRemove()
}

func (p *Package) normalizeAllowRemove() []Problem {
	p.AllowRemove = sortedSet(p.AllowRemove)
	for _, name := range p.AllowRemove {
		switch {
		case !p.present():
			return problem("allow_remove", "it is for an install, and these packages are to be absent")
		case !isPackageName(name):
			return problem("allow_remove", "%q is not a package's name: list each on its own, with no pattern", name)
		case slices.Contains(p.Packages, name):
			return problem("allow_remove", "%s is also under packages: take it out of one of them", name)
		}
	}
	return nil
}

// isPackageName is false with a trailing dash, which to apt means "remove".
func isPackageName(name string) bool {
	return isWord(name) && !strings.ContainsAny(name, "=<>") && !strings.HasSuffix(name, "-")
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

func (p *Package) present() bool { return p.State != "absent" }

func packageClaim(name string) Claim { return Claim{Kind: PackageClaim, Name: name} }

// pin is the bound on a package's version that apk keeps in its world once it has installed that version.
func (p *Package) pin(name string) Part {
	return Part{Claim: Claim{Kind: "pin", Name: "of " + name + " at " + p.Version}, IsOptional: true}
}

func (p *Package) mayPin() bool { return p.Version != "" && (p.Provider == "" || p.Provider == "apk") }

func (p *Package) footprint() (f Footprint) {
	for _, name := range p.Packages {
		f.Parts = append(f.Parts, Part{Claim: packageClaim(name)})
		if p.mayPin() {
			f.Parts = append(f.Parts, p.pin(name))
		}
	}
	for _, part := range f.Parts {
		f.Claims = append(f.Claims, part.Claim)
	}
	return f
}

// PackageManagerShell defines choose_manager.
//
//go:embed sh/package_manager.sh
var PackageManagerShell string

//go:embed sh/package_list.sh
var packageListingShell string

var packageListShell = shell.Common + PackageManagerShell + packageListingShell

// probe is the same for all packages of a provider, so that a host is asked once.
func (p *Package) probe(checking) probe {
	var s script
	s.add(packageListShell, shell.Set("provider", p.Provider), "list_packages")
	return probe{script: s.String()}
}

func (p *Package) followUp(result transport.Result, check checking) string {
	return p.askAboutNewer(check) + p.askAboutProvided(result)
}

// askAboutProvided asks apt whether a name that is only provided is also that of a real package, as vim is with
// vim-nox. To dnf and apk, a provider always does.
func (p *Package) askAboutProvided(result transport.Result) string {
	if !p.present() || p.Version != "" || !strings.Contains(result.Output, "#host|apt|") {
		return ""
	}
	listing := readPackageListing(result.Output, p.Packages)
	var s script
	for _, name := range p.Packages {
		if len(listing.named(name, p.State).only(packageRow.isThere)) == 0 && len(listing.providing(name)) > 0 {
			s.call("print_if_real", name)
		}
	}
	if s.String() == "" {
		return ""
	}
	return packageListShell + s.String()
}

func (p *Package) judge(result transport.Result, check checking) Judgement {
	listing := readPackageListing(result.Output, p.Packages)
	// rpm exits 0 when it can't open its database; no real host has no packages.
	if result.Code != 0 || !listing.hasAny {
		result.Output = withoutListing(result.Output)
		return CouldNotLook(result)
	}
	d := differences{ignored: check.ignored}
	for _, name := range p.Packages {
		if p.present() {
			p.judgePresent(&d, listing, name, check)
		} else if found := listing.named(name, p.State).only(packageRow.isThere); len(found) > 0 {
			d.add("state", "%s is %s, want absent", name, found[0].state())
		}
	}
	if p.latest && len(d.found) == 0 {
		return p.judgeLatest(listing, d)
	}
	return d.verdict()
}

func (p *Package) judgePresent(d *differences, listing packageListing, name string, check checking) {
	accepts := func(row packageRow) bool { return p.accepts(listing.manager, row) }
	named := listing.named(name, p.State)
	found := named.only(packageRow.isThere)
	// A version is only ever that of a package of that very name.
	if len(found) == 0 && p.Version == "" && !slices.Contains(listing.real, name) {
		found = listing.providing(name).only(packageRow.isThere)
	}
	working := found.only(packageRow.isWorking)
	switch {
	case len(found) == 0 && len(named.only(packageRow.leftConfig)) > 0:
		d.add("state", "%s is removed, with its config files left", name)
	case len(found) == 0:
		d.add("state", "%s is not installed", name)
	case len(working) == 0:
		d.add("state", "%s is %s", name, found[0].state())
	case len(working.only(accepts)) == 0:
		d.add("version", "%s %s, want %s", name, working.versions(), p.Version)
	}
	if !check.asserts && len(working) > 0 && len(working.only(listing.wasAskedFor)) == 0 {
		d.add("state", "%s is installed only as a dependency, which autoremove may take", name)
	}
}
