package service

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
)

// WatchOptions say which clusters to watch, and what to call back. It needs each function, and calls one at a time.
type WatchOptions struct {
	Clusters ClusterChoice
	OnStart  func() // once the project is open, and the clusters are known
	OnEvent  func(WatchEvent)
	OnBusy   func(error) // for a cluster that is left to another run
}

// A WatchEvent is one thing that a watch has stored.
type WatchEvent struct {
	Report  observers.Report
	Changes []report.Change
	First   bool // it is of the cluster's first listing, whose changes may be all of its history
	Changed bool // its outcome isn't that of the event before
}

// Watch follows clusters until ctx ends. It warns of those that are saved listings, and leaves them out.
func (s *Service) Watch(ctx context.Context, options WatchOptions) error {
	if options.Clusters.From != "" {
		return refusal.Invalid.Errorf("a saved listing can't be watched: give --from or --watch")
	}
	if err := s.open(ctx, openOptions{manifestOptional: true, observes: true}); err != nil {
		return err
	}
	jobs, err := s.exclusiveJobs(ctx, PollOptions{}, s.observerOf(options.Clusters))
	if err != nil {
		return err
	}
	jobs, listings := splitWatchable(jobs)
	const cure = "`state observe cd` reads a saved listing, and `state serve` keeps doing that"
	if len(jobs) == 0 {
		return refusal.Invalid.Errorf("there is nothing to watch, since every cluster is a saved listing (%s): %s",
			strings.Join(listings, ", "), cure)
	}
	options.OnStart()
	for _, name := range listings {
		s.warn("cluster " + name + " is not watched: " + cure)
	}
	w := &watching{WatchOptions: options, service: s}
	w.notifier = notify.NewLoop(s.sender(), w.warn)
	defer w.startNotifying(ctx)()
	group, ctx := errgroup.WithContext(ctx)
	for _, job := range jobs {
		group.Go(func() error { return w.follow(ctx, job) })
	}
	return group.Wait()
}

func splitWatchable(jobs []observers.Job) (watchable []observers.Job, others []string) {
	for _, job := range jobs {
		if job.Watch != nil {
			watchable = append(watchable, job)
		} else {
			others = append(others, job.Subject)
		}
	}
	return watchable, others
}

type watching struct {
	WatchOptions
	service   *Service
	notifier  *notify.Loop
	reporting sync.Mutex
}

func (w *watching) startNotifying(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() { w.notifier.Run(ctx, time.Minute) })
	return func() {
		cancel()
		loop.Wait()
	}
}

func (w *watching) warn(warnings ...string) {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	w.service.warn(warnings...)
}

func (w *watching) follow(ctx context.Context, job observers.Job) error {
	feed, err := newChangeFeed(ctx, w.service.store)
	if err != nil {
		return err
	}
	var lastOutcome ledger.Outcome
	err = job.Watch(ctx, func(stored observers.Report) {
		w.notifier.AfterRound(ctx, job.Subject)
		summary := stored.Summary()
		event := WatchEvent{Report: stored, First: lastOutcome == "", Changed: lastOutcome != summary.Outcome}
		event.Changes, _ = feed.next(ctx, summary.Run) // what can't be read now comes with the run's next event
		lastOutcome = summary.Outcome

		w.reporting.Lock()
		defer w.reporting.Unlock()
		w.OnEvent(event)
	})
	if !errors.Is(err, observers.ErrBusy) {
		return err
	}
	w.reporting.Lock()
	defer w.reporting.Unlock()
	w.OnBusy(err)
	return nil
}
