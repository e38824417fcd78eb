package service_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
)

// weather is an observer that the product doesn't know. It reads one word from a file, and a storm is a failure.
type weather struct {
	observers.Base
	file    string
	watches bool
}

const (
	weatherKind      = "weather"
	station          = "roof"
	weatherMigration = `CREATE TABLE weather_span (sky TEXT NOT NULL, ended_at TEXT) STRICT`
)

// newStation is a project with one check, a clear sky, and a service that knows the weather.
func newStation(t *testing.T, watches bool) (*fixture.Project, *service.Service) {
	p, s := newProject(t, `resources: {a: {type: task, completion_check: "true"}}`)
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(weatherMigration)
		return nil
	}))
	p.Write("sky", "clear")
	s.AddObserver(weather{file: p.Path("sky"), watches: watches})
	return p, s
}

func (weather) Traits() observers.Traits {
	return observers.Traits{Kind: weatherKind, Noun: "station", BySubject: true}
}

func (w weather) Jobs(_ context.Context, store *db.Store, request observers.Request) ([]observers.Job, error) {
	options := ledger.RunOptions{Kind: weatherKind, Subject: station}
	job := observers.Job{Subject: station, Every: 20 * time.Millisecond}
	job.Poll = func(ctx context.Context) (observers.Report, error) {
		if request.Exclusive {
			lock, err := observers.Lock(store, weatherKind, station)
			if err != nil {
				return nil, err
			}
			defer lock.Release()
		}
		return observers.Perform(ctx, store, options, func(run *ledger.Run) (observers.Summary, error) {
			return w.look(ctx, store, run.ID)
		})
	}
	if w.watches {
		job.Watch = func(ctx context.Context, report func(observers.Report)) error {
			report(observers.Summary{Kind: weatherKind, Outcome: ledger.OutcomeOK, Detail: "watching"})
			<-ctx.Done()
			return nil
		}
	}
	return []observers.Job{job}, nil
}

func (w weather) look(ctx context.Context, store *db.Store, run int64) (observers.Summary, error) {
	sky, seen := w.sky()
	summary := observers.Summary{Run: run, Kind: weatherKind, Outcome: ledger.OutcomeOK, Detail: sky}
	if !seen {
		summary.Outcome = ledger.OutcomeUnknown
		return summary, nil
	}
	if sky == "storm" {
		summary.Failing = 1
	}
	return summary, store.Write(ctx, func(tx *db.Tx) error {
		before := db.One[string](tx.Query(`SELECT sky FROM weather_span WHERE ended_at IS NULL`))
		if before != sky {
			tx.Exec(`UPDATE weather_span SET ended_at = ? WHERE ended_at IS NULL`, tx.Now)
			tx.Exec(`INSERT INTO weather_span (sky) VALUES (?)`, sky)
			ledger.Log(tx, ledger.Change{Kind: weatherKind, Subject: station, Old: before, New: sky, Run: run})
		}
		return nil
	})
}

func (w weather) sky() (sky string, seen bool) {
	text, err := os.ReadFile(w.file)
	return string(text), err == nil
}

func (weather) Subjects(*db.Tx) []string { return []string{station} }

func (weather) Gauges(tx *db.Tx) []observers.Gauge {
	spans := db.One[int64](tx.Query(`SELECT count(*) FROM weather_span`))
	gauge := observers.Gauge{Name: "weather_spans"}
	gauge.Add(spans)
	return []observers.Gauge{gauge}
}

func (w weather) Probes(context.Context, observers.Examination) ([]observers.Probe, error) {
	probe := func(context.Context) []observers.Finding {
		if _, seen := w.sky(); !seen {
			return []observers.Finding{observers.Problem("sky", "it can't be seen", "open the hatch")}
		}
		return []observers.Finding{observers.Fine("sky", "it can be seen")}
	}
	return []observers.Probe{probe}, nil
}

func (weather) Prune(tx *db.Tx, options observers.PruneOptions) (pruned observers.Pruned) {
	pruned.Spans = tx.Exec(`DELETE FROM weather_span WHERE ended_at < ?`, options.Before)
	return pruned
}
