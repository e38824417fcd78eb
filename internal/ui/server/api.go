package server

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/wire"
)

//go:embed openapi.json
var openAPI []byte

// An apiHandler writes its reply, or returns an error before it has written anything.
type apiHandler func(http.ResponseWriter, *http.Request) error

// storeRoutes are about one store.
func (s *server) storeRoutes() map[string]apiHandler {
	return map[string]apiHandler{
		"GET /v1/deploy/gitops": s.gitops,
		"GET /v1/plan":          s.plan,
		"GET /v1/plan/sql":      s.planSQL,
		"GET /v1/records":       s.records,
		"GET /v1/running":       s.running,
		"GET /v1/why":           s.why,
		"GET /v1/graph":         s.graph,
		"GET /v1/status":        s.status,
		"GET /metrics":          s.metrics,
	}
}

// queryRoutes also work across sites.
func (s *server) queryRoutes() map[string]apiHandler {
	return map[string]apiHandler{
		"GET /v1/schema":         describeViews,
		"POST /v1/rows":          s.typedRows,
		"GET /v1/queries":        s.listQueries,
		"GET /v1/queries/{name}": s.savedQuery,
		"GET /v1/query":          s.queryFromURL,
		"POST /v1/query":         s.queryFromBody,
		"GET /v1/openapi.json":   describeAPI,
	}
}

func (s *server) api(handle apiHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := s.Service.ManifestError(); fault != nil {
			firstLine, _, _ := strings.Cut((*fault)[:min(len(*fault), 500)], "\n")
			w.Header().Set(wire.ManifestErrorHeader, url.QueryEscape(firstLine))
		}
		err := refuseUnreadableURL(r)
		if err == nil {
			err = handle(w, r)
		}
		if err != nil {
			writeError(w, s.statusOf(r, err), err)
		}
	})
}

// refuseUnreadableURL is needed since URL.Query would drop a pair that it can't read, and with it a filter.
func refuseUnreadableURL(r *http.Request) error {
	_, err := url.ParseQuery(r.URL.RawQuery)
	return refusal.Invalid.Wrap(err)
}

func writeJSON[T any](w http.ResponseWriter, value T) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only when the client has left
	return nil
}

func describeAPI(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, json.RawMessage(openAPI))
}

type statusReply struct {
	*report.Status
	ManifestError *string `json:"manifest_error"`
}

func (s *server) status(w http.ResponseWriter, r *http.Request) error {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("most"), "20"))
	if err != nil || limit < 1 || limit > 1000 {
		return refusal.Invalid.Errorf("most takes a number from 1 to 1000")
	}
	status, err := s.Service.Status(r.Context(), service.StatusOptions{Limit: limit})
	if err != nil {
		return err
	}
	return writeJSON(w, statusReply{status.Status, s.Service.ManifestError()})
}
