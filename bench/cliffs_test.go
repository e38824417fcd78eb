package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

func numbers(count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprint(&list, i, ", ")
	}
	return "[" + list.String() + "]"
}

func execMachines(count int) string {
	manifest := "machines:\n"
	for i := range count {
		manifest += fmt.Sprintf("  m%d: {exec: [env, MACHINE=%[1]d]}\n", i)
	}
	return manifest
}

func megabytesOf(b *testing.B, path ...string) float64 {
	info, err := os.Stat(filepath.Join(path...))
	testbed.Must(b, err)
	return float64(info.Size()) / 1e6
}

func BenchmarkCliffOfDenseEdges(b *testing.B) {
	released := buildReleased(b)
	composites := func(reference string) string {
		units := "resources: {step: {type: task, command: 'echo {{item}}', for_each: " + numbers(1000) + "}}"
		return project(b, "resources:\n"+
			"  db: {type: composite, "+units+"}\n"+
			"  web: {type: composite, "+reference+units+"}")
	}
	dense, loose := composites("depends_on: [db], "), composites("")
	load := func(dir string) job { return fromNothing(b, state(b, dir, "load")) }
	plan := func(dir string) job { return state(b, dir, "plan") }
	why := func(dir string) job { return state(b, dir, "why", "web/step-1@localhost") }
	for i, of := range []func(string) job{load, plan, why} {
		name := []string{"load", "plan", "why"}[i] + " of 1,000 units after 1,000"
		costs := medians(b, 11, of(dense), of(loose))
		compare(name+", against no dependency", costs[0].wall, costs[1].wall, "3 times")
		compare("the same, against the release", costs[0].wall, released.does(of(dense)).run(b).wall, "none")
	}
	state(b, dense, "query", "select count(*) from edges").expect(b, "1000000")
}

func BenchmarkCliffOfALargeSource(b *testing.B) {
	dir := project(b, execMachines(32)+
		`resources: {release: {type: file, machine: all, path: "out/{{machine.name}}", source: release.tar}}`)
	source := make([]byte, 20e6)
	_, _ = rand.Read(source)
	testbed.Write(b, filepath.Join(dir, "release.tar"), string(source), 0o644)
	apply := state(b, dir, "apply", "--yes")
	apply.before = func() {
		remove(b, dir, ".state")()
		remove(b, dir, "out")()
	}
	figure("a source of 20 MB to 32 machines", apply.expect(b, "32 done").peakMiB(b), "MiB", "300")
	figure("the release", buildReleased(b).does(apply).peakMiB(b), "MiB", "none")
}

func BenchmarkCliffOfSharedContent(b *testing.B) {
	content := strings.Repeat("x", 100e3)
	dir := project(b, execMachines(1000)+
		`resources: {f: {type: file, machine: all, path: "/{{machine.name}}", content: `+content+"}}")
	load := state(b, dir, "load").expect(b, "1000 added")
	buildReleased(b).does(load).run(b)
	figure("the store with 100 KB of content at 1,000 paths", megabytesOf(b, dir, ".state/state.db"), "MB", "once")
	figure("the release's", megabytesOf(b, dir, ".state/released.db"), "MB", "none")
}

// cpuPerEvent watches while one app changes, and counts only the CPU that those events take.
func cpuPerEvent(b *testing.B, kube *testbed.Kube, app *testbed.App, watch, query job) time.Duration {
	const events = 200
	cmd := watch.cmd()
	testbed.Must(b, cmd.Start())
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	deploy := func() {
		kube.Put(app.Compare(testbed.Commit(fmt.Sprintf("%08x", time.Now().UnixNano()&0xffffffff)), "OutOfSync"))
	}
	caughtUp := func() time.Duration {
		marker := testbed.Commit(fmt.Sprintf("%x", time.Now().UnixNano()))
		kube.Put(app.Compare(marker, "OutOfSync"))
		testbed.Eventually(b, "the watch has caught up", func() bool {
			output, _ := query.cmd().Output()
			return strings.Contains(string(output), marker)
		})
		return cpuOf(b, cmd.Process.Pid)
	}
	before := caughtUp()
	for range events - 1 {
		deploy()
	}
	return (caughtUp() - before) / events
}

// cpuOf adds up what the scheduler has given a running process's threads.
func cpuOf(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		testbed.Must(b, err)
		var nanoseconds time.Duration
		_, err = fmt.Sscan(string(text), &nanoseconds)
		testbed.Must(b, err)
		total += nanoseconds
	}
	return total
}

func BenchmarkCliffOfWatchEvents(b *testing.B) {
	kube := testbed.StartKube(b)
	kube.InstallCRD("argoproj.io", "Application")
	kube.Namespace("argocd")
	apps := busyApps(1000)
	var units string
	for _, app := range apps {
		kube.Put(app)
		units += app.Name + ": {type: application}, "
	}
	clusters := "clusters: {prod: {kubeconfig: " + testbed.Kubeconfig(b, kube.URL, "token: admin") + "}}\n"
	measure := func(units string, of func(job) job) time.Duration {
		dir := project(b, clusters+"resources: {"+units+"}")
		query := state(b, dir, "query", "select compared_revision from applications where name = 'app-0'")
		return cpuPerEvent(b, kube, apps[0], of(state(b, dir, "observe", "cd", "--watch")), of(query))
	}
	ours := func(j job) job { return j }
	many := measure(units, ours)
	compare("CPU of a watch event with 1,000 units, against none", many, measure("", ours), "2 times")
	compare("the same, against the release", many, measure(units, buildReleased(b).does), "none")
}

func BenchmarkCliffAtTheLimits(b *testing.B) {
	const task = "{type: task, command: 'true', completion_check: 'true'"
	var listed strings.Builder
	for i := range 1_000_001 {
		fmt.Fprintf(&listed, "  t%d: %s}\n", i, task)
	}
	many := task + ", for_each: " + numbers(3163)
	released := buildReleased(b)
	for name, resources := range map[string]string{
		"1,000,001 listed units": listed.String(),
		"10,004,569 edges":       "  a: " + many + "}\n  b: " + many + ", depends_on: [a]}\n",
	} {
		capped := func(j job) job {
			j.command = append([]string{"bash", "-c", `ulimit -c 0 -v 3000000; ! "$@"`, "bash"}, j.command...)
			return j
		}
		load := state(b, project(b, "resources:\n"+resources), "load")
		took := capped(load).expect(b, "limit").run(b).wall
		figure("refusing "+name+" under a cap of 3 GB", milliseconds(took), "ms", "quick")
		theirs, _, _ := strings.Cut(capped(released.does(load)).output(b), "\n")
		fmt.Printf("  the release says: %.100s\n", theirs)
	}
}

func BenchmarkCliffOfPruning(b *testing.B) {
	const onFullDisk = `
		mkdir -p small
		mount -t tmpfs -o size=$(($(stat -c %s "$1") * 21 / 20)) tmpfs small
		cp "$1" small/state.db
		SQLITE_TMPDIR=$PWD/small "$0" --db small/state.db prune --older-than 1d --changes 2>&1 | cut -c 1-140`
	dir := project(b, newFleet(100_000).manifest())
	testbed.Write(b, filepath.Join(dir, "apps.json"), testbed.Listing(busyApps(500)...), 0o644)
	observe := state(b, dir, "observe", "cd", "--from", "apps.json")
	byStore := map[string]job{".state/state.db": observe, ".state/released.db": buildReleased(b).does(observe)}
	for store, j := range byStore {
		j.run(b)
		peer(b, dir, "sqlite3", "-bail", store, history(30)).run(b)
		began := time.Now()
		said := peer(b, dir, "unshare", "--mount", "sh", "-ec", onFullDisk, j.command[0], store).output(b)
		fmt.Printf("  %s of %.0f MB, with a twentieth of that free, in %.1f s: %s\n",
			filepath.Base(store), megabytesOf(b, dir, store), time.Since(began).Seconds(), said)
	}
}
