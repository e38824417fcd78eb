package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// These compare with the release what has no target of its own.

// keepsUp first has each side do the job once, and print the text.
func (released baseline) keepsUp(b *testing.B, name string, rounds int, j job, text string) {
	costs := medians(b, rounds, j.expect(b, text), released.does(j).expect(b, text))
	compare(name+", against the release", costs[0].wall, costs[1].wall, "1.1 times")
}

func (released baseline) bothDo(b *testing.B, j job) {
	j.run(b)
	released.does(j).run(b)
}

func BenchmarkRegressionsInTheStore(b *testing.B) {
	released := buildReleased(b)
	dir := project(b, newFleet(5000).manifest())
	testbed.Write(b, filepath.Join(dir, "apps.json"), testbed.Listing(busyApps(500)...), 0o644)
	released.keepsUp(b, "one target", 31, state(b, dir, "plan", "c7/u353"), "requested")
	released.keepsUp(b, "a whole plan as JSON", 11, state(b, dir, "plan", "-o", "json"), "c99/u4999@localhost")
	released.keepsUp(b, "why", 31, state(b, dir, "why", "c7/u353"), "undeployed")
	observe := state(b, dir, "observe", "cd", "--from", "apps.json")
	released.keepsUp(b, "a second observation of 500 apps", 11, observe, "500")
	const small = "select id, condition from units where id = 'c7/u353@localhost'"
	released.keepsUp(b, "a small query", 51, state(b, dir, "query", small), "undeployed")
	released.keepsUp(b, "the saved query drift", 21, state(b, dir, "query", "drift"), "")
	released.keepsUp(b, "the saved query dora", 21, state(b, dir, "query", "dora"), "")

	tasks := strings.ReplaceAll(newFleet(5000).manifest(), "completion_check: test -e", "# ")
	dir = project(b, tasks)
	released.bothDo(b, state(b, dir, "record", "deployed", "*"))
	released.keepsUp(b, "a plan with nothing to do", 31, state(b, dir, "plan"), "Nothing to do")
	released.keepsUp(b, "status", 31, state(b, dir, "status"), "5000 current")
}

func BenchmarkRegressionsOnHosts(b *testing.B) {
	released := buildReleased(b)
	dir, _, _ := sshFleet(b, 40, 5)
	state(b, dir, "apply", "--yes", "f*").run(b)
	released.keepsUp(b, "4 machines × 50 checks over ssh", 11, state(b, dir, "observe"), "200 pass")
	released.keepsUp(b, "their facts, with nothing new", 7, state(b, dir, "observe", "facts"), "4 machines")

	root := testbed.Dir(b)
	files := "resources:\n"
	for i := range 1000 {
		testbed.Write(b, fmt.Sprint(root, "/f", i), fmt.Sprintf("line %d\n", i), 0o644)
		files += fmt.Sprintf("  f%d: {type: file, path: %s/f%[1]d, content: \"line %[1]d\\n\"}\n", i, root)
	}
	released.keepsUp(b, "1,000 local file checks", 21, state(b, project(b, files), "observe"), "1000 pass")

	resources, _ := work(root, 40, 5)
	dir = project(b, execMachines(50)+strings.ReplaceAll(resources, "{{machine.name}}/", ""))
	released.keepsUp(b, "50 machines × 50 checks through exec", 5, state(b, dir, "observe"), "2500 pass")
}
