package resource

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed sh/package_latest.sh
var packageLatestShell string

// TakeLatest reports whether the spec was read with version: latest, and leaves it as it is stored.
func (s Spec) TakeLatest() bool {
	p, isPackage := s.Fields.(*Package)
	if !isPackage || !p.latest {
		return false
	}
	p.latest = false
	return true
}

// WithLatest gives that back to a stored spec.
func (s Spec) WithLatest() Spec {
	if p, isPackage := s.Fields.(*Package); isPackage {
		latest := *p
		latest.latest = true
		s.Fields = &latest
	}
	return s
}

// askAboutNewer fetches lists only where the host has none, since the latest version is the one that they know.
func (p *Package) askAboutNewer(check checking) string {
	if !p.latest || check.ignored.Has("version") {
		return ""
	}
	var when Lists
	if check.lists == RefreshLists {
		when = ensureLists
	}
	var s script
	s.add(packageListShell, packageMatchShell, packageLockShell, packageListsShell, packageRefreshShell)
	s.add(packageLatestShell, p.settings())
	s.call("ask_about_newer", append([]string{string(when)}, p.Packages...)...)
	return s.String()
}

func (p *Package) judgeLatest(listing packageListing, d differences) Judgement {
	for _, answer := range listing.noLists {
		if name, why, _ := strings.Cut(answer, "|"); slices.Contains(p.Packages, name) {
			return unknown("%s", why)
		}
	}
	for _, answer := range slices.Compact(slices.Sorted(slices.Values(listing.newer))) {
		if name, newest, _ := strings.Cut(answer, "|"); slices.Contains(p.Packages, name) {
			installed := listing.named(name, p.State).only(packageRow.isThere).versions()
			d.add("version", "%s, want the latest, %s", strings.TrimSpace(name+" "+installed), newest)
		}
	}
	return d.verdict()
}
