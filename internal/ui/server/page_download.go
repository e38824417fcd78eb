package server

import (
	"bytes"
	"net/http"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries/runner"
)

var downloadTypes = map[string]string{"csv": "text/csv; charset=utf-8", "json": "application/json"}

func (s *server) download(w http.ResponseWriter, r *http.Request) {
	if err := s.writeDownload(w, r); err != nil {
		s.explainDownload(w, r, s.statusOf(r, err), downloadBody{Error: err.Error()})
	}
}

// writeDownload gives all of a result, or an error. One with gaps is given only to someone who has been warned of them.
func (s *server) writeDownload(w http.ResponseWriter, r *http.Request) error {
	if err := refuseUnreadableURL(r); err != nil {
		return err
	}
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
		form.Set("anyway", "true")
		body := downloadBody{Warnings: result.Warnings, Anyway: "/sql/download?" + form.Encode()}
		s.explainDownload(w, r, http.StatusConflict, body)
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

// A downloadBody says why a page came in place of the file.
type downloadBody struct {
	Error        string
	Warnings     []string
	Anyway, Back string
}

// explainDownload takes an error's status, so that a script doesn't take the page for the file.
func (s *server) explainDownload(w http.ResponseWriter, r *http.Request, status int, body downloadBody) {
	question := r.URL.Query()
	question.Del("format")
	question.Del("anyway")
	body.Back = "/sql?" + question.Encode()
	title := "This can't be downloaded"
	if body.Error == "" {
		title = "This answer has gaps"
	}
	s.writePage(w, status, &page{
		Title: title, Template: "download", Section: "/sql", IsAcross: s.Service.IsAcross(), Body: body,
	})
}
