package advisories_test

import (
	"testing"
	"time"
)

func TestExposureGoesBackBeforeTheAdvisoryAndPastRetirement(t *testing.T) {
	f := newFleet(t, "web", "old")
	f.install("web", "ssh 1.0")
	f.install("old", "ssh 1.0")
	f.gather()
	f.Later(day / 24)
	f.gather()
	f.declare("", "web")
	f.Later(4*day - day/24)
	f.install("web", "ssh 1.1")
	f.gather()
	f.Later(time.Minute)

	f.publish("DSA-1", `"upstream": ["CVE-2026-0001"],`, "Debian:12/ssh fixed=1.1")
	f.publish("DEBIAN-CVE-2026-0001", "", "Debian:12/ssh fixed=1.1")
	f.read()
	f.Want("select count(*) from vulnerabilities", "0")
	const want = "old|ssh|1.0|2026-02-01T00:00:00Z|2026-02-01T01:00:00Z|0.0|0.0; " +
		"web|ssh|1.0|2026-02-01T00:00:00Z|2026-02-05T00:00:00Z|2.0|3.96"
	f.Want("exposure", want, "cve=cve-2026-0001")
	f.Want("exposure", want, "cve=DSA-1")
	for days, want := range map[int]string{4: "old; web", 1: "web", 0: ""} {
		ago := time.Duration(days) * day
		if got := f.RowsAt(f.Now.Add(-ago), "select distinct machine from vulnerabilities order by 1"); got != want {
			t.Errorf("%s ago: %s, want %s", ago, got, want)
		}
	}
}

func TestNewFactsAreMatchedAtOnceAndANewAdvisoryIsOneChange(t *testing.T) {
	f := newFleet(t, "a", "b")
	f.gather()
	f.publish("DSA-1", `"summary": "High: a fault",`, "Debian:12/ssh fixed=1.1", "Debian:13/ssh fixed=2.1")
	f.read()
	f.Later(time.Minute)
	f.install("a", "ssh 1.0")
	f.install("b", "ssh 1.0")
	f.gather()
	f.Want("select machine, severity, fixed_version, since from vulnerabilities order by 1",
		"a|high|1.1|2026-02-01T00:01:00Z; b|high|1.1|2026-02-01T00:01:00Z")

	f.publish("DSA-2", `"summary": "Critical: worse",`, "Debian:12/ssh fixed=1.10")
	f.publish("DSA-3", "", "Debian:12/ssh")
	f.publish("DSA-4", "", "Debian:12/other fixed=1")
	f.read()
	f.read()
	f.Want("select subject, new from changes where kind = 'advisory'",
		"Debian:12|first seen; DSA-2|critical, on 2 of the machines; DSA-3|not rated, on 2 of the machines")
	f.Want("vulnerable", "ssh|Debian:12|critical|2|1.10|2|a b")
	f.Want("vulnerable", "ssh|Debian:12|critical|1|1.10|1|b", "severity=critical", "machine=b")
	f.Want("vulnerable", "ssh|Debian:12||1||2|a b", "fixable=false")

	f.Later(time.Minute)
	f.setRelease("b", "debian", "13")
	f.install("b", "ssh 2.0")
	f.gather()
	f.Want("select advisory, fixed_version from vulnerabilities where machine = 'b'", "DSA-1|2.1")
	f.publish("DSA-1", `"withdrawn": "2026-02-04T00:00:00Z",`)
	f.read()
	f.Want("select count(*) from vulnerabilities where advisory = 'DSA-1'", "0")
	f.Want("select id from advisories where withdrawn_at is not null", "DSA-1")
}

func TestAKernelCountsUntilTheReboot(t *testing.T) {
	const (
		old     = "linux-image-6.1.0-1-amd64 6.1.5-1 linux-signed-amd64 (6.1.5+1)"
		inPlace = "linux-image-6.1.0-1-amd64 6.1.9-1 linux-signed-amd64 (6.1.9+1)"
		beside  = "linux-image-6.1.0-2-amd64 6.1.9-1 linux-signed-amd64 (6.1.9+1)"
		headers = "linux-libc-dev 6.1.5-1 linux"
	)
	f := newFleet(t, "beside", "in-place", "removed")
	f.publish("DSA-1", "", "Debian:12/linux fixed=6.1.9-1")
	const exposed = "select machine, version from vulnerabilities order by 1"
	const all = "beside|6.1.5-1; in-place|6.1.5-1; removed|6.1.5-1"
	for _, machine := range []string{"beside", "in-place", "removed"} {
		f.install(machine, old, headers)
	}
	f.gather()
	f.read()
	f.Want(exposed, all)

	f.Later(time.Minute)
	f.install("beside", old, beside, headers)
	f.install("in-place", inPlace)
	f.install("removed", beside)
	f.gather()
	f.Want(exposed, all)

	f.Later(time.Minute)
	f.boot("beside", "6.1.0-2-amd64")
	f.boot("in-place", "6.1.0-1-amd64")
	f.boot("removed", "6.9.0-own")
	f.gather()
	f.Want(exposed, "")
	f.Want("exposure", "beside|linux-image-6.1.0-1-amd64|6.1.5-1|2026-02-01T00:00:00Z|2026-02-01T00:02:00Z|0.0|0.0",
		"cve=DSA-1", "machine=beside")
	f.Want("select subject, reason from coverage where kind = 'advisories' and not seen", "removed/advisories|partial")
}

func TestAMachineWithoutAdvisoriesIsNeverClean(t *testing.T) {
	f := newFleet(t, "debian", "mint", "newer")
	f.setRelease("mint", "linuxmint", "22")
	f.setRelease("newer", "debian", "13")
	f.gather()
	f.publish("DSA-1", "", "Debian:12/ssh fixed=1.1")
	f.read()
	f.Want("select machine, detail from problems where kind = 'advisories' and unseen order by 1",
		"mint|there are none for linuxmint 22; newer|there are none for Debian:13")

	f.Later(3*day + time.Minute)
	f.Want("select reason from coverage where subject = 'advisories' and until is null", "quiet")
}
