package advisories_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func randomVersion(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	return pick("", "", "", "1:") + pick("1.2", "1.10", "1.2~rc1", "1.2+dfsg", "2") +
		pick("-1", "-1+deb12u1", "-10", "-2")
}

// The differences from it are on purpose, and have tests of their own: kernels, backports and rebuilds.
func TestDebianAgreesWithOSVScanner(t *testing.T) {
	testbed.Program(t, "osv-scanner")
	f := newFleet(t, "web")
	random := rand.New(rand.NewPCG(1, 2))
	var packages, records []string
	for i := range 40 {
		source := randomVersion(random)
		packages = append(packages, fmt.Sprintf("p%d %s", i, source),
			fmt.Sprintf("libp%d %s p%[1]d", i, source))
	}
	for i := range 600 {
		events := []string{
			"", "fixed=" + randomVersion(random), "last_affected=" + randomVersion(random),
			"introduced=" + randomVersion(random), "introduced=1.2-1 fixed=1.2-10 introduced=2-1 fixed=1:1.2-2",
		}[random.IntN(5)]
		affected := fmt.Sprintf("Debian:%d/p%d %s", 11+random.IntN(3), random.IntN(50), events)
		more := []string{`"withdrawn": "2026-02-04T00:00:00Z",`, ""}[min(1, random.IntN(10))]
		records = append(records, testbed.Advisory(fmt.Sprint("DSA-", i), more, affected))
	}
	f.install("web", packages...)
	f.Write("db/osv-scanner/Debian/all.zip", string(testbed.Zip(t, records...)))
	f.gather()
	f.readFrom(f.Path("db"))

	ours := strings.Split(f.Rows("select distinct advisory from vulnerabilities order by 1"), "; ")
	if theirs := f.scan("web"); !slices.Equal(ours, theirs) || len(ours) < 50 {
		t.Errorf("we find %v\nit finds %v", ours, theirs)
	}
}

// scan runs on the machine, whose release it reads.
func (f *fleet) scan(machine string) (ids []string) {
	scanner := exec.Command(f.Path("host"), f.Path(machine), "osv-scanner", "scan", "source", "--offline",
		"--all-vulns", "--format", "json", "--lockfile", "dpkg-status:"+f.Path(machine+"/status"))
	scanner.Env = append(scanner.Environ(), "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY="+f.Path("db"))
	output, _ := scanner.Output() // it exits 1 when it finds something
	var report struct {
		Results []struct {
			Packages []struct{ Vulnerabilities []struct{ ID string } }
		}
	}
	testbed.Must(f.t, json.Unmarshal(output, &report))
	for _, result := range report.Results {
		for _, p := range result.Packages {
			for _, vulnerability := range p.Vulnerabilities {
				ids = append(ids, vulnerability.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
