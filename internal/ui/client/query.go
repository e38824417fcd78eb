package client

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ui/wire"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

var errCut = errors.New("the result passes the server's limit of 10,000 rows or 16 MiB, so none of it is shown: " +
	"ask for less, or run the query where the store is")

// SavedQueries lists the server's.
func (c *Client) SavedQueries(ctx context.Context) ([]queries.Query, error) {
	saved, err := ask[[]queries.Query](ctx, c, call{path: "/v1/queries"})
	for i := range saved {
		saved[i] = saved[i].Reread()
	}
	return saved, err
}

// A QuerySession runs queries on the server.
type QuerySession struct {
	client *Client
	at     *time.Time
}

// OpenQuerySession holds nothing open.
func (c *Client) OpenQuerySession(options runner.SessionOptions) (*QuerySession, error) {
	if len(options.Attach) > 0 {
		return nil, errors.New("--attach doesn't go with --server, which can't read files of this machine")
	}
	if options.At == "" {
		return &QuerySession{client: c}, nil
	}
	at, err := runner.ParseAt(options.At)
	return &QuerySession{client: c, at: &at}, err
}

// Query gives the sink all of the rows, or none.
func (s *QuerySession) Query(
	ctx context.Context, options runner.Options, sink reader.Sink,
) (result runner.Result, err error) {
	body, err := s.request(options)
	if err != nil {
		return result, err
	}
	reply, err := ask[wire.RowsReply](ctx, s.client, call{path: "/v1/rows", body: body})
	switch {
	case err != nil:
		return result, err
	case reply.Rows == nil:
		return result, s.client.unreadable(errLacking)
	case reply.Truncated:
		return result, errCut
	}
	result = runner.Result{Columns: reply.Columns, Rows: len(reply.Rows), Warnings: reply.Warnings}
	result.Gaps = reply.Gaps
	result.Unread = reply.Unread
	return result, giveRows(reply, sink)
}

// request binds the parameters here, where a time means what its user meant.
func (s *QuerySession) request(options runner.Options) ([]byte, error) {
	values, err := options.Query.Bind(options.Parameters, time.Now())
	if err != nil {
		return nil, err
	}
	request := wire.RowsRequest{Name: options.Query.Name, Params: map[string]wire.Cell{}, At: s.at}
	if request.Name == "" {
		request.SQL = options.Query.SQL
	}
	request.TimeoutMS = options.Timeout.Milliseconds()
	for name, value := range values {
		request.Params[name] = wire.CellOf(value)
	}
	return json.Marshal(request)
}

func giveRows(r wire.RowsReply, sink reader.Sink) (err error) {
	if err := sink.Columns(r.Columns); err != nil {
		return err
	}
	values := make([]reader.Value, len(r.Columns))
	for _, row := range r.Rows {
		if len(row) != len(values) {
			return errors.New("the server sent a row of another length than its columns")
		}
		for i, cell := range row {
			if values[i], err = cell.Value(); err != nil {
				return err
			}
		}
		if err := sink.Row(values); err != nil {
			return err
		}
	}
	return nil
}

// Close has nothing to do.
func (s *QuerySession) Close() error { return nil }
