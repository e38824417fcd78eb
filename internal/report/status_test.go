package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
)

func statusOf(t *testing.T, p *fixture.Project, limit int) *report.Status {
	t.Helper()
	all := []observers.Observer{host.Observer{}, cd.Observer{}}
	status, err := db.Get(t.Context(), p.Store, func(tx *db.Tx) *report.Status {
		problems := report.ReadProblems(tx)
		status := report.ReadStatus(tx, all, problems, limit)
		status.AddLists(tx, problems, limit)
		return status
	})
	testbed.Must(t, err)
	return status
}

func statesIn(list report.List) string {
	return fmt.Sprint(list.Total, pluck(list.Items, func(i report.Item) string { return i.Subject + ":" + i.State }))
}

func detailsIn(list report.List) []string {
	return pluck(list.Items, func(i report.Item) string { return *i.Detail })
}

func TestStatusPutsTheWorstUnitsFirstAndCountsTheRest(t *testing.T) {
	p := fixture.New(t)
	p.Load(`
machines: {down: {exec: ["false"]}}
resources:
  fine: {type: task, completion_check: "true"}
  always-failing: {type: task, completion_check: "false"}
  slipped: {type: task, completion_check: "grep -q on switch"}
  went-wrong: {type: task, command: "false"}
  out-of-sight: {type: task, machine: down, completion_check: "true"}
`)
	p.Write("switch", "on")
	p.Observe()
	setSwitch(p, "off")
	p.Record("failed", "went-wrong")

	status := statusOf(t, p, 2)
	wantPrinted(t, "machines", status.Machines, "{2 1 1}")
	wantPrinted(t, "units", status.Units, "5")
	wantPrinted(t, "conditions", status.Conditions,
		"map[applying:0 changed:0 current:1 drifted:1 failed:1 ghost:0 undeployed:2 unseen:0]")
	wantPrinted(t, "verdicts", status.Verdicts, "map[fail:2 pass:1 unknown:1]")
	wantPrinted(t, "unreachable", statesIn(status.Unreachable), "1 [down:unreachable]")
	// The unit that is out of sight is listed under its machine.
	wantPrinted(t, "attention", statesIn(status.Attention), "3 [went-wrong@localhost:failed slipped@localhost:drifted]")
}

func TestStatusListsApplications(t *testing.T) {
	p := fixture.New(t)
	good := testbed.NewApp("good").DeployBy(testbed.Commit("a"), "ann")
	stuck := testbed.NewApp("stuck").Deploy("v1").Deploy("v2")
	stuck.Compare(testbed.Commit("b"), "OutOfSync").Attempt(testbed.Commit("b"), "Failed", "no room", "")
	stuck.Health = "Degraded"
	p.See("prod", good, stuck, testbed.NewApp("fresh"), testbed.NewApp("leaving"))
	p.Later(15 * time.Minute) // the grace
	p.See("prod", good, stuck, testbed.NewApp("fresh"))

	status := statusOf(t, p, 5)
	wantPrinted(t, "applications", status.Applications, "{3 1 1 1}")
	wantPrinted(t, "unhealthy", statesIn(status.Unhealthy), "2 [prod/argocd/stuck:Degraded prod/argocd/fresh:Missing]")
	wantPrinted(t, "behind", detailsIn(status.Behind), "[at v2, want bbbbbbbb]")
	wantPrinted(t, "failed syncs", statesIn(status.FailedSyncs), "1 [prod/argocd/stuck:sync Failed]")
	wantPrinted(t, "shipped", detailsIn(status.Shipped), "[v2 v1 aaaaaaaa by ann]")
}

func TestAnObserverGoesQuietByItsOwnInterval(t *testing.T) {
	for name, c := range map[string]struct {
		runs          int
		every, maxAge time.Duration
	}{
		"three intervals":        {runs: 4, every: time.Hour, maxAge: 3 * time.Hour},
		"at least ten minutes":   {runs: 4, every: time.Minute, maxAge: 10 * time.Minute},
		"a day with no interval": {runs: 3, every: time.Minute, maxAge: 24 * time.Hour},
	} {
		p := fixture.New(t)
		for range c.runs {
			p.Later(c.every)
			p.See("prod")
		}
		p.Later(c.maxAge)
		wantPrinted(t, name+", at the limit", statusOf(t, p, 1).Observers[0].Quiet, "false")
		p.Later(time.Second)
		wantPrinted(t, name+", past it", statusOf(t, p, 1).Observers[0].Quiet, "true")
	}
}

func TestFreshnessIsPerClusterAndKeepsTheLastSuccess(t *testing.T) {
	p := fixture.New(t)
	p.Load(`resources: {a: {type: task, completion_check: "true"}}`)
	p.See("eu")
	p.Later(time.Minute)
	p.See("us")
	p.Later(time.Minute)
	options := ledger.RunOptions{Kind: "cd", Subject: "eu"}
	testbed.Must(t, ledger.WithRun(t.Context(), p.Store, options, func(run *ledger.Run) error {
		run.Outcome, run.Detail = ledger.OutcomeUnknown, "refused"
		return nil
	}))

	got := pluck(statusOf(t, p, 1).Observers, func(o report.Observer) string {
		if o.LastRun == nil {
			return o.Name + " never;"
		}
		return fmt.Sprintf("%s up=%t %s %s;", o.Name, o.Up(), (*o.LastRun)[11:16], (*o.LastSuccess)[11:16])
	})
	wantPrinted(t, "observers", got, "[hosts never; cluster eu up=false 00:02 00:00; cluster us up=true 00:01 00:01;]")
}
