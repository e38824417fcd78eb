package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/notify"
	"github.com/state/state/observers"
)

// pauseBetweenWatches is how long a watch that has ended waits to start again.
const pauseBetweenWatches = 2 * time.Second

// A schedule keeps the jobs of one observer running. One goroutine calls its methods.
type schedule struct {
	observer observers.Observer
	options  Options
	running  map[jobKey]*worker
	workers  sync.WaitGroup

	notifier *notify.Loop
}

type jobKey struct{ subject, settings string }

func newSchedule(observer observers.Observer, options Options, notifier *notify.Loop) *schedule {
	return &schedule{observer: observer, options: options, notifier: notifier, running: map[jobKey]*worker{}}
}

// keepOnly starts those of the jobs that aren't running, and stops all others.
func (s *schedule) keepOnly(ctx context.Context, jobs []observers.Job) {
	wanted := map[jobKey]bool{}
	for _, job := range jobs {
		key := jobKey{job.Subject, job.Settings}
		wanted[key] = true
		if s.running[key] == nil {
			s.running[key] = s.start(ctx, job)
		}
	}
	for key, w := range s.running {
		if !wanted[key] {
			w.stop()
			delete(s.running, key)
		}
	}
}

func (s *schedule) start(ctx context.Context, job observers.Job) *worker {
	ctx, stop := context.WithCancel(ctx)
	w := &worker{
		observer: s.observer,
		job:      job,
		interval: cmp.Or(job.Every, s.options.Interval),
		log:      s.options.Log,
		stop:     stop,
		notifier: s.notifier,
		edited:   make(chan struct{}, 1),
	}
	work := w.keepPolling
	if job.Watch != nil {
		work = w.keepWatching
	}
	s.workers.Go(func() {
		work(ctx)
		w.notifier.Note(w.name(), nil) // a job that has been stopped no longer fails
	})
	return w
}

// wakeAfterEdit wakes the jobs that want it. One that is at work polls again as soon as it is done.
func (s *schedule) wakeAfterEdit() {
	for _, w := range s.running {
		if w.job.AfterEdit && len(w.edited) == 0 {
			w.edited <- struct{}{}
		}
	}
}

func (s *schedule) wait() { s.workers.Wait() }

// A worker runs one job again and again.
type worker struct {
	observer observers.Observer
	job      observers.Job
	interval time.Duration
	log      *slog.Logger
	stop     context.CancelFunc
	edited   chan struct{}
	notifier *notify.Loop

	logging     sync.Mutex // guards the rest
	lastOutcome ledger.Outcome
	lastError   string // since the last report
}

func (w *worker) keepWatching(ctx context.Context) {
	for {
		err := w.job.Watch(ctx, func(report observers.Report) { w.endRound(ctx, observers.Round{Report: report}) })
		if err != nil && ctx.Err() == nil {
			w.endRound(ctx, observers.Round{Err: err})
		}
		if !sleep(ctx, pauseBetweenWatches, nil) {
			return
		}
	}
}

func (w *worker) keepPolling(ctx context.Context) {
	var polls sync.WaitGroup
	defer polls.Wait()
	for ctx.Err() == nil {
		ended := make(chan observers.Round, 1)
		polls.Go(func() { ended <- w.poll(ctx) })
		var overdue <-chan time.Time
		if w.job.MayOverlap {
			overdue = time.After(w.interval)
		}
		select {
		case round := <-ended:
			sleep(ctx, w.pauseAfter(round), w.edited)
		case <-overdue:
		}
	}
}

func (w *worker) poll(ctx context.Context) observers.Round {
	began := time.Now()
	report, err := w.job.Poll(ctx)
	round := observers.Round{Report: report, Err: err, Took: time.Since(began)}
	hadWork := report != nil || err != nil
	if hadWork && ctx.Err() == nil {
		w.endRound(ctx, round)
	} else if !hadWork {
		w.notifier.Note(w.name(), nil)
	}
	return round
}

// pauseAfter fills up the interval, give or take a tenth so that servers drift apart. It leaves a pause even after a
// run that took longer than that.
func (w *worker) pauseAfter(round observers.Round) time.Duration {
	if round.Err != nil && w.job.AfterError > 0 {
		return w.job.AfterError
	}
	tenth := w.interval / 10
	jittered := w.interval - tenth + rand.N(2*tenth+1)
	return max(jittered-round.Took, tenth)
}

func (w *worker) name() string { return w.observer.Traits().Kind + " " + w.job.Subject }

func (w *worker) endRound(ctx context.Context, round observers.Round) {
	w.logRound(round)
	if round.Err != nil {
		w.notifier.Note(w.name(), round.Err)
	} else {
		w.notifier.AfterRound(ctx, w.name())
	}
}

func (w *worker) logRound(round observers.Round) {
	w.logging.Lock()
	defer w.logging.Unlock()
	round.Kind = w.observer.Traits().Kind
	round.Subject = w.job.Subject
	if round.Err != nil {
		round.Report = nil
		round.Changed = round.Err.Error() != w.lastError
		w.lastError = round.Err.Error()
	} else {
		outcome := round.Report.Summary().Outcome
		round.Changed = outcome != w.lastOutcome
		w.lastOutcome = outcome
		w.lastError = ""
	}
	w.observer.Log(w.log, round)
}

// sleep reports whether ctx is still alive after the pause, or after a wake-up that cuts it short.
func sleep(ctx context.Context, pause time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
