package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// debianAdvisories are on 5,000 packages in three releases, and have a paragraph each. Most were fixed long ago.
func debianAdvisories(random *rand.Rand, count int) (records []string) {
	details := `"details": "` + strings.Repeat("A flaw was found. ", 30) + `",`
	for i := range count {
		n := random.IntN(5000)
		fixed := fmt.Sprintf("2.%d-1", random.IntN(100))
		if random.IntN(10) == 0 {
			fixed = fmt.Sprintf("3.%d.%d-1", n%40, random.IntN(11))
		}
		var affected []string
		for release := 11; release <= 13; release++ {
			affected = append(affected, fmt.Sprintf("Debian:%d/libexample%d-common fixed=%s", release, n, fixed))
		}
		records = append(records, testbed.Advisory(fmt.Sprint("DEBIAN-CVE-2026-", 10000+i), details, affected...))
	}
	return records
}

func BenchmarkAdvisories(b *testing.B) {
	dir := testbed.Dir(b)
	testbed.WriteDisguise(b, dir+"/host")
	random := rand.New(rand.NewPCG(1, 1))
	manifest := "facts: {kinds: [facts, packages]}\nmachines:\n"
	for i := range 1000 {
		own := fmt.Sprint(dir, "/", i)
		testbed.Write(b, own+"/status", dpkgStatus(random), 0o644)
		testbed.Write(b, own+"/os-release", "ID=debian\nVERSION_ID=13\n", 0o644)
		testbed.Write(b, own+"/boot_id", "1\n", 0o644)
		manifest += fmt.Sprintf("  m%d: {exec: [%s/host, %s]}\n", i, dir, own)
	}
	testbed.Write(b, dir+"/state.yaml", manifest, 0o644)
	const export = "db/osv-scanner/Debian/all.zip"
	testbed.Write(b, dir+"/"+export, string(testbed.Zip(b, debianAdvisories(random, 50_000)...)), 0o644)
	state(b, dir, "observe", "facts").run(b)

	first := state(b, dir, "observe", "advisories", "--from", export).expect(b, "50000 advisories")
	again := first
	first.before = func() { state(b, dir, "retire", "advisories").run(b) }
	// It takes many minutes for ten machines, so it is given only one.
	const scan = `OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY=db ./host 0 "$0" scan source --offline \
		--lockfile dpkg-status:0/status; test $? = 1`
	theirs := peer(b, dir, "sh", "-c", scan, testbed.Program(b, "osv-scanner")).run(b)
	costs := medians(b, 3, first, again)
	compare("50,000 advisories and 1,000 machines, against osv-scanner on one", costs[0].wall, theirs.wall, "10 times")
	compare("the same with nothing new", costs[1].wall, theirs.wall, "none")
	figure("reading and matching them", first.peakMiB(b), "MiB", "300")
	for _, query := range [][]string{
		{"vulnerable"}, {"exposure", "-p", "cve=" + strings.TrimSpace(anyAdvisory(b, dir))},
		{"select count(*) from vulnerabilities"}, {"select * from vulnerabilities where machine = 'm7'"},
	} {
		took := state(b, dir, append([]string{"query"}, query...)...).run(b).wall
		figure(query[0], milliseconds(took), "ms", "none")
	}
}

func anyAdvisory(b *testing.B, dir string) string {
	return state(b, dir, "query", "-o", "raw", "select advisory from vulnerabilities limit 1").output(b)
}
