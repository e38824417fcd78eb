package report_test

import (
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// newSwitch is a project with one check, which passes while the file "switch" says on.
func newSwitch(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(`resources: {light: {type: task, completion_check: "grep -q on switch"}}`)
	setSwitch(p, "on")
	return p
}

// setSwitch sets the switch a minute later, and rechanges the run that sees it.
func setSwitch(p *fixture.Project, position string) int64 {
	p.Later(time.Minute)
	p.Write("switch", position)
	return p.Observe().Run
}

func lastChange(t *testing.T, p *fixture.Project) int64 {
	t.Helper()
	key, err := db.Get(t.Context(), p.Store, report.LastChange)
	testbed.Must(t, err)
	return key
}

func wantChanges(t *testing.T, p *fixture.Project, runs []int64, after int64, want string) {
	t.Helper()
	inSnapshot(t, p, func(tx *db.Tx) {
		got := pluck(report.ChangesOf(tx, runs, after), func(c report.Change) string { return *c.Old + ">" + *c.New })
		wantPrinted(t, "changes", got, want)
	})
}

func TestChangesAreThoseOfSomeRunsAfterAKey(t *testing.T) {
	p := newSwitch(t)
	start := lastChange(t, p)
	off := setSwitch(p, "off")
	between := lastChange(t, p)
	still := setSwitch(p, "off")
	on := setSwitch(p, "on")

	wantChanges(t, p, []int64{on, off}, start, "[pass>fail fail>pass]")
	wantChanges(t, p, []int64{on, off}, between, "[fail>pass]")
	wantChanges(t, p, []int64{off}, start, "[pass>fail]")
	wantChanges(t, p, []int64{still}, start, "[]")
	wantChanges(t, p, nil, 0, "[]")
}

func TestACursorMissesNothingAfterAPrune(t *testing.T) {
	p := newSwitch(t)
	cursor := lastChange(t, p)
	everything := upkeep.PruneOptions{Before: "2027-01-01T00:00:00Z", Changes: true}
	_, err := upkeep.Prune(t.Context(), p.Store, nil, everything)
	testbed.Must(t, err)
	p.Want("select count(*) from changes", "0")

	wantChanges(t, p, []int64{setSwitch(p, "off")}, cursor, "[pass>fail]")
}
