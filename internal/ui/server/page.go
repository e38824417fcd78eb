package server

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/state/state/internal/report"
)

// A page is what a template is given.
type page struct {
	Title, Template string
	Section         string // of the navigation; empty before signing in
	Body            any
	IsStill         bool   // it isn't read again by itself, since that could cost any amount
	MovedTo         string // in place of all the rest

	// These are filled in for every page.
	Query         url.Values
	Board         *report.Board
	AsOf          string // the time of the oldest that it shows
	ManifestError *string
	IsAcross      bool // so there is no page but that of SQL
	Content       template.HTML
}

// A visit is a request for a page.
type visit struct {
	*http.Request
	form  url.Values
	board *report.Board
	asOf  time.Time
}

type pageHandler func(*visit) (*page, error)

func (s *server) page(handle pageHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		p, err := s.visit(r, handle)
		if err != nil {
			status = s.statusOf(r, err)
			p = &page{Title: http.StatusText(status), Template: "error", Section: "none", Body: err.Error()}
		}
		if p.MovedTo != "" {
			http.Redirect(w, r, p.MovedTo, http.StatusFound)
			return
		}
		p.Query = r.URL.Query()
		p.ManifestError = s.Service.ManifestError()
		p.IsAcross = s.Service.IsAcross()
		s.writePage(w, status, p)
	})
}

func (s *server) visit(r *http.Request, handle pageHandler) (*page, error) {
	v := &visit{Request: r, form: r.URL.Query(), board: &report.Board{}, asOf: time.Now()}
	if !s.Service.IsAcross() {
		board, err := s.board.get(r.Context())
		if err != nil {
			return nil, err
		}
		v.board = board.value
		v.asOf = board.at
	}
	p, err := handle(v)
	if err != nil {
		return nil, err
	}
	p.Board = v.board
	p.AsOf = formatTime(v.asOf)
	return p, nil
}

func (s *server) writePage(w http.ResponseWriter, status int, p *page) {
	whole, err := p.draw()
	if err != nil {
		s.Log.Error("a page failed", "error", err)
		http.Error(w, "the page failed", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(whole)
}

// draw puts the page's own template into the layout.
func (p *page) draw() ([]byte, error) {
	var content, whole bytes.Buffer
	if err := templates().ExecuteTemplate(&content, p.Template, p); err != nil {
		return nil, err
	}
	p.Content = template.HTML(content.String()) // it has just been escaped
	err := templates().ExecuteTemplate(&whole, "layout", p)
	return whole.Bytes(), err
}

// firstOf is the start of a list, for where a page has no room for more.
func firstOf[T any](list []T, limit int) []T { return list[:min(len(list), limit)] }
