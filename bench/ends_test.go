package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// These show where one store ends. Each is run once.

func (j job) report(b *testing.B, name string) {
	began := time.Now()
	peak := j.peakMiB(b)
	fmt.Printf("  %-58s %9.1f s, %.0f MiB\n", name, time.Since(began).Seconds(), peak)
}

func reportSize(b *testing.B, dir string) {
	figure("its store", megabytesOf(b, dir, ".state/state.db"), "MB", "none")
}

func BenchmarkEndOfUnits(b *testing.B) {
	dir := newFleet(1_000_000).projectOfIncludes(b)
	state(b, dir, "load").report(b, "first load of 1,000,000 units")
	reportSize(b, dir)
	state(b, dir, "plan", "-o", "json").report(b, "their whole plan as JSON")
	state(b, dir, "plan", "c7/u353").report(b, "the plan of one")
	state(b, dir, "status").report(b, "status")
}

func BenchmarkEndOfMachines(b *testing.B) {
	root := testbed.Dir(b)
	resources, _ := work(root, 50, 0)
	for i := range 50 {
		testbed.Write(b, fmt.Sprint(root, "/f", i), fmt.Sprintf("line %d\n", i), 0o644)
	}
	dir := project(b, execMachines(5000)+strings.ReplaceAll(resources, "{{machine.name}}/", ""))
	observe := state(b, dir, "observe").expect(b, "250000 pass")
	observe.report(b, "a poll of 5,000 machines × 50 files through exec")
	reportSize(b, dir)
	state(b, dir, "status").report(b, "status")
}

func BenchmarkEndOfApplications(b *testing.B) {
	dir := testbed.Dir(b)
	testbed.Write(b, dir+"/apps.json", testbed.Listing(busyApps(50_000)...), 0o644)
	observe := state(b, dir, "--db", ".state/state.db", "observe", "cd", "--from", "apps.json", "--stale-after", "0")
	observe.report(b, "first observation of 50,000 Applications from a file")
	observe.report(b, "a second")
	reportSize(b, dir)
	state(b, dir, "--db", ".state/state.db", "status").report(b, "status")
}

func BenchmarkEndOfHistory(b *testing.B) {
	dir := storeWithHistory(b, 365)
	reportSize(b, dir)
	state(b, dir, "status").report(b, "status, with a year of history")
	state(b, dir, "query", "changes", "-p", "since=24h").report(b, "the changes of its last day")
	state(b, dir, "query", "dora", "-p", "since=365d").report(b, "dora over all of it")
	state(b, dir, "prune", "--older-than", "90d", "--changes").report(b, "pruning it to 90 days")
	reportSize(b, dir)
}

func BenchmarkAcrossSites(b *testing.B) {
	resources, _ := work("/nonexistent", 50, 0)
	dir := project(b, execMachines(1000)+strings.ReplaceAll(resources, "{{machine.name}}/", ""))
	state(b, dir, "record", "deployed", "*").run(b)
	reportSize(b, dir)
	const link = `mkdir sites; for n in $(seq 100); do ln .state/state.db sites/s$n.db; done`
	job{dir: dir, command: []string{"sh", "-ec", link}}.run(b)
	across := func(query string) job { return state(b, dir, "query", "-o", "csv", "--across", "sites/*.db", query) }
	across("select count(*) from machines").expect(b, "100000").report(b, "100 sites of 1,000 machines: counting those")
	across("drift").report(b, "the saved query drift")
	across("select site, condition, count(*) from units group by 1, 2").report(b, "a sum over their 5,000,000 units")
}
