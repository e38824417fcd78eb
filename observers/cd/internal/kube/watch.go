package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/state/state/observers/cd/internal/decode"
)

// ErrRelist is the error of a watch whose cursor is of no more use, so that a listing is due.
var ErrRelist = errors.New("the server no longer has what happened since")

// ErrSilent is the error of a watch that outlasted its time without a word, as behind a proxy that has lost it.
var ErrSilent = errors.New("the watch went silent")

// WatchTime is how long the server is asked to keep a watch open. Its ending that on time is the only sign of life
// that a quiet watch is sure to give, since HTTP/1.1 has no ping and bookmarks are optional. Tests shorten it.
var WatchTime = 30 * time.Second

const replayTime = time.Second

// An Event is one thing that a watch heard, or its end.
type Event struct {
	Cursor   *Cursor // as given to Watch; it is for the receiver to move it on
	Item     *decode.Item
	Deleted  bool
	Bookmark bool // the item has nothing but a resource version

	Ended bool
	Err   error // why it ended, unless the server just closed it
}

// Watch returns once the server has begun to answer. From then on it sends what happens after the cursor to events,
// until it has sent one that is Ended, or ctx ends.
func (c *Client) Watch(ctx context.Context, at *Cursor, events chan<- Event) error {
	if err := c.signIn(ctx); err != nil {
		return err
	}
	s, err := c.openWatch(ctx, *at, WatchTime)
	if err != nil {
		return explainWatch(err, at.Scope)
	}
	go s.sendEvents(ctx, at, events)
	return nil
}

// Replay adds to seen.Earlier what happened in a scope after a resource version, up to a listing's cursor.
func (c *Client) Replay(ctx context.Context, since string, listed Cursor, seen *decode.Observation) error {
	at := listed
	at.ResourceVersion = since
	for isBefore(at.ResourceVersion, listed.ResourceVersion) {
		heard, err := c.replaySome(ctx, &at, listed, seen)
		if err != nil || heard == 0 {
			return err
		}
	}
	return nil
}

// replaySome reads one short watch, which a long backlog may outlast.
func (c *Client) replaySome(ctx context.Context, at *Cursor, listed Cursor, seen *decode.Observation) (int, error) {
	s, err := c.openWatch(ctx, *at, replayTime)
	if err != nil {
		return 0, explainWatch(err, at.Scope)
	}
	defer s.Close()
	heard := 0
	for isBefore(at.ResourceVersion, listed.ResourceVersion) {
		event := s.next()
		if event.Ended {
			return heard, event.Err
		}
		at.ResourceVersion = event.Item.ResourceVersion()
		if event.Bookmark || isBefore(listed.ResourceVersion, at.ResourceVersion) {
			continue
		}
		heard++
		var one decode.Observation
		one.Add(event.Item)
		seen.Earlier = append(seen.Earlier, one.Apps...)
	}
	return heard, nil
}

// isBefore compares two resource versions, which are whole numbers of any length.
func isBefore(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

// A stream is one open watch.
type stream struct {
	scope   decode.Scope
	body    io.ReadCloser
	decoder *json.Decoder
	timeout time.Duration // for each event
	cancel  context.CancelFunc
}

func (c *Client) openWatch(ctx context.Context, at Cursor, lasts time.Duration) (*stream, error) {
	ctx, cancel := context.WithCancel(ctx)
	deadline := time.AfterFunc(answerTimeout, cancel)
	body, err := c.get(ctx, at.path(), url.Values{
		"watch":               {"true"},
		"allowWatchBookmarks": {"true"},
		"resourceVersion":     {at.ResourceVersion},
		"timeoutSeconds":      {fmt.Sprint(int(lasts.Seconds()))},
	})
	if inTime := deadline.Stop(); !inTime {
		err = context.DeadlineExceeded
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &stream{at.Scope, body, json.NewDecoder(body), lasts + WatchTime/2, cancel}, nil
}

func (s *stream) Close() error {
	s.cancel()
	return s.body.Close()
}

// next times only the wait for the server, and not ours for the store.
func (s *stream) next() Event {
	deadline := time.AfterFunc(s.timeout, s.cancel)
	event := readEvent(s.decoder, s.scope)
	if inTime := deadline.Stop(); !inTime {
		return Event{Ended: true, Err: ErrSilent}
	}
	return event
}

func explainWatch(err error, scope decode.Scope) error {
	if isExpired(err) || apierrors.IsNotFound(err) {
		return ErrRelist
	}
	return explain(err, verbWatch, scope)
}

func (s *stream) sendEvents(ctx context.Context, at *Cursor, events chan<- Event) {
	defer s.Close()
	for {
		event := s.next()
		event.Cursor = at
		select {
		case events <- event:
		case <-ctx.Done():
			return
		}
		if event.Ended {
			return
		}
	}
}

func readEvent(decoder *json.Decoder, scope decode.Scope) Event {
	var sent struct {
		Type   string          `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	err := decoder.Decode(&sent)
	switch {
	case errors.Is(err, io.EOF):
		return Event{Ended: true}
	case err != nil:
		return Event{Ended: true, Err: explainWatch(err, scope)}
	case sent.Type == "ERROR":
		return Event{Ended: true, Err: ErrRelist}
	}
	return Event{
		Item:     decode.NewItem(sent.Object),
		Deleted:  sent.Type == "DELETED",
		Bookmark: sent.Type == "BOOKMARK",
	}
}
