package fact

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/version"
)

//go:embed sh/packages.sh
var packagesShell string

var packages = Kind{
	Name:   "packages",
	Value:  "version",
	script: fixed(resource.PackageListsShell, packagesShell),
	read:   readPackages,

	laterColumns: []string{"module", "source_version"},
}

type installedPackage struct {
	name string

	Arch          string `json:"arch,omitempty"`
	Available     string `json:"available,omitempty"`
	Manager       string `json:"manager"`
	Module        string `json:"module,omitempty"` // NAME:STREAM
	Source        string `json:"source,omitempty"`
	SourceVersion string `json:"source_version,omitempty"` // where it differs
	Version       string `json:"version"`
}

// databases names each manager's database, which is whose rules its versions follow.
var databases = map[string]string{"apt": "dpkg", "dnf": "rpm", "apk": "apk"}

func readPackages(l *Listing, all lines) {
	installed := readInstalled(all)
	if len(installed) == 0 { // rpm exits 0 when it can't open its database
		l.fail("the package manager listed no package")
		return
	}
	if all.has("no_offers") {
		why := "can't tell its updates: " + all.first("no_offers")
		l.Gaps = append(l.Gaps, Gap{Column: "available", OfThisRow: true, Why: why})
		l.Digest = ""
	}
	offers := readOffers(all)
	native := nativeArch(installed)
	for _, p := range installed {
		p.takeNewest(offers[p.name])
		key := p.name
		if p.Arch != native && !isAnyArch(p.Arch) {
			key += ":" + p.Arch
		}
		l.add(Row{Key: key, Name: p.name, Columns: columnsOf(p)})
	}
}

func readInstalled(all lines) []installedPackage {
	manager := databases[all.first("manager")]
	var installed []installedPackage
	for fields := range all.each("package", 6) {
		status := fields[0]
		p := installedPackage{name: fields[1], Arch: fields[2], Version: fields[3], Source: fields[4], Manager: manager}
		if manager == "rpm" {
			p.takeRPMOrigin(fields[4], fields[5])
		} else if fields[5] != p.Version {
			p.SourceVersion = fields[5]
		}
		isSigningKey := manager == "rpm" && p.name == "gpg-pubkey"
		if status != "not-installed" && status != "config-files" && !isSigningKey {
			installed = append(installed, p)
		}
	}
	return installed
}

// takeRPMOrigin reads NAME-VERSION-RELEASE.src.rpm, which has no epoch, and NAME:STREAM:VERSION:CONTEXT.
func (p *installedPackage) takeRPMOrigin(sourceFile, moduleLabel string) {
	p.Source = withoutVersion(sourceFile)
	sourceVersion := strings.TrimSuffix(strings.TrimPrefix(sourceFile, p.Source+"-"), ".src.rpm")
	if p.Source != "" && sourceVersion != version.WithoutEpoch(p.Version) {
		p.SourceVersion = sourceVersion
	}
	if parts := strings.Split(moduleLabel, ":"); len(parts) >= 2 {
		p.Module = parts[0] + ":" + parts[1]
	}
}

// withoutVersion takes NAME-VERSION-RELEASE, and is empty for anything else.
func withoutVersion(full string) string {
	parts := strings.Split(full, "-")
	return strings.Join(parts[:max(0, len(parts)-2)], "-")
}

func isAnyArch(arch string) bool { return slices.Contains([]string{"all", "noarch", ""}, arch) }

// nativeArch is the one that most packages have.
func nativeArch(installed []installedPackage) (native string) {
	counts := map[string]int{}
	for _, p := range installed {
		if !isAnyArch(p.Arch) {
			counts[p.Arch]++
		}
		if counts[p.Arch] > counts[native] {
			native = p.Arch
		}
	}
	return native
}

type offer struct{ arch, version string }

// readOffers passes over the headings and warnings that each tool prints between its rows.
func readOffers(all lines) map[string][]offer {
	offers := map[string][]offer{}
	for line := range all.each("offer", 1) {
		words := strings.Fields(line[0])
		switch {
		case len(words) > 3 && words[3] == "[upgradable": // NAME/SUITE VERSION ARCH [upgradable from: VERSION]
			name, _, _ := strings.Cut(words[0], "/")
			offers[name] = append(offers[name], offer{arch: words[2], version: words[1]})
		case len(words) == 4 && words[0] == "upgrade":
			offers[words[1]] = append(offers[words[1]], offer{arch: words[2], version: words[3]})
		case len(words) >= 3 && words[1] == "<": // NAME-VERSION-RELEASE < VERSION
			name := withoutVersion(words[0])
			offers[name] = append(offers[name], offer{version: words[2]})
		}
	}
	return offers
}

func (p *installedPackage) takeNewest(offers []offer) {
	for _, offered := range offers {
		fits := offered.arch == p.Arch || isAnyArch(offered.arch) || isAnyArch(p.Arch)
		order, _ := version.Compare(p.Manager, offered.version, cmp.Or(p.Available, p.Version))
		if fits && order > 0 {
			p.Available = offered.version
		}
	}
}
