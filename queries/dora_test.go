package queries_test

import (
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/migrations"
	"github.com/state/state/observers/poll"
)

// An app that was deployed twice late on 31 January, and seen from midnight. Of its next two deploys the first went
// Degraded. Nothing looked from 03:00 until three days later, and it was deployed on 2 February.
func watchedWithAGap(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	web := testbed.NewApp("web")
	web.Now = p.Now.Add(-3 * time.Hour)
	web.Deploy("0")
	web.Now = p.Now.Add(-2 * time.Hour)
	web.Deploy("1")
	see := func() {
		web.Now = p.Now // so that its controller doesn't look stopped
		p.See("prod", web)
	}
	for hour := range 4 {
		switch hour {
		case 1:
			web.Deploy("2").Health = "Degraded"
		case 3:
			web.Deploy("3")
		default:
			web.Health = "Healthy"
		}
		see()
		web.Now = p.Now.Add(30 * time.Minute)
		p.Later(time.Hour)
	}
	web.Now = p.Now.Add(30 * time.Hour)
	p.Later(72 * time.Hour)
	web.Deploy("4")
	see()
	p.Later(time.Hour)
	see()
	return p
}

var (
	watchedHours = []string{"since=2026-02-01T00:00Z", "until=2026-02-01T02:59Z"}
	unwatchedDay = []string{"since=2026-02-02", "until=2026-02-02"}
)

func TestDoraHasNoZeroForWhatWasNotSeen(t *testing.T) {
	p := watchedWithAGap(t)
	p.Want("dora", "default|2|0|0.0|1|60.0|0||0.5|0|0", watchedHours...)
	p.Want("dora", "default|1|||||0||0.0|0|", unwatchedDay...)
	// CD's history shows that there was no deploy, on a day of the gap and on one before the first look.
	p.Want("dora", "default|0|||||0|||0|", "since=2026-02-03", "until=2026-02-03")
	p.Want("dora", "default|0|||||0|||0|", "since=2026-01-20", "until=2026-01-20")
	// Nothing has read that history since the last look.
	p.Later(10 * 24 * time.Hour)
	p.Want("dora", "default||||||||||", "since=2026-02-10", "until=2026-02-10")
}

func TestAPruneChangesNoRate(t *testing.T) {
	p := watchedWithAGap(t)
	unwatched := p.Rows("dora", unwatchedDay...)
	prune := func(options upkeep.PruneOptions) {
		_, err := upkeep.Prune(t.Context(), p.Store, poll.Observers(), options)
		testbed.Must(t, err)
	}
	for _, before := range []string{"2026-02-02T12:00:00Z", "2026-02-04T04:30:00Z"} {
		prune(upkeep.PruneOptions{Before: before})
		p.Want("dora", "default|2|0|0.0|||0||0.5|0|0", watchedHours...) // the outage was in the spans
		p.Want("dora", unwatched, unwatchedDay...)
	}
	prune(upkeep.PruneOptions{Before: "2026-02-01T01:00:00Z", Deploys: true})
	p.Want("dora", "default||||||||||", watchedHours...)
}

func TestBeforeTheFirstLookDeploysSayWhatRan(t *testing.T) {
	p := watchedWithAGap(t)
	p.Want("as-of", "application|prod/argocd/web|||0|||2026-01-31T21:02:00Z|", "at=2026-01-31T21:30Z")
	for hour, want := range map[int]string{20: "", 21: "0||", 23: "1||", 24: "1|Healthy|Synced"} {
		at := time.Date(2026, 1, 31, hour, 30, 0, 0, time.UTC)
		if got := p.RowsAt(at, "select live_revision, health, sync from applications"); got != want {
			t.Errorf("at %s: %q, want %q", at, got, want)
		}
	}
}

func TestEveryViewHasAsManyRowsInStockSQLite(t *testing.T) {
	p := eventfulDay(t)
	for _, view := range migrations.Views() {
		query := "with found as materialized (select * from " + view.Name + ") select count(*) from found"
		stock := strings.TrimSpace(testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), query))
		p.Want(query, stock)
	}
}
