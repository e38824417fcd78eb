package advisories

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/state/state/internal/version"
)

var kernelSources = map[string]*regexp.Regexp{
	"dpkg": regexp.MustCompile(`^linux(-(signed|meta|latest|\d).*)?$`),
	"rpm":  regexp.MustCompile(`^kernel(-(rt|64k|debug|core|modules).*)?$`),
	"apk":  regexp.MustCompile(`^linux-(lts|virt|edge|stable|rpi\d*)$`),
}

// Ubuntu has a source for each flavour, so its packages are told by their names.
var kernelPart = regexp.MustCompile(`^linux-(image|modules|([\w.-]+-)?(headers|tools))-`)

// isKernel reports whether a package is built with a kernel, so that its advisories are about that kernel.
func (p pkg) isKernel() bool {
	sources := kernelSources[p.Manager]
	switch {
	case sources == nil:
		return false
	case p.Manager == "rpm": // its tools have advisories under their own names
		return strings.HasPrefix(p.Name, "kernel") && !strings.HasPrefix(p.Name, "kernel-tools") &&
			sources.MatchString(cmp.Or(p.Source, p.Name))
	}
	return sources.MatchString(cmp.Or(p.Source, p.Name)) || p.Manager == "dpkg" && kernelPart.MatchString(p.Name)
}

var bootable = regexp.MustCompile(
	`^(linux-image-(unsigned-)?\d.*|kernel(-rt|-64k|-debug)*(-core)?|linux-(lts|virt|edge|stable|rpi\d*))$`)

// isRunningAs reports whether a package is the kernel of which uname -r prints that.
func (p pkg) isRunningAs(uname string) bool {
	switch p.Manager {
	case "dpkg":
		return strings.Replace(p.Name, "-unsigned", "", 1) == "linux-image-"+uname
	case "rpm":
		number, _, _ := strings.Cut(uname, "+") // a flavour may follow
		ours := version.WithoutEpoch(p.Version)
		return (bootable.MatchString(p.Name) || strings.Contains(p.Name, "-modules")) &&
			(number == ours+"."+p.Arch || uname == ours)
	}
	return strings.Replace(p.Version, "-r", "-", 1)+strings.TrimPrefix(p.Name, "linux") == uname
}

// A kernelSpan is a stretch in which a kernel's package was installed.
type kernelSpan struct {
	pkg
	stretch
	Machine int64
}

// runningIn returns the packages that a boot runs. One that is upgraded in place, or removed, runs on until the next.
// If the machine has kernels and none is that one, it returns a single package without an item.
func runningIn(boot stretch, uname string, installed []kernelSpan) []pkg {
	byName := map[string]pkg{}
	for _, span := range installed { // oldest first
		_, isKnown := byName[span.Name]
		wasThereAtBoot := span.Since <= boot.Since
		if span.isRunningAs(uname) && (wasThereAtBoot || !isKnown) {
			byName[span.Name] = span.pkg
		}
	}
	isBootable := func(span kernelSpan) bool { return bootable.MatchString(span.Name) && span.overlaps(boot) }
	if len(byName) == 0 && slices.ContainsFunc(installed, isBootable) {
		return []pkg{{}}
	}
	return slices.Collect(maps.Values(byName))
}
