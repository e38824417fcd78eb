package conformance

import (
	_ "embed"
	"testing"
)

//go:embed package.sh
var packageTools string

var (
	packageHosts = []Host{GNU, Rust, DNF}
	// Rust differs from GNU only in the tools that a step's shell uses, so it gets a part of the scenarios.
	packageManagers = []Host{GNU, DNF}
	aptHosts        = []Host{GNU}
	dnfHosts        = []Host{DNF}
)

// runPackages gives each script the functions of package.sh.
func runPackages(t *testing.T, scenarios []Scenario) {
	addTools := func(scripts ...*string) {
		for _, script := range scripts {
			if *script != "" {
				*script = packageTools + *script
			}
		}
	}
	for i := range scenarios {
		s := &scenarios[i]
		s.Ignore = append(s.Ignore, "/repo") // dnf keeps checksums on its files
		addTools(&s.Prepare, &s.Applied, &s.Cleaned)
		for j := range s.Edits {
			addTools(&s.Edits[j].Shell, &s.Edits[j].Applied)
		}
	}
	Run(t, scenarios)
}

// changesPackages are what is never compared where a package is meant to stay changed; its scripts say how.
var changesPackages = []string{"/var/lib/dpkg", "/var/lib/apt/extended_states", "rpm:demo*"}

func TestPackageOwnership(t *testing.T) {
	runPackages(t, []Scenario{{
		Name:      "absent",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; offer demo++ 1.0 arch=native; offer demo1.2 1.0`,
		Resources: `pkg: {type: package, packages: [demo, demo++, demo1.2]}`,
		Verdict:   Fail,
		Detail:    "demo is not installed",
		Applied:   `is 'demo++=1.0 demo1.2=1.0 demo=1.0' installed`,
		Force:     true,
	}, {
		Name:      "right",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; add demo; offer demo 2.0`,
		Resources: `pkg: {type: package, packages: [demo]}`,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "wrong, and there before us",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; add demo; offer demo 2.0`,
		Resources: `pkg: {type: package, packages: [demo], version: "2.0"}`,
		Verdict:   Fail,
		Detail:    "demo 1.0-1, want 2.0",
		Cleaned:   `is demo=2.0 installed`,
		Ignore:    changesPackages,
	}, {
		Name:      "someone else's beside ours",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; offer demo 2.0; offer demo-new 1.0; add demo 1.0`,
		Resources: `pkg: {type: package, packages: [demo, demo-new]}`,
		Verdict:   Fail,
		Applied:   `is 'demo-new=1.0 demo=1.0' installed`,
	}, {
		Name:      "only its config files were left",
		On:        aptHosts,
		Prepare:   `offer demo 1.0 conffile=/etc/demo.conf; add demo; echo theirs >/etc/demo.conf; drop demo`,
		Resources: `pkg: {type: package, packages: [demo]}`,
		Verdict:   Fail,
		Detail:    "config files left",
		Applied:   `is demo=1.0 installed; is theirs cat /etc/demo.conf`,
	}, {
		Name:      "adopted from autoremove",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; offer demo-app 1.0 needs=demo; add demo-app; offer demo 2.0`,
		Resources: `pkg: {type: package, packages: [demo]}`,
		Verdict:   Fail,
		Detail:    "only as a dependency",
		Edits:     []Edit{{Shell: `drop demo-app`, Verdict: Pass}},
		Cleaned:   `is demo=1.0 installed`,
		Ignore:    changesPackages,
	}, {
		Name:      "automatic, and out of autoremove's reach",
		On:        aptHosts,
		Prepare:   `apt-mark auto bash libc6 >/dev/null`,
		Resources: `pkg: {type: package, packages: [bash, libc6]}`,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:           "someone else's package needs ours",
		On:             packageManagers,
		Prepare:        `offer demo 1.0; offer demo-more 1.0; offer demo-app 1.0 needs=demo`,
		Resources:      `pkg: {type: package, packages: [demo, demo-more]}`,
		Verdict:        Fail,
		Edits:          []Edit{{Shell: `add demo-app`, Verdict: Pass}},
		CleanUpRefused: "demo-app",
		Cleaned: `
			is 'demo-app=1.0 demo-more=1.0 demo=1.0' installed
			on_dnf || not grep -q '^Status: deinstall ok installed' /var/lib/dpkg/status`,
		Ignore: changesPackages,
	}, {
		Name:      "ours need each other",
		On:        packageManagers,
		Prepare:   `offer demo 1.0; offer demo-app 1.0 needs=demo; offer demo-zed 1.0 needs=demo-app`,
		Resources: `pkg: {type: package, packages: [demo, demo-app, demo-zed]}`,
		Verdict:   Fail,
	}, {
		Name:      "wanted absent",
		On:        packageHosts,
		Prepare:   `offer demo 1.0; offer demo-app 1.0 needs=demo; add demo-app`,
		Resources: `pkg: {type: package, packages: [demo, demo-unknown], state: absent}`,
		Verdict:   Fail,
		Refused:   "demo-app",
		Edits: []Edit{{
			Resources: `pkg: {type: package, packages: [demo-app, demo-unknown], state: absent}`,
			Verdict:   Fail,
			Applied:   `is demo=1.0 installed`,
		}},
		Ignore: changesPackages,
	}})
}

func TestPackageNames(t *testing.T) {
	runPackages(t, []Scenario{{
		Name:      "never a pattern or a suffix",
		On:        packageManagers,
		Prepare:   `offer demo 1.0; offer demo1-2-server 1.0; offer demokit 1.0`,
		Resources: `pkg: {type: package, packages: [demo, demo1.2]}`,
		Verdict:   Fail,
		Refused:   "no repository has a package named demo1.2",
		Edits: []Edit{
			{Resources: `pkg: {type: package, packages: [demo+kit]}`, Verdict: Fail, Refused: "named demo+kit"},
			{Resources: `pkg: {type: package, packages: [demo+]}`, Verdict: Fail, Refused: "named demo+"},
			{Resources: `pkg: {type: package, packages: [demo-1.0]}`, Verdict: Fail, Refused: "named demo-1.0"},
		},
	}, {
		Name:      "virtual",
		On:        packageHosts,
		Prepare:   `offer demo-tiny 1.0 provides=demo-mailer`,
		Resources: `pkg: {type: package, packages: [demo-mailer]}`,
		Verdict:   Fail,
		Applied:   `is demo-tiny=1.0 installed`,
		Force:     true,
	}, {
		Name:      "virtual, with a choice",
		On:        packageManagers,
		Prepare:   `offer demo-tiny 1.0 provides=demo-mailer; offer demo-big 1.0 provides=demo-mailer`,
		Resources: `pkg: {type: package, packages: [demo-mailer]}`,
		Verdict:   Fail,
		Refused:   "provides it: demo-big demo-tiny",
	}, {
		Name:      "real, and also provided",
		On:        aptHosts,
		Prepare:   `offer demo 1.0; offer demo-big 1.0 provides=demo; add demo-big`,
		Resources: `pkg: {type: package, packages: [demo]}`,
		Verdict:   Fail,
		Detail:    "demo is not installed",
		Applied:   `is 'demo-big=1.0 demo=1.0' installed`,
	}, {
		Name:      "virtual, and then listed by its provider's name",
		On:        packageManagers,
		Prepare:   `offer demo-tiny 1.0 provides=demo-mailer`,
		Resources: `pkg: {type: package, packages: [demo-mailer]}`,
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: `tiny: {type: package, packages: [demo-tiny]}`,
			Verdict:   Pass,
			Applied:   `is demo-tiny=1.0 installed`,
		}},
		Ignore: changesPackages,
	}, {
		Name:      "virtual, and someone else's",
		On:        packageManagers,
		Prepare:   `offer demo-tiny 1.0 provides=demo-mailer; add demo-tiny`,
		Resources: `pkg: {type: package, packages: [demo-mailer]}`,
		Verdict:   Pass,
		Force:     true,
		Edits: []Edit{{
			Resources: `pkg: {type: package, packages: [demo-mailer], state: absent}`,
			Verdict:   Pass,
			Force:     true,
		}},
	}, {
		Name:      "foreign",
		On:        aptHosts,
		Prepare:   `offer demo 1.0 arch=native; offer demo 1.0 arch=foreign; add demo`,
		Resources: `pkg: {type: package, packages: ["demo:i386"]}`,
		Verdict:   Fail,
		Applied:   `is 'demo*=1.0 demo=1.0' installed`,
	}, {
		Name:      "foreign, by rpm's name",
		On:        dnfHosts,
		Prepare:   `offer demo 1.0 arch=native; offer demo 1.0 arch=foreign; add demo`,
		Resources: `pkg: {type: package, packages: [demo.i686]}`,
		Verdict:   Fail,
		Applied:   `is 'demo*=1.0 demo=1.0' installed`,
	}, {
		Name:      "only the foreign one is there",
		On:        packageManagers,
		Prepare:   `offer demo 1.0 arch=foreign; add demo`,
		Resources: `pkg: {type: package, packages: [demo]}`,
		Verdict:   Fail,
		Refused:   "only there for another architecture",
		Edits: []Edit{{
			Shell:   `offer demo 1.0 arch=native`,
			Verdict: Fail,
			Applied: `is 'demo*=1.0 demo=1.0' installed`,
		}},
	}})
}

func TestPackageVersions(t *testing.T) {
	pinned := func(version string) string {
		return `pkg: {type: package, packages: [demo], version: "` + version + `"}`
	}
	runPackages(t, []Scenario{{
		Name:      "in every form",
		On:        packageHosts,
		Prepare:   `offer demo 1:1.9; offer demo 1:1.10; offer demo 1:2.0; offer demo-1.x 1.0`,
		Resources: pinned("1.9"),
		Verdict:   Fail,
		Applied:   `is demo=1.9 installed`,
		Edits: []Edit{
			{Resources: pinned("2.0-1"), Verdict: Fail, Applied: `is demo=2.0 installed`},
			{Resources: pinned("1.*"), Verdict: Fail, Applied: `is demo=1.10 installed`},
			{Resources: pinned("1:2.0"), Verdict: Fail, Applied: `is demo=2.0 installed`},
			{Resources: pinned("2"), Verdict: Fail, Refused: "no repository has demo 2,"},
		},
	}, {
		Name:      "another of the list would have to move",
		On:        packageManagers,
		Prepare:   `offer demo 1.0; add demo; offer demo 2.0; offer demo-app 1.0 needs=demo at_least=2.0`,
		Resources: `pkg: {type: package, packages: [demo, demo-app]}`,
		Verdict:   Fail,
		Refused:   "demo-app",
	}, {
		Name:    "ignored",
		On:      packageManagers,
		Prepare: `offer demo 2.0; add demo; offer demo 1.0; offer demo-new 1.0; offer demo-new 2.0`,
		Resources: `
			pkg: {type: package, packages: [demo, demo-new], version: "1.0", lifecycle: {ignore_drift: [version]}}`,
		Verdict: Fail,
		Applied: `is 'demo-new=1.0 demo=2.0' installed`,
		Force:   true,
	}, {
		Name:      "held",
		On:        aptHosts,
		Prepare:   `offer demo 1.0; add demo; apt-mark hold demo; offer demo 2.0; offer demo-new 1.0`,
		Resources: `pkg: {type: package, packages: [demo, demo-new]}`,
		Verdict:   Fail,
		Applied:   `is demo apt-mark showhold`,
		Edits: []Edit{
			{
				Resources: `pkg: {type: package, packages: [demo, demo-new], version: "2.0"}`,
				Verdict:   Fail,
				Refused:   "apt-mark unhold demo",
			},
			{
				Resources: `
					pkg: {type: package, packages: [demo-new]}
					gone: {type: package, packages: [demo], state: absent}`,
				Verdict: Fail,
				Refused: "apt-mark unhold demo",
			},
		},
	}})
}

func TestPackageTools(t *testing.T) {
	const demo = `pkg: {type: package, packages: [demo]}`
	runPackages(t, []Scenario{{
		Name: "half-configured",
		On:   aptHosts,
		Prepare: `
			offer demo 1.0 postinst='test -e /run/ready'
			not add demo
			offer demo 2.0
			apt-get -qq update`,
		Resources: `pkg: {type: package, packages: [demo], version: "1.0"}`,
		Verdict:   Fail,
		Detail:    "half-configured",
		Refused:   "exit status 1",
		Edits:     []Edit{{Shell: `touch /run/ready`, Resources: demo, Verdict: Fail}},
		Cleaned:   `is demo=1.0 installed`,
		Ignore:    changesPackages,
	}, {
		Name:      "dnf under the name of yum",
		On:        dnfHosts,
		Prepare:   `offer demo 1.0; offer demo 2.0; mv "$(command -v dnf)" /usr/bin/yum`,
		Resources: `pkg: {type: package, packages: [demo], version: "1.0"}`,
		Verdict:   Fail,
		Applied:   `is demo-1.0-1.noarch rpm -q demo`,
	}})
}

// These go straight from taking the lock to the apply, which a Scenario doesn't.
func TestPackageLocks(t *testing.T) {
	t.Parallel()
	const demo = `pkg: {type: package, packages: [demo]}`
	apply := func(b *Box, resources, before, installed string) {
		b.T.Helper()
		b.Manifest(resources)
		b.Sh(packageTools + before)
		if applied := b.Apply(); applied.Code != 0 {
			b.T.Fatalf("the apply exited %d:\n%s", applied.Code, applied.Said)
		}
		b.Sh(packageTools + "is '" + installed + "' installed")
	}
	t.Run("are waited for", func(t *testing.T) {
		On(t, packageManagers, func(b *Box) {
			installLock := "/var/lib/apt/lists/lock"
			removeLock := "/var/lib/dpkg/lock-frontend"
			if b.Host == DNF {
				installLock = `"$(rpm --eval '%{_rpmlock_path}')"`
				removeLock = installLock
			}
			apply(b, demo, "offer demo 1.0; hold_lock "+installLock, "demo=1.0")
			apply(b, NoResources, "hold_lock "+removeLock, "")
		})
	})
	t.Run("what their holder installs is not ours", func(t *testing.T) {
		On(t, aptHosts, func(b *Box) {
			const theirs = `offer demo 1.0
				hold_lock /var/lib/dpkg/lock-frontend 'DPKG_FRONTEND_LOCKED=1 dpkg -i /repo/*.deb'`
			apply(b, demo, theirs, "demo=1.0")
			apply(b, NoResources, "", "demo=1.0")
		})
	})
}
