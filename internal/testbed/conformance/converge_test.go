package conformance

import (
	"testing"

	"github.com/state/state/internal/testbed"
)

func packageList(names, more string) string {
	return "pkg: {type: package, packages: [" + names + "], " + more + "}"
}

func TestPackageConflicts(t *testing.T) {
	const rivals = `offer demo-old 1.0; offer demo-new 1.0 conflicts=demo-old;`
	runPackages(t, []Scenario{{
		Name:      "with someone else's, which another needs",
		On:        packageManagers,
		Prepare:   rivals + `offer demo-app 1.0 needs=demo-old; add demo-app`,
		Resources: packageList("demo-new", "allow_remove: [demo-old]"),
		Verdict:   Fail,
		Refused:   "permit it with allow_remove: [demo-app]",
		Applied:   `is 'demo-app=1.0 demo-old=1.0' installed`,
		Edits: []Edit{{
			Resources: packageList("demo-new", "allow_remove: [demo-app, demo-old]"),
			Verdict:   Fail,
			Agrees:    "removed the conflicting package demo-old",
			Applied:   `is demo-new=1.0 installed`,
		}},
		Cleaned: `is '' installed`,
		Ignore:  changesPackages,
	}, {
		Name:      "with ours, which the edit drops",
		On:        packageManagers,
		Prepare:   rivals,
		Resources: packageList("demo-old", ""),
		Verdict:   Fail,
		Edits: []Edit{{Resources: packageList("demo-new", ""), Verdict: Fail,
			Applied: `is demo-new=1.0 installed`}},
	}})
}

func TestDroppedPackages(t *testing.T) {
	runPackages(t, []Scenario{{
		Name:      "only ours goes",
		On:        packageManagers,
		Prepare:   `offer demo 1.0; offer demo-ours 1.0; offer demo-theirs 1.0; add demo-theirs`,
		Resources: packageList("demo, demo-ours, demo-theirs", `version: "1.0"`),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: packageList("demo", ""),
			Verdict:   Pass,
			Applied:   `is 'demo-theirs=1.0 demo=1.0' installed`,
		}},
	}})
}

func TestDroppedAccountClaims(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "only a group that we joined is left",
		On:        []Host{GNU},
		Prepare:   `useradd -m -G video al`,
		Resources: userAl(`groups: [audio, games, video]`),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: userAl(`groups: [games]`),
			Verdict:   Pass,
			Applied:   `is 'al video games' id -Gn al`,
		}},
		Cleaned: `is 'al video' id -Gn al`,
	}, {
		Name:      "our account under its old name is locked",
		On:        []Host{GNU},
		Resources: userAl(`groups: [audio]`),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: userAl(`name: bo, groups: [audio]`),
			Verdict:   Fail,
			Applied:   alIsLocked + `is al id -Gn al; is 'bo audio' id -Gn bo; not grep -q '^bo:.*:1:$' /etc/shadow`,
		}},
		Differs: append([]string{"/home/bo"}, madeAccount...),
	}, {
		Name:      "someone else's account under its old name stays",
		On:        []Host{GNU},
		Prepare:   `useradd -m al; useradd -m bo`,
		Resources: userAl(``),
		Verdict:   Pass,
		Edits:     []Edit{{Resources: userAl(`name: bo`), Verdict: Pass}},
	}})
}

func TestAPackageDisturbsItsDependents(t *testing.T) {
	configured := func(version string) string {
		return packageList("demo", `version: "`+version+`"`) + `
conf: {type: file, path: /etc/demo.conf, content: ours, depends_on: [pkg]}
restart: {type: task, command: cp /etc/demo.conf /srv/running, triggers: [pkg, conf]}`
	}
	runPackages(t, []Scenario{{
		Name:    "it brings a file that must be absent",
		On:      aptHosts,
		Prepare: `offer demo 1.0 postinst='echo stock >/etc/demo-site'`,
		Resources: packageList("demo", "") + `
site: {type: file, path: /etc/demo-site, state: absent, depends_on: [pkg]}`,
		Verdict: Fail,
		Applied: `is demo=1.0 installed; not test -e /etc/demo-site`,
		Ignore:  []string{Copies, Copies + "/*"},
	}, {
		Name: "its upgrade replaces a config",
		On:   aptHosts,
		Prepare: `for version in 1.0 2.0; do offer demo $version postinst='echo stock >/etc/demo.conf'; done
			add demo 1.0`,
		Resources: configured("1.0"),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: configured("2.0"),
			Verdict:   Fail,
			Applied:   `is demo=2.0 installed; is ours cat /etc/demo.conf; is ours cat /srv/running`,
		}},
		Ignore:  append([]string{Copies, Copies + "/*"}, changesPackages...),
		Differs: []string{"/etc/demo.conf", "/srv/running"},
	}})
}

// A chroot has its own copy of these settings, and shares those of the network.
func TestSysctlValues(t *testing.T) {
	const prepare = `mkdir -p /etc/sysctl.d; cd /proc/sys/kernel; echo 8000 >msgmax; echo 250 32000 32 128 >sem`
	const asBefore = `is 8000 cat /proc/sys/kernel/msgmax; is '250 32000 32 128' xargs </proc/sys/kernel/sem`
	Run(t, []Scenario{{
		Name:    "printed otherwise",
		On:      []Host{GNU, Busybox},
		Prepare: prepare,
		Resources: `
			kernel.msgmax: {type: sysctl, value: "0x2000"}
			kernel.sem: {type: sysctl, value: "0400 31000"}`,
		Verdict: Fail,
		Applied: `is 8192 cat /proc/sys/kernel/msgmax; is '256 31000 32 128' xargs </proc/sys/kernel/sem`,
		Force:   true,
		Cleaned: asBefore,
	}, {
		Name:      "taken only in part",
		On:        []Host{GNU},
		Prepare:   prepare,
		Resources: `kernel.msgmax: {type: sysctl, value: "9000 1"}`,
		Verdict:   Fail,
		Refused:   "the kernel",
		Applied:   asBefore + `; not ls /etc/sysctl.d/*msgmax*`,
	}})
}

func TestAWatchdogEndsWithItsStep(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Busybox}, func(b *Box) {
		b.Manifest(`slow: {type: task, command: ": >/run/began; until [ -e /run/go ]; do sleep 0.1; done"}`)
		apply := b.Command("apply", "--yes")
		testbed.Must(b.T, apply.Start())
		const watchdogs = `grep -ls 'born=[$]2' /proc/[0-9]*/cmdline`
		succeeds := func(script string) func() bool {
			return func() bool { _, err := b.Try(script); return err == nil }
		}
		testbed.Eventually(b.T, "the step and its watchdog run", succeeds(`test -e /run/began; `+watchdogs))
		// The watchdog's parent is the session's shell.
		b.Sh(`for file in $(` + watchdogs + `); do kill -9 "$(cut -d ' ' -f 4 "${file%/*}/stat")"; break; done`)
		b.Sh(`: >/run/go`)
		_ = apply.Wait() // it fails, since it has lost the host
		testbed.Eventually(b.T, "the watchdog has ended", succeeds(`test -z "$(`+watchdogs+`)"`))
	})
}
