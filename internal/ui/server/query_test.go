package server

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

const endless = "with recursive n(i) as (values (1) union all select i + 1 from n) "

func TestQueries(t *testing.T) {
	s := newSite(t).fill()
	s.want(200, "GET /v1/queries", "", `"name":"dora"`)
	s.want(200, "GET /v1/queries/drift?machine=localhost", "", `"id":"noisy@localhost"`)
	s.want(400, "GET /v1/queries/changes?since=soon", "", "not a time")
	s.want(404, "GET /v1/queries/select%201", "", "no saved query")
	s.want(200, "GET /v1/query?n=2&sql="+url.QueryEscape("select :n + 1 as n"), "",
		`{"columns":["n"],"rows":[{"n":3}],"truncated":false}`)
	s.want(200, "POST /v1/query", `{"sql": "select :a a, :b b, :c c", "params": {"a": "1", "b": 1, "c": null}}`,
		`[{"a":"1","b":1,"c":null}]`)
	s.want(200, "POST /v1/query", `{"sql": "`+endless+`select i from n"}`, `{"i":10000}],"truncated":true`)
	s.want(200, "POST /v1/query", `{"sql": "select zeroblob(20000000)"}`, `"truncated":true`)
	s.want(400, "POST /v1/query", `{"sql": "delete from run"}`, "read-only")
	s.want(400, "POST /v1/query", `{"sql": "select * from unit"}`, "did you mean units? (line 1, column 15)")
	s.want(413, "POST /v1/query", `{"sql": "`+strings.Repeat(" ", largestRequest)+`"}`, "64 KiB")
}

// A startSignal is a sink that only signals when its query has begun.
type startSignal chan struct{}

func (s startSignal) Columns([]string) error {
	close(s)
	return nil
}

func (startSignal) Row([]reader.Value) error { return nil }

func TestEndlessQueriesStarveNothingElse(t *testing.T) {
	s := newSite(t).fill()
	s.QueryTimeout = 2 * time.Second
	var running sync.WaitGroup
	for range queriesAtOnce {
		running.Go(func() {
			s.want(504, "POST /v1/query", `{"sql": "`+endless+`select count(*) from n"}`, "time limit")
		})
	}
	running.Wait()

	// These have no time limit, so they hold every slot until the test ends.
	ctx, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	options := runner.Options{Query: queries.Query{SQL: endless + "select i from n where i % 1000 = 1"}}
	for range queriesAtOnce {
		started := make(startSignal)
		running.Go(func() { _, _ = s.queries.Query(ctx, options, started) })
		<-started
	}
	s.want(200, "GET /v1/queries/drift", "", "noisy")
	s.want(429, "GET /v1/query?sql=select+1", "", "too many")
}
