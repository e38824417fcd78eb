package bench

import (
	"os"
	"testing"

	"github.com/state/state/internal/testbed"
)

// The hosts are children of the process, so their work counts in its CPU.
func BenchmarkFleetApply(b *testing.B) {
	const machines, files = 200, 200 * 49
	released := buildReleased(b)
	root := testbed.Dir(b)
	apply := state(b, mainFleet(b, machines, root+"/hosts/{{machine.name}}"), "apply", "--yes")
	apply.before = func() { testbed.Must(b, os.RemoveAll(root+"/hosts")) }
	ours := apply.run(b)
	state(b, apply.dir, "query", "select count(*) from applies where outcome = 'done'").expect(b, "10000")
	theirs := released.does(apply).run(b)
	compare("CPU of a first apply on 200 machines, against the release", ours.cpu, theirs.cpu, "0.5 times")
	figure("for each file", milliseconds(ours.cpu)/files, "ms", "none")
	compare("its time", ours.wall, theirs.wall, "none")
}
