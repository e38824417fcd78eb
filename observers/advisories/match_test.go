package advisories

import (
	"cmp"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/advisories/internal/osv"
)

func TestEachDistributionsRules(t *testing.T) {
	const (
		node18  = "AlmaLinux:9/nodejs fixed=1:18.14.2-2.module_el9.1.0+2"
		php83   = "AlmaLinux:9/php fixed=8.3.3-1.module_el9.8.0+297; AlmaLinux:9/php fixed=8.3.3-1.module_el9.8.0+296"
		debians = "Debian:12/curl fixed=7.88-1+deb12u1; Debian:13/curl fixed=8.5-2"
	)
	store, err := db.Open(t.Context(), testbed.Dir(t)+"/state.db", db.Options{Create: true})
	testbed.Must(t, err)
	defer store.Close()
	for _, c := range []struct {
		system, installed, affected, summary string // installed is NAME VERSION SOURCE SOURCE-VERSION MODULE
		isAffected                           bool
	}{
		{"debian 12", "libz 1.0-1+b5 z 1.0-1", "Debian:12/z fixed=1.0-1+b1", "", true},
		{"debian 12", "libz 1.0-1+b5 z", "Debian:12/z fixed=1.0-1+b1", "", true},
		{"debian 12", "libz 1.0 z", "Debian:12/libz fixed=2", "", false},
		{"debian 12", "z 1.0", "Debian:12/z fixed=0", "", false},
		{"debian 12", "z 3", "Debian:12/z fixed=4 introduced=3 fixed=2 introduced=1", "", true},
		{"debian 12", "z 2", "Debian:12/z fixed=4 introduced=3 fixed=2 introduced=1", "", false},
		{"debian 12", "curl 8.5-1~bpo12+1", debians, "", true},
		{"debian 12", "curl 8.5-2~bpo12+1", debians, "", false},
		{"debian 12", "linux-image-6.12.9-amd64 6.12.9-1 linux-signed-6.12-amd64", "Debian:12/linux-6.12", "", true},
		{"ubuntu 22.04", "z 1", "Ubuntu:22.04:LTS/z fixed=2", "", true},
		{"ubuntu 22.04", "z 1", "Ubuntu:22.10/z fixed=2", "", false},
		{"ubuntu 22.04", "z 1", "Ubuntu:Pro:22.04:LTS/z fixed=1+esm1", "", true},
		{"ubuntu 22.04", "z 1", "Ubuntu:Pro:FIPS:22.04:LTS/z fixed=2", "", false},
		{"ubuntu 22.04", "linux-image-5.15.0-1-aws 5.15.0-1.1 linux-signed-aws", "Ubuntu:22.04:LTS/linux-aws", "",
			true},
		{"alpine 3.20.3", "libssl3 3.3.1-r9 openssl", "Alpine:v3.20/openssl fixed=3.3.1-r10", "", true},
		{"alpine 3.20.3", "z 1.0-r0", "Alpine:v3.20/z fixed=1.0_rc1-r0", "", false},
		{"alpine 3.2.3", "z 1.0-r0", "Alpine:v3.20/z", "", false},
		{"almalinux 9.4", "ssl-libs 1:3.0-1.el9 ssl", "AlmaLinux:9/ssl-libs fixed=1:3.0-1.el9_4.1", "", true},
		{"almalinux 9.4", "ssl-libs 1:3.0-1.el9 ssl", "AlmaLinux:9/ssl fixed=1:3.1-1.el9", "", false},
		{"almalinux 9.4", "nodejs 1:16.1-1.el9", node18, "nodejs:18", false},
		{"almalinux 9.4", "nodejs 1:18.12.1-1.module_el9.1.0+1 nodejs - nodejs:18", node18, "nodejs:18", true},
		{"almalinux 9.4", "nodejs 1:18.12.1-1.module_el9.1.0+1", node18, "", true},
		{"almalinux 9.4", "npm 1:9.1-1.module_el9 nodejs - nodejs:18", "AlmaLinux:9/npm fixed=1:9.8-1.module_el9",
			"nodejs:20", false},
		{"almalinux 9.4", "php 8.1.1-1.module_el9.1.0+1", php83, "php:8.3", false},
		{"almalinux 9.4", "php 8.3.3-1.module_el9.8.0+296 php - php:8.3", php83, "php:8.3", false},
		{"almalinux 9.4", "nginx 1:1.24-1.module_el9 nginx - nginx:1.24", "AlmaLinux:9/nginx fixed=2:1.20-1.el9", "",
			false},
		{"rocky 9.4", "ssl-libs 1:3.0-1.el9 ssl", "Rocky Linux:9/ssl fixed=1:3.1-1.el9", "", true},
		{"rocky 9.4", "ssl-libs 1:3.0-1.el9 ssl", "Rocky Linux:9/ssl-libs fixed=1:3.1-1.el9", "", true},
		{"rocky 9.4", "perl-Errno 1.3-9.el9 perl 5.32-9.el9", "Rocky Linux:9/perl fixed=4:5.32-9.el9", "", false},
	} {
		id, version, _ := strings.Cut(c.system, " ")
		release := osv.ReleaseOf(id, version)
		words := append(strings.Fields(c.installed), "", "", "")
		p := pkg{
			Name: words[0], Version: words[1], Source: cmp.Or(words[2], words[0]),
			SourceVersion: strings.TrimPrefix(words[3], "-"), Module: words[4], Manager: release.Distribution().Manager,
		}
		record := testbed.Advisory("X-1", `"summary": "Low: `+c.summary+` update",`, strings.Split(c.affected, "; ")...)
		advisory, err := osv.Parse([]byte(record), func(osv.Release) bool { return true })
		testbed.Must(t, err)
		testbed.Must(t, store.Rehearse(t.Context(), func(tx *db.Tx) error {
			if advisory != nil {
				storeReading(tx, feed{DatedAt: tx.Now}, &reading{advisories: []*osv.Advisory{advisory}})
			}
			if hits := (&matcher{tx: tx}).hits(buildOf(p, release)); len(hits) > 0 != c.isAffected {
				t.Errorf("%+v: %+v", c, hits)
			}
			return nil
		}))
	}
}

func TestWhichPackageAKernelIs(t *testing.T) {
	for uname, p := range map[string]pkg{
		"5.15.0-91-generic": {Manager: "dpkg", Name: "linux-image-unsigned-5.15.0-91-generic",
			Source: "linux-hwe"},
		"5.14.0-427.el9.x86_64":     {Manager: "rpm", Name: "kernel-core", Version: "5.14.0-427.el9", Arch: "x86_64"},
		"5.14.0-70.el9.aarch64+64k": {Manager: "rpm", Name: "kernel-64k", Version: "5.14.0-70.el9", Arch: "aarch64"},
		"6.6.14-0-lts":              {Manager: "apk", Name: "linux-lts", Version: "6.6.14-r0"},
	} {
		if !p.isKernel() || !p.isRunningAs(uname) || p.isRunningAs("1"+uname) {
			t.Errorf("%s: %+v", uname, p)
		}
	}
	for _, p := range []pkg{
		{Manager: "dpkg", Name: "linux-base"}, {Manager: "apk", Name: "linux-pam"},
		{Manager: "rpm", Name: "kernel-srpm-macros"}, {Manager: "rpm", Name: "kernel-tools", Source: "kernel"},
	} {
		if p.isKernel() {
			t.Errorf("%s is taken for a kernel", p.Name)
		}
	}
}

func TestSeveritiesAndCVEs(t *testing.T) {
	const critical = `{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}`
	for members, want := range map[string]string{
		`"summary": "Important: x", "related": ["CVE-2026-0002"],`:            "high CVE-2026-0002",
		`"upstream": ["CVE-2026-0001"], "related": ["CVE-2026-0002"],`:        " CVE-2026-0001",
		`"severity": [` + critical + `],`:                                     "critical ",
		`"severity": [` + critical + `, {"type": "Ubuntu", "score": "low"}],`: "low ",
		`"database_specific": {"severity": {"unusual": 1}},`:                  " ",
	} {
		a, err := osv.Parse([]byte(testbed.Advisory("X-1", members, "Debian:12/z")),
			func(osv.Release) bool { return true })
		testbed.Must(t, err)
		if got := string(a.Severity) + " " + strings.Join(a.CVEs, " "); got != want {
			t.Errorf("%s gives %q, want %q", members, got, want)
		}
	}
}
