// Package osv reads records in the Open Source Vulnerability format, and knows how each distribution writes them.
package osv

import (
	"cmp"
	"slices"
	"strings"
)

// A Distribution is one whose advisories can be matched.
type Distribution struct {
	Ecosystem string // as OSV names it
	ID        string // as os-release does
	Manager   string // whose order its versions have

	NamesSources, NamesBinaries bool

	releaseParts int // how many numbers of its version tell one release from another
}

// The distributions.
var (
	Debian = &Distribution{Ecosystem: "Debian", ID: "debian", Manager: "dpkg", NamesSources: true, releaseParts: 1}
	Ubuntu = &Distribution{Ecosystem: "Ubuntu", ID: "ubuntu", Manager: "dpkg", NamesSources: true, releaseParts: 2}
	Alpine = &Distribution{Ecosystem: "Alpine", ID: "alpine", Manager: "apk", NamesSources: true, releaseParts: 2}
	Alma   = &Distribution{
		Ecosystem: "AlmaLinux", ID: "almalinux", Manager: "rpm", NamesBinaries: true, releaseParts: 1,
	}
	Rocky = &Distribution{
		Ecosystem: "Rocky Linux", ID: "rocky", Manager: "rpm", NamesSources: true, NamesBinaries: true, releaseParts: 1,
	}

	distributions = []*Distribution{Debian, Ubuntu, Alpine, Alma, Rocky}
)

// A Release is ECOSYSTEM:VERSION, such as Debian:12 or Alpine:3.20.
type Release string

// ReleaseOf takes the ID and VERSION_ID of os-release. For another distribution it only joins them.
func ReleaseOf(id, version string) Release {
	i := slices.IndexFunc(distributions, func(d *Distribution) bool { return d.ID == id })
	if i < 0 || version == "" {
		return Release(id + " " + cmp.Or(version, "without a version"))
	}
	return distributions[i].release(version)
}

func (d *Distribution) release(version string) Release {
	parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
	return Release(d.Ecosystem + ":" + strings.Join(parts[:min(len(parts), d.releaseParts)], "."))
}

// Distribution is nil for one that has no advisories.
func (r Release) Distribution() *Distribution {
	for _, d := range distributions {
		if strings.HasPrefix(string(r), d.Ecosystem+":") {
			return d
		}
	}
	return nil
}

// releaseIn reads a record's ecosystem. Ubuntu Pro's has the packages of the same release that only Pro mends. Those
// with more to their name, such as FIPS, are other builds.
func releaseIn(ecosystem string) (release Release, isPro bool) {
	d := Release(ecosystem).Distribution()
	if d == nil {
		return "", false
	}
	version, isPro := strings.CutPrefix(strings.TrimPrefix(ecosystem, d.Ecosystem+":"), "Pro:")
	version = strings.TrimSuffix(version, ":LTS")
	if version == "" || strings.Contains(version, ":") {
		return "", false
	}
	return d.release(version), isPro
}
