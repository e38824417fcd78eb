package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// mainFleet is a short manifest on many machines: 49 files beneath a root, five of them from a template, and a
// reload that they trigger.
func mainFleet(b *testing.B, machines int, root string) (dir string) {
	manifest := execMachines(machines) + "resources:\n"
	var files []string
	for i := range 49 {
		content := fmt.Sprintf(`content: "setting %d\n"`, i)
		if i < 5 {
			content = "template: conf.j2"
		}
		manifest += fmt.Sprintf("  f%d: {type: file, machine: 'm*', path: '%s/f%[1]d', %[3]s}\n", i, root, content)
		files = append(files, fmt.Sprint("f", i))
	}
	triggers := strings.Join(files, ", ")
	manifest += "  reload: {type: task, machine: 'm*', command: 'true', triggers: [" + triggers + "]}\n"
	dir = project(b, manifest)
	const template = "name {{ machine.name }}\n{% for i in range(10) %}line {{ i }}\n{% endfor %}"
	testbed.Write(b, dir+"/conf.j2", template, 0o644)
	return dir
}

// againstRelease compares the CPU that a job takes. Its before, if any, is given each side's own job to prepare with.
func againstRelease(
	b *testing.B, released baseline, name string, j job, before func(own func(job) job), target string,
) {
	ours, theirs := j, released.does(j)
	if before != nil {
		ours.before = func() { before(func(j job) job { return j }) }
		theirs.before = func() { before(released.does) }
	}
	costs := medians(b, 3, ours, theirs)
	compare("CPU of "+name+", against the release", costs[0].cpu, costs[1].cpu, target)
}

// timeMetrics ends the server before it returns, since that reads the fleet again from time to time.
func timeMetrics(b *testing.B, serving job) time.Duration {
	testbed.Write(b, serving.dir+"/token", "bench", 0o600)
	address := "127.0.0.1:" + testbed.FreePort(b)
	cmd := serving.cmd()
	cmd.Args = append(cmd.Args, "--listen", address, "--token-file", "token")
	testbed.Must(b, cmd.Start())
	defer func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}()
	s := service{url: "http://" + address}
	testbed.Eventually(b, "it serves", func() bool {
		_, err := s.get("/metrics")
		return err == nil
	})
	replies := make([]time.Duration, 3)
	for i := range replies {
		var err error
		replies[i], err = s.get("/metrics")
		testbed.Must(b, err)
	}
	return median(replies)
}

func BenchmarkMainFleet(b *testing.B) {
	released := buildReleased(b)
	dir := mainFleet(b, 2000, "/nonexistent")
	load := state(b, dir, "load")
	empty := func(func(job) job) { remove(b, dir, ".state")() }
	againstRelease(b, released, "a first load", load, empty, "0.67 times")
	figure("its memory", fromNothing(b, load).peakMiB(b), "MiB", "none")
	released.does(load).run(b)

	edit := func(func(job) job) {
		text, err := os.ReadFile(dir + "/state.yaml")
		testbed.Must(b, err)
		testbed.Write(b, dir+"/state.yaml", strings.Replace(string(text), "setting 20", "setting 20+", 1), 0o644)
	}
	againstRelease(b, released, "a load after one edit", load, edit, "0.4 times")
	load.run(b)
	againstRelease(b, released, "the whole plan", state(b, dir, "plan"), nil, "0.67 times")
	diff := state(b, dir, "plan", "--diff")
	againstRelease(b, released, "plan --diff", diff, nil, "0.4 times")
	figure("its memory", diff.peakMiB(b), "MiB", "300")

	observe := state(b, dir, "observe", "hosts")
	observe.expect(b, "98000 fail")
	released.does(observe).expect(b, "98000 fail")
	againstRelease(b, released, "status, with all failing", state(b, dir, "status"), nil, "0.33 times")
	againstRelease(b, released, "query problems", state(b, dir, "query", "problems"), nil, "0.33 times")
	serving := state(b, dir, "serve", "--no-observe")
	compare("the reply of /metrics, against the release",
		timeMetrics(b, serving), timeMetrics(b, released.does(serving)), "0.33 times")

	loadAnew := func(own func(job) job) { fromNothing(b, own(load)).run(b) }
	againstRelease(b, released, "record deployed", state(b, dir, "record", "deployed", "*"), loadAnew, "0.33 times")
}
