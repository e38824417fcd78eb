package server

import (
	"context"
	"time"

	"github.com/state/state/internal/report"
	"github.com/state/state/queries/runner"
)

const (
	queriesAtOnce    = 4 // saved ones, and as many others
	heavyReadsAtOnce = 2
)

// readers hold a server's limits on concurrent reads, and its caches.
type readers struct {
	queries    *runner.Pool
	heavyReads chan struct{}
	lastPlan   planCache
	board      cache[*report.Board]
	trends     cache[trends]
}

func newReaders(config Config) *readers {
	return &readers{
		queries:    config.Service.QuerySource().NewPool(queriesAtOnce),
		heavyReads: make(chan struct{}, heavyReadsAtOnce),
		board: cache[*report.Board]{
			quick: 50 * time.Millisecond,
			read: func(ctx context.Context) (*report.Board, error) {
				return config.Service.Board(ctx, latestDeploys)
			},
		},
		trends: cache[trends]{quick: 15 * time.Millisecond, read: func(ctx context.Context) (trends, error) {
			return readTrends(ctx, config.Service)
		}},
	}
}

// refreshCaches renews the cached readings that are due.
func (s *server) refreshCaches(ctx context.Context) {
	mark, err := s.Service.Mark(ctx)
	if err != nil {
		mark = err.Error()
	}
	s.board.refresh(ctx, mark, maxBoardAge)
	s.trends.refresh(ctx, mark, time.Minute)
}

func (s *server) keepRefreshing(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			s.refreshCaches(ctx)
		}
	}
}

func (r *readers) close() { r.queries.Close() }

// readHeavily calls a use case that can fill memory, once few enough others are running.
func readHeavily[Options, Result any](
	ctx context.Context, r *readers, read func(context.Context, Options) (Result, error), options Options,
) (Result, error) {
	select {
	case r.heavyReads <- struct{}{}:
		defer func() { <-r.heavyReads }()
		return read(ctx, options)
	case <-ctx.Done():
		var none Result
		return none, ctx.Err()
	}
}
