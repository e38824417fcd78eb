package main

import (
	"os/exec"
	"strconv"
	"testing"

	"github.com/state/state/internal/testbed"
)

// onFullDisk runs a script beside a copy of the store, on a disk that has one part in so many of its size free.
func (p *project) onFullDisk(store string, parts int, script string) *process {
	if exec.Command(testbed.Program(p.t, "unshare"), "--mount", "true").Run() != nil {
		testbed.Missing(p.t, "a mount namespace", "run the tests as root")
	}
	const setUp = `
		mkdir small
		mount -t tmpfs -o size=$(($(stat -c %s "$0") * ($1 + 1) / $1)) tmpfs small
		cp "$0" small/state.db
		export STATE_DB=small/state.db TMPDIR=$PWD/small SQLITE_TMPDIR=$PWD/small
	`
	const show = `
		state query -o raw "select 'left', count(*), (select * from pragma_integrity_check) from changes
			where subject = 'old'"
		echo "size $(($(stat -c %s small/state.db) / 5000000 * 5)) MB"`
	return p.command("unshare", "--mount", "sh", "-ec", setUp+script+show, store, strconv.Itoa(parts))
}

func TestPruneFreesSpaceOnADiskThatIsNearlyFull(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(3, 0))
	p.run(0, "observe")
	p.addOldChanges(".state/state.db")
	p.onFullDisk(".state/state.db", 20, "state prune --older-than 1d --changes").
		ends(0, "40000 changes", "left\t0\tok", "size 0 MB")
}

func TestPruneSaysFirstWhatAnOlderStoreNeedsToShrink(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	testbed.Run(t, "cp", "testdata/released/format-2/state.db", p.dir)
	p.run(0, "--db state.db query --quiet problems") // migrates it
	p.addOldChanges("state.db")
	p.onFullDisk("state.db", 10, "state prune --older-than 2021-01-01 --changes").
		ends(0, "to shrink it needs up to", "40000 changes", "left\t0\tok", "size 0 MB")
}
