package runner

import (
	"context"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
)

// A Pool runs the queries of many users, a few at once. It is safe for concurrent use.
type Pool struct {
	storePath    string
	across       *Sites
	adHoc, saved slots // apart, so that endless SQL can't hold up a dashboard
}

// slots holds a reader for each query that may run now. A reader is nil until its first use.
type slots chan *reader.Reader

// NewPool lets that many saved queries run at once, and as many others.
func (s Source) NewPool(size int) *Pool {
	return &Pool{
		storePath: s.StorePath,
		across:    s.Sites,
		adHoc:     newSlots(size),
		saved:     newSlots(size),
	}
}

// Query waits for a slot, and then gives the query's rows to the sink, each for no longer than the timeout.
func (p *Pool) Query(ctx context.Context, options Options, sink reader.Sink) (Result, error) {
	query, err := bindQuery(options)
	if err != nil {
		return Result{}, err
	}
	slots := p.adHoc
	if options.Query.IsSaved() {
		slots = p.saved
	}
	conn, err := slots.acquire(ctx, options.Timeout)
	if err != nil {
		return Result{}, err
	}
	defer func() { slots <- conn }()
	tooSlow := refusal.TimedOut.Errorf("the query was cut off at its time limit of %v", options.Timeout)
	if p.across != nil {
		return p.across.run(ctx, query, sink, tooSlow)
	}
	if options.At != nil {
		return p.queryPast(ctx, query, sink, tooSlow)
	}
	if conn == nil {
		conn, err = reader.Open(ctx, p.storePath, nil)
		if err != nil {
			return Result{}, err
		}
	}
	return query.run(ctx, conn, sink, tooSlow)
}

func (p *Pool) queryPast(ctx context.Context, query boundQuery, sink reader.Sink, tooSlow error) (Result, error) {
	conn, err := reader.OpenAt(ctx, p.storePath, *query.At)
	if err != nil {
		return Result{}, refusal.Invalid.Wrap(err)
	}
	defer conn.Close()
	return query.run(ctx, conn, sink, tooSlow)
}

// Close waits for the queries that are running.
func (p *Pool) Close() {
	p.adHoc.close()
	p.saved.close()
}

func newSlots(size int) slots {
	s := make(slots, size)
	for range size {
		s <- nil
	}
	return s
}

// acquire waits without end if timeout is 0.
func (s slots) acquire(ctx context.Context, timeout time.Duration) (*reader.Reader, error) {
	var givenUp <-chan time.Time
	if timeout > 0 {
		givenUp = time.After(timeout)
	}
	select {
	case conn := <-s:
		return conn, nil
	case <-givenUp:
		return nil, refusal.Busy.Errorf("too many queries are running: try again")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s slots) close() {
	for range cap(s) {
		if conn := <-s; conn != nil {
			_ = conn.Close()
		}
	}
}
