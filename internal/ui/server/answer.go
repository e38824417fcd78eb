package server

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

const (
	maxShownRows   = 500
	maxCountedRows = 100_000
	longestCell    = 2000
)

// messageColumns hold our own words, in the views and in the shipped queries.
var messageColumns = []string{"detail", "why", "change"}

// An answer is a page of a query's rows, or why there are none.
type answer struct {
	Error    string
	Warnings []string
	Header   []string
	Rows     [][]shownCell
	Pager    pageLinks
	HasMore  bool // than were counted
}

type shownCell struct {
	link
	Null, IsTime, IsMessage bool
}

// ask counts the rows, and keeps only those of one page.
func (s *server) ask(v *visit, query queries.Query, parameters map[string]string) (answer, error) {
	pager := newPager(v.form, "from", maxShownRows)
	sink := &pageSink{visit: v, Range: pager.Range}
	options := runner.Options{Query: query, Parameters: parameters, MaxRows: maxCountedRows}
	result, err := s.runUnbounded(v.Request, options, sink)
	reason, isRefused := refusal.ReasonOf(err)
	isPageWhole := result.Rows > pager.Offset+pager.Size
	switch {
	case isRefused && reason == refusal.TimedOut && isPageWhole:
		sink.HasMore = true
	case isRefused:
		return answer{Error: err.Error()}, nil
	case err != nil:
		return answer{}, err
	}
	sink.HasMore = sink.HasMore || result.Truncated
	sink.Warnings = result.Warnings
	sink.Pager = pager.links(len(sink.Rows), result.Rows, isPageWhole)
	return sink.answer, nil
}

// askShipped asks one of our own saved queries, whatever the project has of that name.
func (s *server) askShipped(v *visit, name string, parameters map[string]string) (answer, error) {
	query, err := queries.Choose(name, "")
	if err != nil {
		return answer{}, err
	}
	return s.ask(v, query, parameters)
}

type pageSink struct {
	answer
	report.Range
	visit       *visit
	seen, bytes int
}

func (p *pageSink) Columns(names []string) error {
	p.Header = slices.Clone(names)
	return nil
}

func (p *pageSink) Row(values []reader.Value) error {
	p.seen++
	if p.seen <= p.Offset || len(p.Rows) == p.Size {
		return nil
	}
	row := make([]shownCell, len(values))
	for i, value := range values {
		row[i] = p.cell(p.Header[i], value)
		p.bytes += 16 + len(row[i].Text)
	}
	if p.bytes > largestResult {
		return refusal.Invalid.Errorf("a page of this result passes the limit of 16 MiB: ask for fewer columns")
	}
	p.Rows = append(p.Rows, row)
	return nil
}

func (p *pageSink) cell(column string, value reader.Value) shownCell {
	isLong := len(value.Bytes) > longestCell
	value.Bytes = firstOf(value.Bytes, longestCell)
	cell := shownCell{link: link{Text: render.Shown(value)}, Null: value.Kind == reader.Null}
	switch {
	case isLong:
		cell.Text += "… (a download has all of it)"
	case isStoredTime(cell.Text):
		cell.IsTime = true
	case slices.Contains(messageColumns, column):
		cell.Text = withoutFlags(cell.Text)
		cell.IsMessage = true
	case column == "advisory" && !cell.Null:
		cell.link = linkToExposure(cell.Text)
	case column == "machine":
		cell.link = p.visit.linkTo(report.OfMachine, cell.Text)
	case column == "id" || strings.HasSuffix(column, "subject"):
		cell.link = p.visit.linkTo(report.OfUnit, cell.Text)
	}
	return cell
}
