package conformance

import (
	"strings"
	"testing"
)

// onlyOffered keeps a host from knowing any repository but the test's.
const onlyOffered = "rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*\n"

// wantCheck also holds that the check changes nothing.
func (b *Box) wantCheck(verdict Verdict, detail string) {
	b.T.Helper()
	before := b.Snapshot()
	if got, details := b.Check(); got != verdict || !strings.Contains(details, detail) {
		b.T.Errorf("got %s, want %s with %q", details, verdict, detail)
	}
	b.WantNone("the check changed the host", before.Touches(b.Snapshot()))
}

func (b *Box) wantInstalled(want string) {
	b.T.Helper()
	b.Sh(packageTools + "is '" + want + "' installed")
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	On(t, packageManagers, func(b *Box) {
		b.Sh(packageTools + onlyOffered + `
			for name in demo demo-db demo-held demo-lib; do offer $name 1.0; done
			offer demo-app 1.0 needs=demo-lib
			for name in demo demo-db demo-held demo-app; do add $name; done
			if on_dnf; then echo excludepkgs=demo-held >>/etc/dnf/dnf.conf; else apt-mark hold demo-held; fi
			rm -rf /var/lib/apt/lists/* /var/cache/dnf/* /var/cache/libdnf5/*
			offer demo-new 1.0
			offer demo 2.0 needs=demo-new
			for name in demo-db demo-held demo-lib; do offer $name 2.0; done`)
		b.Manifest(`all: {type: upgrade, except: [demo-d*]}`)
		b.wantCheck(Unknown, "no lists of packages")

		// An apply that isn't confirmed has only refreshed the lists.
		if plan := b.State("apply").Stdout; !strings.Contains(plan, "demo-lib 1.0-1 → 2.0-1") {
			b.T.Errorf("the plan is %s", plan)
		}
		b.wantCheck(Fail, "demo 1.0-1 → 2.0-1")
		b.Must("apply", "--yes")
		b.wantInstalled("demo-app=1.0 demo-db=1.0 demo-held=1.0 demo-lib=2.0 demo-new=1.0 demo=2.0")
		b.wantCheck(Pass, "")
		b.want("select version from packages where name = 'demo'", "2.0-1")

		// Lists that are old hide nothing from an apply, and a repository that fails is no success.
		b.Sh(packageTools + "offer demo 3.0")
		b.Must("apply", "--yes")
		b.want("select version from packages where name = 'demo'", "3.0-1")
		b.Sh("mv /repo /gone")
		if applied := b.Apply(); applied.Code == 0 {
			b.T.Errorf("without its repository: %+v", applied)
		}
		b.Manifest(NoResources)
		b.Must("apply", "--yes")
	})
}

func TestUpgradeOfOnlySecurityUpdates(t *testing.T) {
	t.Parallel()
	On(t, aptHosts, func(b *Box) {
		b.Sh(packageTools + onlyOffered + `
			offer demo-conf 1.0 conffile=/etc/demo.conf
			for name in demo demo-lib demo-plain; do offer $name 1.0; done
			offer demo-app 1.0 needs=demo-lib
			for name in demo demo-app demo-conf demo-plain; do add $name; done
			echo mine >/etc/demo.conf`)
		b.Manifest(`fixes: {type: upgrade, only: security}`)
		b.wantCheck(Unknown, "which packages are security updates")

		// demo's fix has since been overtaken by an ordinary update.
		b.Sh(packageTools + `
			rm -r /repo
			offer demo-conf 2.0 conffile=/etc/demo.conf
			offer demo 2.0
			offer demo-lib 2.0
			mv /repo /fixes
			printf '%s\n' 'Label: Debian-Security' "Date: $(date -Ru)" SHA256: \
				" $(sha256sum </fixes/Packages | cut -c -64) $(wc -c </fixes/Packages) Packages" >/fixes/Release
			offer demo 3.0
			offer demo-plain 2.0
			echo 'deb [trusted=yes] file:/fixes ./' >>/etc/apt/sources.list`)
		b.Must("apply", "--yes")
		b.wantInstalled("demo-app=1.0 demo-conf=2.0 demo-lib=2.0 demo-plain=1.0 demo=3.0")
		b.Sh(`is mine cat /etc/demo.conf; is demo-lib apt-mark showauto demo-lib`)
		b.wantCheck(Pass, "")
	})
}

func TestTheLatestVersion(t *testing.T) {
	t.Parallel()
	On(t, packageManagers, func(b *Box) {
		b.Sh(packageTools + onlyOffered + `offer demo 1.0; offer demo-other 1.0; add demo; offer demo 2.0`)
		b.Manifest(`pkg: {type: package, packages: [demo], version: latest}`)
		b.wantCheck(Pass, "")
		b.Sh(packageTools + "add demo-other")
		b.wantCheck(Fail, "demo 1.0-1, want the latest, 2.0-1")
		b.Must("apply", "--yes")
		b.wantInstalled("demo-other=1.0 demo=2.0")
	})
}

func TestWhenARebootIsRequired(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Rust}, func(b *Box) {
		b.Manifest(`reboot: {type: reboot}`)
		b.Sh(`uname=$(command -v uname); rm "$uname"; printf '#!/bin/sh\ncat /running' >"$uname"; chmod +x "$uname"`)
		for _, c := range []struct {
			running, installed string
			want               Verdict
		}{
			{"6.1.0-9-amd64", "", Pass},
			{"6.1.0-9-amd64", "6.1.0-10-amd64", Fail},
			{"6.1.0-9-amd64", "6.1.0-9-amd64 6.1.0-10-amd64", Fail},
			{"6.1.0-10-amd64", "6.1.0-9-amd64 6.1.0-10-amd64 6.1.0-11-cloud-amd64", Pass},
			{"6.6.31+rpt-rpi-2712", "6.6.31+rpt-rpi-2712 6.6.31+rpt-rpi-v8", Pass},
			{"5.14.0-427.el9.x86_64", "5.14.0-427.el9.x86_64 5.14.0-427.13.1.el9_4.x86_64", Fail},
			{"5.14.0-427.13.1.el9_4.x86_64", "5.14.0-427.el9.x86_64 5.14.0-427.13.1.el9_4.x86_64", Pass},
		} {
			b.Sh("echo " + c.running + " >/running; rm -rf /lib/modules; for kernel in " + c.installed +
				"; do mkdir -p /lib/modules/$kernel/kernel; done")
			if got, _ := b.Check(); got != c.want {
				b.T.Errorf("%+v: got %s", c, got)
			}
		}
	})
}

func TestAPasswordHashFromASecret(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Busybox}, func(b *Box) {
		b.Manifest(`ann: {type: user, password_hash: "{{secrets.HASH}}"}`)
		for _, hash := range []string{"$6$first$abc/def.123", "$y$j9T$second$ghi"} {
			b.Env = []string{"STATE_SECRET_HASH=" + hash}
			b.wantCheck(Fail, "")
			b.Must("apply", "--yes")
			b.Sh("grep -F 'ann:" + hash + ":' /etc/shadow")
			b.wantCheck(Pass, "")
		}
		b.Env = []string{"STATE_SECRET_HASH=a plain password"}
		if applied := b.Apply(); applied.Code != 1 || !strings.Contains(applied.Said, "is not a hash") {
			b.T.Errorf("got %+v", applied)
		}
	})
}

func TestUpgradeKeepsWhatItMust(t *testing.T) {
	t.Parallel()
	On(t, packageManagers, func(b *Box) {
		b.Sh(packageTools + onlyOffered + `
			offer demo-db 1.0
			offer demo-client 1.0 needs=demo-db
			offer demo 1.0 conffile=/etc/demo.conf
			add demo-client
			add demo
			echo mine >/etc/demo.conf
			offer demo-db 2.0
			offer demo-client 2.0 needs=demo-db at_least=2.0
			offer demo 2.0 conffile=/etc/demo.conf`)
		b.Manifest(`all: {type: upgrade, except: [demo-db]}`)
		b.Must("apply", "--yes")
		b.wantInstalled("demo-client=1.0 demo-db=1.0 demo=2.0")
		b.Sh(`is mine cat /etc/demo.conf`)

		b.Sh(packageTools + `offer demo 3.0 postinst='error("neither sh nor Lua gets past this")'`)
		if applied := b.Apply(); applied.Code != 1 {
			b.T.Errorf("with a script that fails: %+v", applied)
		}
	})
}
