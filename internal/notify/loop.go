package notify

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/state/state/internal/report"
)

const (
	tick = 250 * time.Millisecond
	// Time alone begins and ends problems, so they are tracked this often, or less where that is slow.
	minTrackInterval = 2 * time.Second
	maxRetryInterval = time.Minute
	// trackBurst is how long tracking may hold up observers at a stretch. Beyond that it gets a tenth of the time.
	trackBurst = time.Second
)

// A Loop notifies for a process that goes on observing. It is safe for concurrent use.
type Loop struct {
	sender *Sender
	warn   func(warnings ...string)
	alarm  alarm

	hasNews, isBehind atomic.Bool
	beats             chan struct{}

	tracking  sync.Mutex // guards the rest
	trackedAt time.Time
	trackTook time.Duration
	paidUpAt  time.Time // when tracking will have had no more than its share
}

// NewLoop returns one that gives warn each new set of warnings.
func NewLoop(sender *Sender, warn func(warnings ...string)) *Loop {
	l := &Loop{sender: sender, warn: warn, beats: make(chan struct{}, 1)}
	l.alarm.failures = map[string]error{}
	l.alarm.sent = map[string]int{}
	return l
}

// StoreProblem is nil unless the store can't be written.
func (l *Loop) StoreProblem() *report.Problem { return l.alarm.current() }

// Note takes a job's round that stored nothing, with its error if it has one.
func (l *Loop) Note(job string, err error) {
	wasFailing := l.alarm.current() != nil
	l.alarm.note(l.sender.Store, job, err)
	if isFailing := l.alarm.current() != nil; isFailing != wasFailing {
		l.hasNews.Store(true)
	}
}

// AfterRound takes one that stored its results. It tracks at once, so that a brief outage isn't missed.
func (l *Loop) AfterRound(ctx context.Context, job string) {
	l.Note(job, nil)
	l.sender.Secrets.Renew()
	l.isBehind.Store(true)
	l.trackIfDue(ctx)
	select {
	case l.beats <- struct{}{}:
	default:
	}
}

func (l *Loop) trackIfDue(ctx context.Context) {
	l.tracking.Lock()
	defer l.tracking.Unlock()
	began := time.Now()
	isOverdue := began.Sub(l.trackedAt) > max(minTrackInterval, 50*l.trackTook)
	if !isOverdue && !l.isBehind.Load() || l.paidUpAt.Sub(began) > 10*trackBurst {
		return
	}
	l.isBehind.Store(false)
	hasNews, err := Track(ctx, l.sender.Store, InPassing)
	l.Note("tracking", err)
	if hasNews {
		l.hasNews.Store(true)
	}
	l.trackedAt = time.Now()
	l.trackTook = l.trackedAt.Sub(began)
	if err != nil { // it may have waited for the store, which is no work
		l.trackTook = 0
	}
	if l.paidUpAt.Before(began) {
		l.paidUpAt = began
	}
	l.paidUpAt = l.paidUpAt.Add(10 * l.trackTook)
}

// Run works until ctx ends. It fetches the heartbeat at most twice in an interval, however many rounds there are.
func (l *Loop) Run(ctx context.Context, interval time.Duration) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { l.keepBeating(ctx, min(interval, time.Minute)/2) })
	workers.Go(func() {
		for pause(ctx, tick) {
			l.trackIfDue(ctx)
		}
	})
	l.keepDelivering(ctx)
}

func (l *Loop) keepDelivering(ctx context.Context) {
	var warned []string
	var nextTry time.Time
	retryInterval := time.Second
	for pause(ctx, tick) {
		if !l.hasNews.Swap(false) && time.Now().Before(nextTry) {
			continue
		}
		warnings := Warnings(l.sender.forEachReceiver(ctx, func(c *courier, ctx context.Context) error {
			c.sendAlarm(ctx, &l.alarm)
			return c.emptyOutbox(ctx)
		}))
		warned = l.warnOnce(ctx, warned, warnings)
		nextTry = time.Now().Add(maxRetryInterval)
		if len(warnings) == 0 {
			retryInterval = time.Second
			continue
		}
		nextTry = time.Now().Add(retryInterval)
		retryInterval = min(2*retryInterval, maxRetryInterval)
	}
}

func (l *Loop) keepBeating(ctx context.Context, minInterval time.Duration) {
	var warned []string
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.beats:
		}
		if l.StoreProblem() == nil {
			warned = l.warnOnce(ctx, warned, l.sender.Beat(ctx))
		}
		pause(ctx, minInterval)
	}
}

func (l *Loop) warnOnce(ctx context.Context, warned, warnings []string) []string {
	if len(warnings) > 0 && !slices.Equal(warnings, warned) && ctx.Err() == nil {
		l.warn(warnings...)
	}
	return warnings
}

// pause reports whether ctx is still alive after it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
