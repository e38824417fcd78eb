package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
	"github.com/state/state/queries/runner"
)

const (
	largestRequest = 64 << 10
	maxRows        = 10_000
	largestResult  = 16 << 20
)

func (s *server) listQueries(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, s.Service.SavedQueries())
}

func (s *server) savedQuery(w http.ResponseWriter, r *http.Request) error {
	query, err := s.Service.SavedQuery(r.PathValue("name"))
	if err != nil {
		return err
	}
	return s.answerQuery(w, r, query, firstValues(r.URL.Query()))
}

func (s *server) queryFromURL(w http.ResponseWriter, r *http.Request) error {
	parameters := firstValues(r.URL.Query())
	query := queries.Query{SQL: parameters["sql"]}
	delete(parameters, "sql")
	return s.answerQuery(w, r, query, parameters)
}

func firstValues(values url.Values) map[string]string {
	first := map[string]string{}
	for key := range values {
		if key != "" {
			first[key] = values.Get(key)
		}
	}
	return first
}

type queryBody struct {
	SQL    string                     `json:"sql"`
	Params map[string]json.RawMessage `json:"params"`
}

func (s *server) queryFromBody(w http.ResponseWriter, r *http.Request) error {
	body, err := readQueryBody(r)
	if err != nil {
		return err
	}
	query := queries.Query{SQL: body.SQL}
	parameters := map[string]string{}
	for name, value := range body.Params {
		typeName, text := typeOfJSON(value)
		query.Parameters = append(query.Parameters, queries.Parameter{Name: name, Type: typeName})
		if string(value) != "null" {
			parameters[name] = text
		}
	}
	return s.answerQuery(w, r, query, parameters)
}

func readQueryBody(r *http.Request) (queryBody, error) {
	var body queryBody
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, errTooLarge
	}
	if err != nil {
		return body, refusal.Invalid.Errorf(`the body must be {"sql": "…", "params": {…}}: %w`, err)
	}
	return body, nil
}

// typeOfJSON declares a parameter's type. JSON has types, so none is guessed.
func typeOfJSON(value json.RawMessage) (typeName, text string) {
	if json.Unmarshal(value, &text) == nil {
		return "text", text
	}
	if strings.ContainsAny(string(value), ".eE") {
		return "real", string(value)
	}
	return "int", string(value)
}

type queryReply struct {
	Columns   []string        `json:"columns"`
	Rows      json.RawMessage `json:"rows"`
	Truncated bool            `json:"truncated"`
	Warnings  []string        `json:"warnings,omitempty"`

	Gaps   []gate.Gap          `json:"gaps,omitempty"`
	Unread []runner.UnreadSite `json:"unread_sites,omitempty"`
}

func (s *server) answerQuery(
	w http.ResponseWriter, r *http.Request, query queries.Query, parameters map[string]string,
) error {
	var rows bytes.Buffer
	asJSON := render.NewRows("json", render.Screen{Writer: &rows})
	result, err := s.runQuery(r, runner.Options{Query: query, Parameters: parameters, MaxRows: maxRows}, asJSON)
	if err != nil {
		return err
	}
	if err := asJSON.End(); err != nil {
		return err
	}
	return writeJSON(w, queryReply{
		Columns:   render.DistinctNames(result.Columns),
		Rows:      rows.Bytes(),
		Truncated: result.Truncated,
		Warnings:  result.Warnings,
		Gaps:      result.Gaps,
		Unread:    result.Unread,
	})
}

// runQuery adds the limits that the API and the page share.
func (s *server) runQuery(r *http.Request, options runner.Options, sink reader.Sink) (runner.Result, error) {
	options.MaxBytes = largestResult
	return s.runUnbounded(r, options, sink)
}

// runUnbounded adds only the limit on time, and is for a sink that keeps little.
func (s *server) runUnbounded(
	r *http.Request, options runner.Options, sink reader.Sink,
) (runner.Result, error) {
	if options.Timeout <= 0 || s.QueryTimeout > 0 && options.Timeout > s.QueryTimeout {
		options.Timeout = s.QueryTimeout
	}
	result, err := s.queries.Query(r.Context(), options, sink)
	return result, render.PointAt(err, options.Query.SQL)
}
