package upkeep_test

import (
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
)

var allObservers = []observers.Observer{host.Observer{}, cd.Observer{}}

const (
	afterEverything = "2027-01-01T00:00:00Z"

	countHistory = `select (select count(*) from runs), (select count(*) from check_history),
		(select count(*) from application_history), (select count(*) from changes),
		(select count(*) from deploys), (select count(*) from syncs)`
)

// newHistory has three rounds, an hour apart. In each a check turns, and an app is deployed to two clusters.
func newHistory(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(`resources: {light: {type: task, completion_check: "grep -q on switch"}}`)
	web := testbed.NewApp("web")
	for _, position := range []string{"on", "off", "on again"} {
		p.Later(time.Hour)
		p.Write("switch", position)
		p.Observe()
		web.Deploy(position)
		p.See("eu", web)
		p.See("us", web)
	}
	return p
}

func prune(t *testing.T, p *fixture.Project, options upkeep.PruneOptions) upkeep.Pruned {
	t.Helper()
	pruned, err := upkeep.Prune(t.Context(), p.Store, allObservers, options)
	testbed.Must(t, err)
	return *pruned
}

func TestPruneKeepsWhatSpeaksOfThePresent(t *testing.T) {
	p := newHistory(t)
	const present = "select id, condition, verdict, (select group_concat(live_revision) from applications) from units"
	before := p.Rows(present)
	changes := p.Rows("select count(*) from changes")

	pruned := prune(t, p, upkeep.PruneOptions{Before: afterEverything})

	if pruned.Runs != 6 || pruned.Spans != 6 {
		t.Errorf("pruned %+v", pruned)
	}
	p.Want(present, before)
	p.Want("select kind, subject, substr(started_at, 12, 2) from runs", "hosts|all|03; cd|eu|03; cd|us|03")
	p.Want("select count(*), count(ended_at) from check_history", "1|0")
	p.Want("select count(ended_at) from application_history", "0")
	p.Want("select count(*) from changes", changes)
	p.Want("select count(*) from deploys", "6")
}

func TestPruneKeepsTheLastSuccessBesideALaterFailure(t *testing.T) {
	p := newHistory(t)
	for _, detail := range []string{"first", "second"} {
		options := ledger.RunOptions{Kind: "cd", Subject: "eu"}
		testbed.Must(t, ledger.WithRun(t.Context(), p.Store, options, func(run *ledger.Run) error {
			run.Outcome, run.Detail = ledger.OutcomeUnknown, detail
			return nil
		}))
	}
	prune(t, p, upkeep.PruneOptions{Before: afterEverything})
	p.Want("select outcome, detail from runs where subject = 'eu'", "ok|1 applications; unknown|second")
}

func TestPruneDropsOnlyWhatEndedBeforeTheTime(t *testing.T) {
	p := newHistory(t)
	prune(t, p, upkeep.PruneOptions{Before: "2026-02-01T03:00:00Z", Changes: true})
	p.Want("select verdict from check_history order by first_seen", "fail; pass")
	p.Want("select distinct seen_at from changes", "2026-02-01T03:00:00Z")
}

func TestPruneOfDeploysLeavesEachAppItsLastSync(t *testing.T) {
	p := newHistory(t)
	prune(t, p, upkeep.PruneOptions{Before: afterEverything, Deploys: true})
	p.Want("select count(*) from deploys", "0")
	p.Want("select cluster, revision from syncs order by 1", "eu|on again; us|on again")
}

func TestADryRunCountsWhatAPruneDrops(t *testing.T) {
	p := newHistory(t)
	before := p.Rows(countHistory)
	options := upkeep.PruneOptions{Before: afterEverything, Deploys: true, Changes: true, DryRun: true}
	counted := prune(t, p, options)
	p.Want(countHistory, before)

	options.DryRun = false
	dropped := prune(t, p, options)
	counted.DryRun = false
	counted.FreedBytes = dropped.FreedBytes
	if counted != dropped || dropped.Changes == 0 {
		t.Errorf("counted %+v\ndropped %+v", counted, dropped)
	}
}

func TestPruneMakesNoCounterFall(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy("1")
	p.See("eu", web.Attempt("2", "Failed", "the hook failed", ""))
	p.See("eu", web.Deploy("3"))
	for _, when := range []string{"before", "after"} {
		counts := map[string]int64{}
		testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) error {
			for _, gauge := range (cd.Observer{}).Gauges(tx) {
				counts[gauge.Name] = gauge.Samples[0].Value
			}
			return nil
		}))
		if counts["deploys_total"] != 2 || counts["failed_syncs_total"] != 1 {
			t.Errorf("%s a prune: %v", when, counts)
		}
		prune(t, p, upkeep.PruneOptions{Before: afterEverything, Deploys: true})
	}
	p.Want("select count(*) from deploys", "0")
}
