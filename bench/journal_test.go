package bench

import (
	"path/filepath"
	"testing"

	"github.com/state/state/internal/testbed"
)

func BenchmarkJournal(b *testing.B) {
	dir, _, _ := sshFleet(b, 50, 0)
	testbed.Write(b, filepath.Join(dir, "plain.yaml"), "includes: [work.yaml]\njournal: false\nresources: {}\n", 0o644)
	empty := func() {
		remove(b, dir, ".state")()
		remove(b, dir, "hosts")()
		for _, name := range machineNames {
			testbed.Write(b, filepath.Join(dir, "hosts", name, ".keep"), "", 0o644)
		}
	}
	with := state(b, dir, "apply", "--yes")
	without := state(b, dir, "-f", "plain.yaml", "apply", "--yes")
	with.before, without.before = empty, empty
	costs := medians(b, 7, with.expect(b, "200 done"), without.expect(b, "200 done"))
	compare("first apply of 50 files to 4 machines with a journal, against none",
		costs[0].wall, costs[1].wall, "1.2 times")
}
