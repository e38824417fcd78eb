package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func BenchmarkPlanAgainstOpenTofu(b *testing.B) {
	units := newFleet(5000)
	dir := project(b, units.manifest())
	testbed.Write(b, filepath.Join(dir, "main.tf"), units.openTofu(), 0o644)
	testbed.Write(b, filepath.Join(dir, "terraform.tfstate"), units.openTofuState(), 0o644)
	state(b, dir, "record", "deployed", "*").run(b)
	tofu := peer(b, dir, "tofu", "plan", "-refresh=false", "-no-color").expect(b, "No changes")
	ours := medians(b, 31, state(b, dir, "plan").expect(b, "Nothing to do"))[0]
	theirs := medians(b, 3, tofu)[0]
	compare("nothing to do in 5,000 units, against tofu plan", ours.wall, theirs.wall, "100 times less")
}

func BenchmarkPlanScale(b *testing.B) {
	large := newFleet(100_000).manifest()
	small := project(b, newFleet(1000).manifest())
	medium := project(b, newFleet(10_000).manifest())
	big := project(b, large)
	released := buildReleased(b)
	firstLoad := func(dir string) job { return fromNothing(b, state(b, dir, "load")) }
	costs := medians(b, 5, released.does(firstLoad(big)), firstLoad(big), firstLoad(medium))
	compare("first load of 100,000 units, against the release", costs[1].wall, costs[0].wall, "none")
	compare("the same, against 10,000", costs[1].wall, costs[2].wall, "13 times")
	figure("the release's memory", released.does(firstLoad(big)).peakMiB(b), "MiB", "none")
	figure("ours", firstLoad(big).peakMiB(b), "MiB", "300")

	whole := state(b, big, "plan", "-o", "json")
	theirs := released.does(whole).expect(b, "c1999/u99999@localhost")
	costs = medians(b, 5, theirs, whole, state(b, medium, "plan", "-o", "json").expect(b, "c199/u9999@localhost"))
	compare("whole plan of 100,000 units as JSON, against the release", costs[1].wall, costs[0].wall, "none")
	compare("the same, against 10,000", costs[1].wall, costs[2].wall, "13 times")
	figure("its memory", whole.peakMiB(b), "MiB", "300")

	oneTarget := func(dir string) job { return state(b, dir, "plan", "c7/u353").expect(b, "requested") }
	costs = medians(b, 31, oneTarget(big), oneTarget(small))
	compare("one target, 100,000 units against 1,000", costs[0].wall, costs[1].wall, "3 times")

	store := filepath.Join(big, ".state", "state.db")
	before, err := os.ReadFile(store)
	testbed.Must(b, err)
	edited := strings.Replace(large, "touch u50000", "touch v50000", 1)
	testbed.Write(b, filepath.Join(big, "state.yaml"), edited, 0o644)
	state(b, big, "load").expect(b, "1 edited")
	after, err := os.ReadFile(store)
	testbed.Must(b, err)
	pages := pagesWritten(before, after)
	figure("load after one edit among 100,000 units", float64(pages), "pages written", "only what changed")
}

// pagesWritten counts the pages of a store's file that are new, or differ.
func pagesWritten(before, after []byte) int {
	const pageSize = 4096
	pages := 0
	for at := 0; at < len(after); at += pageSize {
		if at >= len(before) || !bytes.Equal(before[at:at+pageSize], after[at:at+pageSize]) {
			pages++
		}
	}
	return pages
}
