// Package daemon keeps the store of a server fresh: it follows the manifest, and runs the observers on a schedule.
package daemon

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/notify"
	"github.com/state/state/observers"
)

// Options say how to keep a store fresh.
type Options struct {
	Log      *slog.Logger
	Observe  bool // otherwise it only serves what others store
	Interval time.Duration
}

// A Daemon does that for one store. The zero value has none, and does nothing.
type Daemon struct {
	Options
	Store     *db.Store
	Observers []observers.Observer
	Request   observers.Request

	// Refresh brings the store, or where it observes nothing only the manifest's problem, up to date with the manifest.
	Refresh func(context.Context)

	Notifier *notify.Loop
}

// Run works until ctx ends, and then waits for its jobs.
func (d *Daemon) Run(ctx context.Context) {
	if d.Store == nil {
		return
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { d.keepTrimmingLog(ctx) })
	if !d.Observe {
		repeat(ctx, func() { d.Refresh(ctx) })
		return
	}
	workers.Go(func() { d.Notifier.Run(ctx, d.Interval) })
	d.followManifest(ctx)
}

func (d *Daemon) keepTrimmingLog(ctx context.Context) {
	for sleep(ctx, time.Second, nil) {
		if err := d.Store.TrimLog(ctx); err != nil && ctx.Err() == nil {
			d.Log.Warn("could not trim the write-ahead log", "error", err)
		}
	}
}

func (d *Daemon) followManifest(ctx context.Context) {
	schedules := make([]*schedule, len(d.Observers))
	for i, observer := range d.Observers {
		schedules[i] = newSchedule(observer, d.Options, d.Notifier)
		defer schedules[i].wait()
	}
	var version string
	repeat(ctx, func() {
		d.Refresh(ctx)
		loaded, err := db.Get(ctx, d.Store, ledger.LoadMark)
		if err == nil && loaded != version {
			version = loaded
			for _, schedule := range schedules {
				schedule.wakeAfterEdit()
			}
		}
		for _, schedule := range schedules {
			d.adjust(ctx, schedule)
		}
	})
}

// adjust leaves an observer's jobs running if it can't tell which it wants now.
func (d *Daemon) adjust(ctx context.Context, schedule *schedule) {
	request := d.Request
	request.Exclusive = true
	request.Scheduled = true
	request.Every = d.Interval
	jobs, err := schedule.observer.Jobs(ctx, d.Store, request)
	d.Notifier.Note(schedule.observer.Traits().Kind, err)
	if err != nil {
		d.Log.Error("could not tell which "+schedule.observer.Traits().Noun+"s to watch", "error", err)
		return
	}
	schedule.keepOnly(ctx, jobs)
}

// repeat calls work, with a rest after each call, until ctx ends.
func repeat(ctx context.Context, work func()) {
	for ctx.Err() == nil {
		began := time.Now()
		work()
		rest(ctx, began)
	}
}

// rest keeps work that is repeated to a tenth of a core. A broken manifest, however large, is parsed each time.
func rest(ctx context.Context, began time.Time) {
	sleep(ctx, max(500*time.Millisecond, 10*time.Since(began)), nil)
}
