// Package runner runs a user's SQL or saved query within its limits: on one store, as it was at a time, or across
// sites.
package runner

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

// Options say what to run, and within which limits. A limit of 0 is none.
type Options struct {
	Query      queries.Query           // from ChooseQuery or SavedQuery, or only SQL
	Parameters map[string]string       // as they were typed
	Bound      map[string]reader.Value // in their place, from a client that has read them in its own time zone
	At         *time.Time              // for a Pool; a session has its own

	Timeout  time.Duration
	MaxRows  int
	MaxBytes int
}

// A Result says what the sink was given. It also comes with an error, since rows may have gone before that.
type Result struct {
	Columns   []string
	Rows      int
	Truncated bool     // a limit on rows or bytes kept the rest back
	Warnings  []string // which name the first few gaps
	Gaps      []gate.Gap
	Unread    []UnreadSite // of a query across sites; each is among the warnings too
}

// A Session runs one user's queries, one after another. Like a Pool it never loads the
// manifest, so it starts at once and needs only the right to read.
type Session struct {
	conn   *reader.Reader // nil across sites
	across *Sites
	at     *time.Time

	attached map[string]string
	opener   reader.SiteReader // of those, for their gaps
}

// SessionOptions say what else a session may read.
type SessionOptions struct {
	Attach map[string]string // the paths of other stores, by the name that SQL gives them
	At     string            // a past time, as it was typed
}

// A Source is what queries read: one store, or if Sites is set, those.
type Source struct {
	StorePath string
	Sites     *Sites
}

// OpenSession opens it for users' SQL.
func (s Source) OpenSession(ctx context.Context, options SessionOptions) (*Session, error) {
	session := &Session{across: s.Sites, attached: options.Attach}
	if options.At != "" {
		at, err := ParseAt(options.At)
		if err != nil {
			return nil, err
		}
		session.at = &at
	}
	var err error
	switch {
	case len(options.Attach) > 0 && session.at != nil:
		err = refusal.Invalid.Errorf("--at doesn't go with --attach, whose stores would be as they are now")
	case len(options.Attach) > 0 && s.Sites != nil:
		err = refusal.Invalid.Errorf("--across doesn't go with --attach: give that store to --across too")
	case s.Sites != nil:
	case session.at != nil:
		session.conn, err = reader.OpenAt(ctx, s.StorePath, *session.at)
	default:
		session.conn, err = reader.Open(ctx, s.StorePath, options.Attach)
	}
	if err != nil {
		return nil, err
	}
	if session.conn != nil && session.at == nil {
		s.failDeadSteps(ctx, session.conn)
	}
	return session, nil
}

// failDeadSteps opens the store for writing only while a step is shown as running.
func (s Source) failDeadSteps(ctx context.Context, conn *reader.Reader) {
	var running reader.TextRows
	if conn.Query(ctx, ledger.AnyStepRunsSQL, nil, &running) != nil || len(running) == 0 {
		return
	}
	if store, err := db.Open(ctx, s.StorePath, db.Options{}); err == nil {
		ledger.FailDeadSteps(ctx, store)
		_ = store.Close()
	}
}

// ParseAt reads the past time of a query.
func ParseAt(text string) (time.Time, error) {
	now := time.Now()
	at, err := queries.ParseTime(text, now)
	switch {
	case err != nil:
		return at, refusal.Invalid.Errorf("--at: %w", err)
	case at.Sub(now) > ledger.ClockSlack:
		return at, refusal.Invalid.Errorf("--at takes a past time, and %s is yet to come", at.Format(time.RFC3339))
	}
	return at, nil
}

// Query gives a query's rows to the sink as they come.
func (s *Session) Query(ctx context.Context, options Options, sink reader.Sink) (Result, error) {
	query, err := bindQuery(options)
	if err != nil {
		return Result{}, err
	}
	query.At = s.at
	query.attached = map[string]func() (*reader.Reader, error){}
	for name, path := range s.attached {
		query.attached[name] = func() (*reader.Reader, error) {
			whole, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			return s.opener.Open(ctx, reader.Site{Name: name, Path: whole}, nil)
		}
	}
	tooSlow := refusal.TimedOut.Errorf("the query was stopped by its timeout of %v", options.Timeout)
	if s.across != nil {
		return s.across.run(ctx, query, sink, tooSlow)
	}
	return query.run(ctx, s.conn, sink, tooSlow)
}

// Close ends the session.
func (s *Session) Close() error {
	if s.conn == nil {
		return nil
	}
	return errors.Join(s.conn.Close(), s.opener.Close())
}

// A boundQuery has a value for each of its parameters.
type boundQuery struct {
	Options
	values   map[string]reader.Value
	attached map[string]func() (*reader.Reader, error)
}

func bindQuery(options Options) (boundQuery, error) {
	if options.Bound != nil {
		return boundQuery{Options: options, values: options.Bound}, nil
	}
	values, err := options.Query.Bind(options.Parameters, time.Now())
	return boundQuery{Options: options, values: values}, refusal.Invalid.Wrap(err)
}

func (q boundQuery) run(ctx context.Context, conn *reader.Reader, sink reader.Sink, tooSlow error) (Result, error) {
	return q.within(ctx, sink, tooSlow, func(ctx context.Context, capped *cappedSink) error {
		var err error
		capped.findings, err = gate.Ask(ctx, conn, q.question(), capped)
		return err
	})
}

func (q boundQuery) question() gate.Question {
	return gate.Question{Query: q.Query, Values: q.values, At: q.At, Attached: q.attached}
}

// within holds every query of a user to its limits. It ends with tooSlow at the timeout.
func (q boundQuery) within(
	ctx context.Context, sink reader.Sink, tooSlow error, run func(context.Context, *cappedSink) error,
) (Result, error) {
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, q.Timeout, tooSlow)
		defer cancel()
	}
	capped := &cappedSink{sink: sink, maxRows: q.MaxRows, maxBytes: q.MaxBytes}
	err := run(ctx, capped)
	const maxGaps = 1000
	capped.result.Warnings = append(capped.result.Warnings, capped.findings.Warnings()...)
	capped.result.Gaps = capped.findings.Gaps[:min(len(capped.findings.Gaps), maxGaps)]
	switch {
	case err == nil:
		return capped.result, nil
	case errors.Is(err, errEnoughRows):
		capped.result.Truncated = true
		return capped.result, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return capped.result, errors.New("the query was interrupted")
	}
	return capped.result, explainQueryError(err, q.Query.SQL)
}

var errEnoughRows = errors.New("enough rows")

// A cappedSink passes rows on until there are too many, or they are too large.
type cappedSink struct {
	sink              reader.Sink
	maxRows, maxBytes int

	result   Result
	findings gate.Findings
	bytes    int
}

func (c *cappedSink) Columns(names []string) error {
	c.result.Columns = names
	return c.sink.Columns(names)
}

func (c *cappedSink) Row(values []reader.Value) error {
	if c.maxRows > 0 && c.result.Rows == c.maxRows {
		return errEnoughRows
	}
	if c.maxBytes > 0 {
		c.bytes += sizeOfRow(values)
		if c.bytes > c.maxBytes {
			return errEnoughRows
		}
	}
	c.result.Rows++
	return c.sink.Row(values)
}

func sizeOfRow(values []reader.Value) int {
	const minPerValue = 16
	size := 0
	for _, value := range values {
		size += minPerValue + len(value.Bytes)
	}
	return size
}
