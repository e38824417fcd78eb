package cd

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/history"
	"github.com/state/state/observers/cd/internal/kube"
)

const (
	relistAfter = 30 * time.Minute // to notice a group that was installed since
	absentPoll  = 15 * time.Second
	eventBuffer = 256
)

// Watch lists a cluster and then follows it until ctx ends, so that a sync which fails and is
// replaced a second later is still stored. report is called after each thing that it stores.
func Watch(ctx context.Context, store *db.Store, cluster Cluster, report func(*Report)) error {
	if cluster.From != "" {
		return errors.New("a saved listing can't be watched")
	}
	c, err := connect(ctx, store, cluster)
	if err != nil {
		return err
	}
	defer c.release()
	if cluster.Exclusive {
		// This lock is held also while the cluster is down, so that watches from cron don't pile up.
		onlyWatch, err := observers.Lock(store, "watch", c.lockSubject())
		if err != nil {
			return err
		}
		defer onlyWatch.Release()
	}
	c.watches = true
	w := &watcher{connection: c, report: report}
	return w.keepWatching(ctx)
}

// A watcher follows one cluster. The errors of its methods are the store's; the cluster's are stored.
type watcher struct {
	*connection
	report func(*Report)

	run           int64                          // the last one, which events are recorded under
	outcome       ledger.Outcome                 // of that run
	cursors       []kube.Cursor                  // nil until a listing has found CD
	listedAt      time.Time                      // zero when a listing is due
	relistWarning string                         // for the next listing to report
	apps          map[decode.AppName]*decode.App // kept only where git is to be asked about them again
}

func (w *watcher) isDown() bool { return w.outcome == ledger.OutcomeUnknown }

func (w *watcher) keepWatching(ctx context.Context) error {
	retry := backoff{longest: firstBackoff}
	for ctx.Err() == nil {
		began := time.Now()
		err := w.round(ctx)
		if err != nil && ctx.Err() == nil {
			return err
		}
		if time.Since(began) > maxBackoff && !w.isDown() {
			retry.reset()
		}
		pause := absentPoll
		if w.outcome != ledger.OutcomeAbsent {
			pause = retry.next()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

// round lists if it must, and watches until the server ends that.
func (w *watcher) round(ctx context.Context) error {
	// While it is the watch that fails, a listing that works would only make the cluster flap.
	if w.isDown() && w.cursors != nil {
		if err := w.tryWatching(ctx); err != nil && !errors.Is(err, kube.ErrRelist) {
			return w.saveLoss(ctx, err)
		}
	}
	if w.isDown() || time.Since(w.listedAt) > relistAfter {
		if err := w.relist(ctx); err != nil {
			return err
		}
	}
	if w.cursors == nil { // CD isn't installed, or the cluster is down
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	events := make(chan kube.Event, eventBuffer)
	for i := range w.cursors {
		if err := w.client.Watch(ctx, &w.cursors[i], events); err != nil {
			return w.saveLoss(ctx, err)
		}
	}
	return w.follow(ctx, events, began)
}

func (w *watcher) tryWatching(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, cursor := range w.cursors {
		if err := w.client.Watch(ctx, &cursor, nil); err != nil {
			return err
		}
	}
	return nil
}

// relist makes a run of a full listing, and of what happened since the last watch. It leaves cursors only if that
// found CD, and nothing failed.
func (w *watcher) relist(ctx context.Context) error {
	found := &finding{}
	err := w.makeRun(ctx, func() *finding {
		var cursors []kube.Cursor
		found.Observation, cursors = w.list(ctx)
		if found.Failure == nil {
			found.cursors = cursors
			w.catchUp(ctx, found)
		}
		return found
	})
	w.cursors = found.cursors
	if err != nil || w.cursors == nil {
		w.listedAt = time.Time{}
		return err
	}
	w.listedAt = time.Now()
	w.apps = map[decode.AppName]*decode.App{}
	w.remember(found.Observation)
	return nil
}

// catchUp adds to a listing what happened between the last watch of each scope and it, in this process or another.
func (w *watcher) catchUp(ctx context.Context, found *finding) {
	if w.relistWarning != "" {
		found.Warnings = append(found.Warnings, w.relistWarning)
		w.relistWarning = ""
	}
	for _, listed := range found.cursors {
		var cursor history.Cursor
		var wasWatched bool
		err := w.store.Read(ctx, func(tx *db.Tx) error {
			cursor, wasWatched = history.ReadCursor(tx, w.Name, w.client.Server, listed.Scope)
			return nil
		})
		if err == nil && wasWatched {
			found.overtaken = found.overtaken || cursor.Overtaken
			err = w.client.Replay(ctx, cursor.ResourceVersion, listed, found.Observation)
		}
		if err != nil {
			warning := "a failed sync since the last watch may have been missed: " + err.Error()
			found.Warnings = append(found.Warnings, warning)
		}
	}
}

// follow stores events until the watch of every scope has ended.
func (w *watcher) follow(ctx context.Context, events <-chan kube.Event, began time.Time) error {
	for open := len(w.cursors); open > 0; {
		var event kube.Event
		select {
		case <-ctx.Done():
			return nil
		case event = <-events:
		}
		switch {
		case !event.Ended:
			if err := w.saveEvent(ctx, event); err != nil {
				return err
			}
		case event.Err != nil:
			return w.saveLoss(ctx, event.Err)
		case time.Since(began) < kube.WatchTime/2: // a proxy may have closed it, so it confirms nothing
			return w.saveLoss(ctx, kube.ErrRelist)
		default:
			open--
		}
	}
	return w.saveHeartbeat(ctx)
}

// saveLoss handles a watch that could not start, or has broken off. Where a listing may mend that, the listing shows
// whether the cluster can be seen.
func (w *watcher) saveLoss(ctx context.Context, cause error) error {
	w.listedAt = time.Time{}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(cause, kube.ErrRelist):
		return nil
	case errors.Is(cause, kube.ErrSilent):
		w.relistWarning = cause.Error() + ", so the cluster was listed again"
		w.release()
		return nil
	}
	return w.makeRun(ctx, func() *finding { return &finding{Observation: &decode.Observation{Failure: cause}} })
}

func (w *watcher) saveEvent(ctx context.Context, event kube.Event) error {
	event.Cursor.ResourceVersion = event.Item.ResourceVersion()
	if event.Bookmark {
		return nil
	}
	name := event.Item.NameIn(event.Cursor.Group)
	seen := &decode.Observation{}
	seen.Add(event.Item)
	if event.Deleted {
		seen.Deleted = []decode.AppName{name}
	}
	if w.asksGit() && len(seen.Apps) > 0 {
		warnings := w.resolveHead(ctx, w.apps[name], seen.Apps[0])
		seen.Warnings = append(seen.Warnings, warnings...)
	}
	w.remember(seen)
	return w.saveBetweenRuns(ctx, &finding{Observation: seen})
}

// resolveHead asks git again if the app may show a commit later than the heads that we hold.
func (w *watcher) resolveHead(ctx context.Context, before, app *decode.App) (warnings []string) {
	comparedAnew := before == nil || before.Compared != app.Compared
	if comparedAnew && w.heads.DifferFrom(app) {
		return w.heads.Refresh(ctx, []*decode.App{app})
	}
	return w.heads.Resolve(ctx, []*decode.App{app})
}

func (w *watcher) remember(seen *decode.Observation) {
	if !w.asksGit() {
		return
	}
	for _, app := range seen.Apps {
		w.apps[app.AppName] = app
	}
	for _, name := range seen.Deleted {
		delete(w.apps, name)
	}
}

// saveHeartbeat stores that every app is unchanged until now, which the server has shown by ending the watch on time.
func (w *watcher) saveHeartbeat(ctx context.Context) error {
	w.lockWhileUp()
	seen := &decode.Observation{Apps: slices.Collect(maps.Values(w.apps))}
	w.heads.Refresh(ctx, seen.Apps) // the listing has warned of repositories that don't answer
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return w.saveBetweenRuns(ctx, &finding{Observation: seen, confirms: true})
}

func (w *watcher) confirm(tx *db.Tx) {
	for _, cursor := range w.cursors {
		history.ConfirmScope(tx, w.Name, cursor.Scope)
	}
	ledger.ExtendRun(tx, w.run)
	ledger.LogProblems(tx, w.run)
}

// makeRun polls and stores in a run of its own, whose outcome is the watch's from then on.
func (w *watcher) makeRun(ctx context.Context, poll func() *finding) error {
	report, err := w.observe(ctx, poll)
	if err != nil {
		return err
	}
	w.run = report.Run
	w.outcome = report.Outcome
	w.lockWhileUp()
	w.report(report)
	return nil
}

// saveBetweenRuns stores a finding that has no complete scope, so that no earlier write matters to it.
func (w *watcher) saveBetweenRuns(ctx context.Context, found *finding) error {
	w.fetchCommits(ctx, found)
	report := &Report{Run: w.run, Cluster: w.Name}
	input := w.newInput(found, report)
	err := w.store.Write(ctx, func(tx *db.Tx) error {
		if found.confirms {
			ledger.RepairClock(tx)
		}
		w.save(tx, input, w.cursors, report)
		if found.confirms {
			w.confirm(tx)
		}
		return nil
	})
	if err == nil {
		w.report(report)
	}
	return err
}

// lockWhileUp holds the lock only while the cluster can be seen, so that other observers may try while it can't.
func (w *watcher) lockWhileUp() {
	if w.isDown() {
		w.release()
	} else if w.Exclusive && w.lock == nil {
		_ = w.acquire() // if one is at work, the next heartbeat tries again
	}
}
