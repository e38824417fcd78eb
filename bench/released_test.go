package bench

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/state/state/internal/testbed"
)

// release is the commit of format 10.
const release = "394b05669d3a2a0515ca56714365b59289889727"

// A baseline is a release's binary.
type baseline string

func buildReleased(b *testing.B) baseline {
	dir := testbed.Dir(b)
	const script = `git -C .. archive "$0" | tar -x -C "$1" && cd "$1" && go build -trimpath ./cmd/state`
	if output, err := exec.Command("sh", "-c", script, release, dir).CombinedOutput(); err != nil {
		b.Fatalf("this needs a clone with the commit %s: %v\n%s", release, err, output)
	}
	return baseline(filepath.Join(dir, "state"))
}

// does is the same job, with a store of its own beside ours.
func (released baseline) does(j job) job {
	j.command = slices.Concat([]string{string(released), "--db", ".state/released.db"}, j.command[1:])
	return j
}

// fromNothing has a job start without any store.
func fromNothing(b *testing.B, j job) job {
	j.before = remove(b, j.dir, ".state")
	return j
}
