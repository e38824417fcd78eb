package resource

import (
	"slices"
	"strings"
)

// A packageListing is what sh/package_list.sh printed about some names. It finds what a name stands for by the same
// rules as sh/package_match.sh, which a step uses.
type packageListing struct {
	manager   string
	native    []string // architectures; none, where no package is foreign
	rows      packageRows
	automatic []string // NAME|ARCHITECTURE of those that are there only as a dependency
	real      []string // names that are provided, and that a repository also has a package of
	newer     []string // NAME|VERSION, where the host's lists know a newer one
	noLists   []string // NAME|WHY, where they can't be asked
	hasAny    bool     // the host has packages, of these names or not
}

type packageRow struct {
	name, arch, status, version, multiArch, provides string
}

type packageRows []packageRow

// readPackageListing passes over the rows that can't be about those names, since each check reads the whole host's.
func readPackageListing(output string, names []string) packageListing {
	stems := make([]string, len(names))
	for i, name := range names {
		stems[i] = name[:strings.IndexAny(name+":", ":.@")]
	}
	var listing packageListing
	for line := range strings.SplitSeq(output, "\n") {
		if host, ok := strings.CutPrefix(line, "#host|"); ok {
			manager, native, _ := strings.Cut(host, "|")
			listing.manager = manager
			listing.native = strings.Fields(native)
			continue
		}
		if automatic, ok := strings.CutPrefix(line, "#auto|"); ok {
			listing.automatic = append(listing.automatic, automatic)
			continue
		}
		if listing.addAnswer(line) {
			continue
		}
		listing.hasAny = listing.hasAny || strings.Count(line, "|") >= 5
		if slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(line, stem) }) {
			listing.addRow(line)
		}
	}
	return listing
}

// addAnswer takes a line of a follow-up.
func (l *packageListing) addAnswer(line string) bool {
	switch mark, rest, _ := strings.Cut(line, "|"); mark {
	case "#real":
		l.real = append(l.real, rest)
	case "#newer":
		l.newer = append(l.newer, rest)
	case "#no_lists":
		l.noLists = append(l.noLists, rest)
	default:
		return false
	}
	return true
}

func (l *packageListing) addRow(line string) {
	if f := strings.SplitN(line, "|", 6); len(f) == 6 {
		row := packageRow{name: f[0], arch: f[1], status: f[2], version: f[3], multiArch: f[4], provides: f[5]}
		l.rows = append(l.rows, row)
	}
}

// withoutListing leaves what the tools complained of.
func withoutListing(output string) string {
	isListing := func(line string) bool { return strings.Count(line, "|") >= 2 }
	return strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), isListing), "\n")
}

// fits returns a name without its architecture, which is dpkg's :i386 or rpm's .i686, and whether the row is of that.
// apk's @edge counts as one.
func (l packageListing) fits(row packageRow, name, state string) (bare string, ok bool) {
	isNative := len(l.native) == 0 || slices.Contains(l.native, row.arch)
	if bare, arch, found := strings.Cut(name, ":"); found && l.manager == "apt" {
		return bare, arch == row.arch || arch == "any" || arch == "native" && isNative || row.arch == "all"
	}
	if bare, found := strings.CutSuffix(name, "."+row.arch); found && l.manager == "dnf" {
		return bare, true
	}
	if bare, tag, found := strings.Cut(name, "@"); found && l.manager == "apk" {
		return bare, tag == row.arch || state == "absent"
	}
	// A foreign package does for a bare name if it says so. And it is in the way, unless it can stand beside the
	// native one, as a package of its own.
	return name, isNative || row.multiArch == "foreign" || state == "absent" && row.multiArch != "same"
}

func (l packageListing) named(name, state string) packageRows {
	return l.rows.only(func(row packageRow) bool {
		bare, ok := l.fits(row, name, state)
		return ok && row.name == bare
	})
}

func (l packageListing) providing(name string) packageRows {
	return l.rows.only(func(row packageRow) bool {
		bare, ok := l.fits(row, name, "present")
		provides := ", " + row.provides + ","
		return ok && (strings.Contains(provides, ", "+bare+",") || strings.Contains(provides, ", "+bare+" ("))
	})
}

func (l packageListing) wasAskedFor(row packageRow) bool {
	if row.arch == "all" && len(l.native) > 0 { // apt files it under the native one
		row.arch = l.native[0]
	}
	return !slices.Contains(l.automatic, row.name+"|"+row.arch)
}

func (rows packageRows) only(keep func(packageRow) bool) packageRows {
	return slices.DeleteFunc(slices.Clone(rows), func(row packageRow) bool { return !keep(row) })
}

func (rows packageRows) versions() string {
	versions := make([]string, len(rows))
	for i, row := range rows {
		versions[i] = row.version
	}
	return strings.Join(versions, ", ")
}

// state is the last word of dpkg's status field, which is right for held packages too.
func (r packageRow) state() string {
	if strings.Contains(r.status, "reinstreq") {
		return "half-installed"
	}
	return r.status[strings.LastIndexByte(r.status, ' ')+1:]
}

func (r packageRow) leftConfig() bool { return r.state() == "config-files" }

// isThere is true also of what is half installed.
func (r packageRow) isThere() bool { return r.state() != "not-installed" && !r.leftConfig() }

func (r packageRow) isWorking() bool {
	return r.state() == "installed" || r.state() == "triggers-pending"
}
