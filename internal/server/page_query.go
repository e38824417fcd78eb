package server

import (
	"maps"
	"net/http"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/render"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
	"github.com/state/state/queries"
)

func (s *server) changesPage(r *http.Request) (*page, error) {
	p := &page{Title: "Changes", Template: "changes", Section: "/changes", Pager: newPager(r, "from", 100)}
	return p, txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		p.Body = trim(p.Pager, report.Changes(tx, `instr(subject, ?1) AND ?2 IN ('', kind) ORDER BY not_after DESC, key DESC`+p.Pager.limit(),
			r.URL.Query().Get("q"), r.URL.Query().Get("kind")))
		return nil
	})
}

const mostShownRows = 500

type sqlBox struct {
	Saved  []queries.Query
	Chosen queries.Query
	Link   string
	Error  string
	Header []string
	Rows   [][]shownCell
	Cut    bool
}

type shownCell struct {
	Text string
	Null bool
}

func (b *sqlBox) Columns(names []string) error {
	b.Header = names
	return nil
}

func (b *sqlBox) Row(values []db.Value) error {
	row := make([]shownCell, len(values))
	for i, v := range values {
		row[i] = shownCell{render.Shown(v), v.Kind == db.Null}
	}
	b.Rows = append(b.Rows, row)
	return nil
}

// sqlPage keeps the whole question in its URL, which makes that the link to share.
func (s *server) sqlPage(r *http.Request) (_ *page, err error) {
	form := r.URL.Query()
	box := &sqlBox{Saved: queries.Catalogue(s.QueriesDir), Chosen: queries.Query{SQL: form.Get("sql")}, Link: r.URL.RequestURI()}
	if name := form.Get("name"); name != "" {
		if box.Chosen, err = s.chooseSaved(name); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(box.Chosen.SQL) != "" {
		given := parametersOf(form, "p.", "")
		maps.DeleteFunc(given, func(_, value string) bool { return value == "" }) // an empty box takes the default
		if box.Cut, err = s.runQuery(r.Context(), box.Chosen, given, &cappedRows{Sink: box, most: mostShownRows}); err != nil {
			box.Error, box.Header, box.Rows = err.Error(), nil, nil
		}
	}
	return &page{Title: "SQL", Template: "sql", Section: "/sql", Body: box}, nil
}
