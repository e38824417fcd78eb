package server

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

type sqlBody struct {
	Saved           []queries.Query
	Chosen          queries.Query
	Link, CSV, JSON string
	Answer          answer
}

// sqlPage keeps the whole question in its URL, which makes that the link to share.
func (s *server) sqlPage(v *visit) (*page, error) {
	query, err := s.queryOfForm(v.form)
	if err != nil {
		return nil, err
	}
	body := sqlBody{Saved: s.Service.SavedQueries(), Chosen: query}
	wasTyped, err := pinParameters(v.form, query)
	switch {
	case err != nil:
		body.Answer.Error = err.Error()
	case wasTyped:
		return &page{MovedTo: "/sql?" + v.form.Encode()}, nil
	case isUnasked(v.form, query):
	case strings.TrimSpace(query.SQL) != "":
		body.Answer, err = s.ask(v, query, parametersOfForm(v.form))
		if err != nil {
			return nil, err
		}
	}
	question := maps.Clone(v.form)
	question.Del("from")
	body.Link = "/sql?" + v.form.Encode()
	body.CSV = "/sql/download?format=csv&" + question.Encode()
	body.JSON = "/sql/download?format=json&" + question.Encode()
	return &page{Title: "SQL", Template: "sql", Section: "/sql", Body: body, IsStill: true}, nil
}

// isUnasked is true of a link that leaves a needed parameter out. A form that was sent has every box, even if empty.
func isUnasked(form url.Values, query queries.Query) bool {
	return slices.ContainsFunc(query.Parameters, func(p queries.Parameter) bool {
		return p.Required && !form.Has("p."+p.Name)
	})
}

func (s *server) queryOfForm(form url.Values) (queries.Query, error) {
	if name := form.Get("name"); name != "" {
		return s.Service.SavedQuery(name)
	}
	return queries.Query{SQL: form.Get("sql")}, nil
}

// pinParameters pins a query's times, those that are its defaults too. It reports whether one that was typed has moved.
func pinParameters(form url.Values, query queries.Query) (wasTyped bool, err error) {
	isEnd := func(p queries.Parameter) bool { return p.Name == "until" && p.Type == "time" }
	if slices.ContainsFunc(query.Parameters, isEnd) {
		wasTyped = pinWholeDay(form, "p.since", "p.until")
	}
	for _, p := range query.Parameters {
		if p.Type != "time" {
			continue
		}
		key := "p." + p.Name
		isDefault := strings.TrimSpace(form.Get(key)) == "" && p.Default != nil
		if isDefault {
			form.Set(key, *p.Default)
		}
		moved, err := pinTimes(form, key)
		if err != nil {
			return false, err
		}
		wasTyped = wasTyped || moved && !isDefault
	}
	return wasTyped, nil
}

// parametersOfForm reads the boxes called p.NAME. An empty one takes the default.
func parametersOfForm(form url.Values) map[string]string {
	parameters := map[string]string{}
	for key := range form {
		name, isParameter := strings.CutPrefix(key, "p.")
		if value := strings.TrimSpace(form.Get(key)); isParameter && value != "" {
			parameters[name] = value
		}
	}
	return parameters
}

var downloadTypes = map[string]string{"csv": "text/csv; charset=utf-8", "json": "application/json"}

// download gives all of a result, or an error. One with gaps is given only to someone who has been told of them.
func (s *server) download(w http.ResponseWriter, r *http.Request) error {
	form := r.URL.Query()
	format := form.Get("format")
	if downloadTypes[format] == "" {
		return refusal.Invalid.Errorf("format is csv or json")
	}
	query, err := s.queryOfForm(form)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	rows := render.NewRows(format, render.Screen{Writer: &file})
	result, err := s.runQuery(r, runner.Options{Query: query, Parameters: parametersOfForm(form)}, rows)
	if err != nil {
		return err
	}
	if result.Truncated {
		return refusal.Invalid.Errorf("the result passes the limit of 16 MiB: ask for fewer rows or columns")
	}
	if len(result.Gaps)+len(result.Unread) > 0 && form.Get("anyway") != "true" {
		s.warnBeforeDownload(w, form, result.Warnings)
		return nil
	}
	if err := rows.End(); err != nil {
		return err
	}
	w.Header().Set("Content-Type", downloadTypes[format])
	w.Header().Set("Content-Disposition", "attachment; filename=result."+format)
	_, _ = file.WriteTo(w)
	return nil
}

type downloadBody struct {
	Warnings []string
	Anyway   string
}

// warnBeforeDownload answers with an error's status, so that a script doesn't take the page for the file.
func (s *server) warnBeforeDownload(w http.ResponseWriter, form url.Values, warnings []string) {
	form.Set("anyway", "true")
	s.writePage(w, http.StatusConflict, &page{
		Title: "This answer has gaps", Template: "download", Section: "/sql", IsAcross: s.Service.IsAcross(),
		Body: downloadBody{Warnings: warnings, Anyway: "/sql/download?" + form.Encode()},
	})
}
