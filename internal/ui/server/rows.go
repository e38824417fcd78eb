package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/ui/wire"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

// typedRows answers a query with each value's type, so that a client can print it as the store's own command does.
func (s *server) typedRows(w http.ResponseWriter, r *http.Request) error {
	var request wire.RowsRequest
	err := json.NewDecoder(r.Body).Decode(&request)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	}
	if err != nil {
		return refusal.Invalid.Wrap(err)
	}
	options, err := s.queryOptionsOf(request)
	if err != nil {
		return err
	}
	sink := &cellSink{rows: [][]wire.Cell{}}
	result, err := s.runQuery(r, options, sink)
	if err != nil {
		return err
	}
	return writeJSON(w, wire.RowsReply{
		Columns:   result.Columns,
		Rows:      sink.rows,
		Truncated: result.Truncated,
		Warnings:  result.Warnings,
		Gaps:      result.Gaps,
		Unread:    result.Unread,
	})
}

func (s *server) queryOptionsOf(request wire.RowsRequest) (options runner.Options, err error) {
	options = runner.Options{
		Query:   queries.Query{SQL: request.SQL},
		Bound:   map[string]reader.Value{},
		At:      request.At,
		Timeout: time.Duration(request.TimeoutMS) * time.Millisecond,
		MaxRows: maxRows,
	}
	for name, cell := range request.Params {
		options.Bound[name], err = cell.Value()
		if err != nil {
			return options, refusal.Invalid.Errorf("the parameter %s: %w", name, err)
		}
	}
	if request.Name != "" {
		options.Query, err = s.Service.SavedQuery(request.Name)
	}
	return options, err
}

type cellSink struct{ rows [][]wire.Cell }

func (*cellSink) Columns([]string) error { return nil }

func (c *cellSink) Row(values []reader.Value) error {
	cells := make([]wire.Cell, len(values))
	for i, value := range values {
		cells[i] = wire.CellOf(value)
	}
	c.rows = append(c.rows, cells)
	return nil
}
