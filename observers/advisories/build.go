package advisories

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/state/state/internal/version"
	"github.com/state/state/observers/advisories/internal/osv"
)

// A pkg is a package as the facts have it.
type pkg struct {
	Item                  int64
	Name, Version         string
	Source, SourceVersion string
	Arch, Manager, Module string
}

// pkgColumns are those of a row i of fact_item.
const pkgColumns = `i.item, i.name, i.value AS version, i.columns ->> 'source' AS source,
	i.columns ->> 'source_version' AS source_version, i.columns ->> 'arch' AS arch,
	i.columns ->> 'manager' AS manager, i.columns ->> 'module' AS module`

// A build is all that decides which advisories affect a package. The binaries of one source often share it.
type build struct {
	release        osv.Release
	source, binary namedVersion // empty if the distribution's records don't go by it
	module         string
}

type namedVersion struct{ name, version string }

func (b build) identity() string {
	return fmt.Sprintf("%s %s %s %s", b.release, b.source, b.binary, b.module)
}

var (
	rebuild      = regexp.MustCompile(`\+b\d+$`)
	signedKernel = regexp.MustCompile(`^linux-signed(-(\d.*?)-)?-?(amd64|arm64|i386)$`)
)

func buildOf(p pkg, release osv.Release) build {
	b := build{release: release, module: p.Module}
	d := release.Distribution()
	if d == nil || d.Manager != p.Manager {
		return b
	}
	if d.NamesBinaries {
		b.binary = namedVersion{p.Name, p.Version}
	}
	if d.NamesSources {
		b.source = p.origin()
	}
	if b.source.name == b.binary.name {
		b.source = namedVersion{}
	}
	return b
}

func (p pkg) origin() namedVersion {
	name := cmp.Or(p.Source, p.Name)
	switch {
	case p.Manager == "dpkg" && strings.HasPrefix(name, "linux-signed"): // the records name the source that was signed
		name = signedKernel.ReplaceAllString(name, "linux-$2")
		return namedVersion{strings.TrimSuffix(strings.Replace(name, "-signed", "", 1), "-"), p.Version}
	case p.Manager == "dpkg": // facts from an older release have no source version
		return namedVersion{name, cmp.Or(p.SourceVersion, rebuild.ReplaceAllString(p.Version, ""))}
	case p.Manager == "rpm": // the epoch of its source isn't known
		return namedVersion{name, cmp.Or(p.SourceVersion, version.WithoutEpoch(p.Version))}
	}
	return namedVersion{name, p.Version}
}

var backport = regexp.MustCompile(`~bpo(\d+)\+\d+$`)

// backportedFrom returns the version of Debian's next release that a backport is a rebuild of.
func (b build) backportedFrom() (release osv.Release, original string) {
	mark := backport.FindStringSubmatch(b.source.version)
	if mark == nil || b.release.Distribution() != osv.Debian {
		return "", ""
	}
	number, _ := strconv.Atoi(mark[1])
	return osv.ReleaseOf(osv.Debian.ID, strconv.Itoa(number+1)), strings.TrimSuffix(b.source.version, mark[0])
}
