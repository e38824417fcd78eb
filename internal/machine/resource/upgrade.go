package resource

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	//go:embed sh/package_lists.sh
	packageListsShell string
	//go:embed sh/package_refresh.sh
	packageRefreshShell string
	//go:embed sh/upgrade.sh
	upgradeShell string

	// PackageListsShell defines has_lists, apt_cached and dnf_cached.
	PackageListsShell = PackageManagerShell + packageListsShell
)

// listsTimeout is the default for a check that asks a package manager about its lists, which is slow.
const listsTimeout = 5 * time.Minute

// Lists says whether a check may first read a host's repositories anew. That changes the host, so only an apply asks.
type Lists string

// The zero value leaves the lists as they are.
const (
	RefreshLists Lists = "always"
	ensureLists  Lists = "missing"
)

// An Upgrade wants a host's packages as new as its lists know them.
type Upgrade struct {
	Only   string   `json:"only,omitempty" enum:"security" doc:"Only the packages that have a security update."`
	Except []string `json:"except,omitempty" doc:"Names or globs of packages to leave as they are."`
}

func (u *Upgrade) traits() traits { return traits{prober: u, applier: u, readsLists: true} }

// Normalize implements Fields.
func (u *Upgrade) Normalize() []Problem {
	u.Except = sortedSet(u.Except)
	for _, glob := range u.Except {
		if !isPackageName(strings.NewReplacer("*", "x", "?", "x", "[", "x", "]", "x", ":", " ").Replace(glob)) {
			return problem("except", "%q is neither a package's name nor a glob: list each on its own", glob)
		}
	}
	return nil
}

// Upgrades reports whether the spec is an upgrade.
func (s Spec) Upgrades() bool {
	_, is := s.Fields.(*Upgrade)
	return is
}

func (u *Upgrade) startScript(preview bool) *script {
	s := new(script)
	s.add(unlessPreview(preview, shell.Common, PackageListsShell, packageLockShell, packageRefreshShell,
		aptGetShell, upgradeShell))
	s.set("provider", "", "only_security", shell.Flag(u.Only != ""))
	s.add(setList("except", u.Except...))
	return s
}

func (u *Upgrade) probe(check checking) probe {
	s := u.startScript(false)
	s.add(packageListingShell)
	s.call("print_upgrades", string(check.lists))
	return probe{script: s.String()}
}

func (u *Upgrade) judge(result transport.Result, _ checking) Judgement {
	if result.Code != 0 {
		return CouldNotLook(result)
	}
	pending := map[string]string{}
	for line := range strings.Lines(result.Output) {
		if words := strings.Fields(line); len(words) == 4 && words[0] == "upgrade" {
			pending[words[1]+" "+words[3]] = upgradeInWords(words[1], words[2], words[3])
		}
	}
	if len(pending) == 0 {
		return Judgement{Verdict: Pass}
	}
	count := fmt.Sprint(len(pending), " packages")
	if len(pending) == 1 {
		count = "1 package"
	}
	judgement := failed("%s to upgrade: %s", count, strings.Join(slices.Sorted(maps.Values(pending)), ", "))
	judgement.Offenders = pending
	return judgement
}

func upgradeInWords(name, old, newest string) string {
	switch old {
	case "-":
		return name + " " + newest + " (new)"
	case "unfinished":
		return name + " (half installed)"
	}
	return name + " " + old + " → " + newest
}

func (u *Upgrade) applyScript(change ApplyInput) string {
	s := u.startScript(change.Preview)
	s.add(unlessPreview(change.Preview, packageListingShell), "upgrade_packages")
	return s.String()
}
