package cd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/state/state/db"
	"github.com/state/state/internal/txn"
	"github.com/state/state/observers"
)

const (
	heartbeat    = 30 * time.Second // how often a quiet watch says that it still sees, and asks git again
	relistAfter  = 30 * time.Minute // to notice a group that was installed since
	absentPoll   = 15 * time.Second
	firstBackoff = 250 * time.Millisecond
	mostBackoff  = 15 * time.Second
)

var errRelist = errors.New("the watch can't go on from where it was")

// Watch lists a cluster and then follows it until ctx ends, so that a sync which fails and is
// replaced a second later is still stored. report is called after each thing that it stores.
func Watch(ctx context.Context, store *db.Store, cluster Cluster, report func(*Report)) error {
	if cluster.From != "" {
		return errors.New("a saved listing can't be watched")
	}
	o, err := newObserver(ctx, store, cluster)
	if err != nil {
		return err
	}
	defer o.close()
	if cluster.Exclusive { // held also while it is down, so that watches from cron don't pile up
		only, err := observers.Claim(store, "watch", o.subject())
		if err != nil {
			return err
		}
		defer only.Release()
	}
	w := &watcher{observer: o, report: report}
	for backoff := firstBackoff; ctx.Err() == nil; {
		began := time.Now()
		pause, err := w.round(ctx)
		if err != nil && ctx.Err() == nil {
			return err
		}
		if time.Since(began) > mostBackoff && !w.down {
			backoff = firstBackoff
		}
		if pause == 0 {
			pause, backoff = backoff/2+rand.N(backoff/2), min(2*backoff, mostBackoff)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

type watcher struct {
	*observer
	report   func(*Report)
	cursors  []cursor // nil when a listing is due
	apps     map[appName]*app
	run      int64
	down     bool
	listedAt time.Time
}

// round lists if it must, and watches until that ends. Its error is the store's; the cluster's are stored.
func (w *watcher) round(ctx context.Context) (pause time.Duration, err error) {
	if w.cursors == nil || time.Since(w.listedAt) > relistAfter {
		var listed *sighting
		if err := w.observe(ctx, func(ctx context.Context) *sighting { listed = w.list(ctx); return listed }); err != nil {
			return 0, err
		}
		if w.cursors = nil; listed.absent {
			return absentPoll, nil
		} else if w.down {
			return 0, nil
		}
		w.cursors, w.listedAt, w.apps = listed.cursors, time.Now(), map[appName]*app{}
		w.remember(listed)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := make(chan event, 256)
	for i, at := range w.cursors {
		body, err := w.client.watch(ctx, at)
		if err != nil {
			return 0, w.lose(ctx, err, at)
		}
		go readEvents(ctx, body, i, events)
	}
	if w.down { // going on from the cursors replays what happened meanwhile, if the server still has it
		if err := w.observe(ctx, func(context.Context) *sighting { return &sighting{resumed: true} }); err != nil {
			return 0, err
		}
	}
	return 0, w.follow(ctx, events)
}

func (w *watcher) observe(ctx context.Context, look func(context.Context) *sighting) error {
	report, err := w.observer.observe(ctx, look)
	if err == nil {
		w.run, w.down = report.Run, report.Outcome == observers.Unknown
		w.claimWhileUp()
		w.report(report)
	}
	return err
}

// claimWhileUp turns other observers away only while this one sees for them.
func (w *watcher) claimWhileUp() {
	if w.down {
		w.close()
	} else if w.Exclusive && w.lock == nil {
		w.lock, _ = observers.Claim(w.store, "cd", w.subject()) // if one is at work, the next heartbeat tries again
	}
}

// lose handles a watch that could not start or broke off.
func (w *watcher) lose(ctx context.Context, cause error, at cursor) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isExpired(cause), apierrors.IsNotFound(cause), errors.Is(cause, errRelist):
		w.cursors = nil
		return nil
	}
	return w.observe(ctx, func(context.Context) *sighting { return &sighting{failure: explain(cause, "watch", at.scope)} })
}

func (w *watcher) follow(ctx context.Context, events chan event) error {
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
			if err := w.beat(ctx); err != nil {
				return err
			}
		case e := <-events:
			if e.ended {
				if e.err != nil {
					return w.lose(ctx, e.err, w.cursors[e.cursor])
				}
				return nil
			}
			if err := w.take(ctx, e); err != nil {
				return err
			}
		}
	}
}

func (w *watcher) take(ctx context.Context, e event) error {
	at := &w.cursors[e.cursor]
	at.resourceVersion = e.object.Metadata.ResourceVersion
	if e.kind == "BOOKMARK" {
		return nil
	}
	seen := &sighting{}
	seen.add(e.object, e.decodeErr)
	if e.kind == "DELETED" {
		seen.deleted = []appName{{at.group, e.object.Metadata.Namespace, e.object.Metadata.Name}}
	}
	if w.Git || w.GitLocal {
		// The event may be news of a commit that is later than what git last told us.
		before := w.apps[appName{at.group, e.object.Metadata.Namespace, e.object.Metadata.Name}]
		moved := len(seen.apps) > 0 && (before == nil || before.Compared != seen.apps[0].Compared) && w.heads.lacks(seen.apps[0])
		seen.warnings = append(seen.warnings, w.heads.resolve(ctx, seen.apps, moved)...)
	}
	w.remember(seen)
	return w.saveBetweenRuns(ctx, seen)
}

// remember keeps the apps only where git is to be asked about them again.
func (w *watcher) remember(seen *sighting) {
	if w.Git || w.GitLocal {
		for _, a := range seen.apps {
			w.apps[a.appName] = a
		}
		for _, name := range seen.deleted {
			delete(w.apps, name)
		}
	}
}

func (w *watcher) saveBetweenRuns(ctx context.Context, seen *sighting) error {
	report := &Report{Run: w.run, Cluster: w.Name}
	if err := w.save(ctx, seen, report); err != nil {
		return err
	}
	w.report(report)
	return nil
}

// beat stores that the watch, by its silence, has seen every app unchanged until now.
func (w *watcher) beat(ctx context.Context) error {
	w.claimWhileUp()
	seen := &sighting{apps: slices.Collect(maps.Values(w.apps))}
	w.heads.resolve(ctx, seen.apps, true) // the listing has warned of repositories that don't answer
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := w.saveBetweenRuns(ctx, seen); err != nil {
		return err
	}
	return txn.Write(ctx, w.store, func(tx *txn.Tx) error {
		for _, at := range w.cursors {
			tx.Exec(`
				UPDATE application SET observed_at = max(observed_at, ?1)
				WHERE cluster = ?2 AND api_group = ?3 AND ?4 IN ('', namespace) AND gone_at IS NULL`, tx.Now, w.Name, at.group, at.namespace)
		}
		tx.Exec(`UPDATE run SET finished_at = max(finished_at, ?) WHERE key = ?`, tx.Now, w.run)
		return nil
	})
}

func (c *client) watch(ctx context.Context, at cursor) (io.ReadCloser, error) {
	// Only the answer's start has a deadline; after that, HTTP/2's pings notice a dead connection.
	ctx, cancel := context.WithCancel(ctx)
	late := time.AfterFunc(discoveryTimeout, cancel)
	body, err := c.get(ctx, at.path(), url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {at.resourceVersion}, "timeoutSeconds": {"300"},
	})
	if !late.Stop() {
		return nil, context.DeadlineExceeded
	}
	return body, err
}

type event struct {
	cursor    int
	kind      string
	object    *object
	decodeErr error
	ended     bool
	err       error // why it ended, unless the server just closed it
}

func readEvents(ctx context.Context, body io.ReadCloser, cursor int, events chan<- event) {
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		e := decodeEvent(decoder)
		e.cursor = cursor
		select {
		case events <- e:
		case <-ctx.Done():
			return
		}
		if e.ended {
			return
		}
	}
}

func decodeEvent(decoder *json.Decoder) event {
	var raw struct {
		Type   string          `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
		return event{ended: true}
	} else if err != nil {
		return event{ended: true, err: err}
	}
	if raw.Type == "ERROR" {
		var status metav1.Status
		_ = json.Unmarshal(raw.Object, &status)
		return event{ended: true, err: fmt.Errorf("%w: %s", errRelist, status.Reason)}
	}
	e := event{kind: raw.Type, object: &object{}}
	e.decodeErr = json.Unmarshal(raw.Object, e.object)
	return e
}
