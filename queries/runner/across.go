package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries/gate"
)

// An UnreadSite is one whose rows a result lacks.
type UnreadSite struct {
	Site  string `json:"site"`
	Error string `json:"error"`
}

// Sites are several stores that are read as one. Their patterns are matched again for each query.
type Sites struct {
	patterns []string
	opener   reader.SiteReader
}

// NewSites refuses patterns that match nothing.
func NewSites(patterns []string) (*Sites, error) {
	_, err := findSites(patterns)
	return &Sites{patterns: patterns}, err
}

// Close removes the copies that were made of older stores.
func (a *Sites) Close() error { return a.opener.Close() }

// A crossing is one query on its way through the sites.
type crossing struct {
	*Sites
	boundQuery
	sites []reader.Site
	sink  *cappedSink
	lacks map[gate.Gap]int // how many sites have nothing of a kind
}

func (a *Sites) run(ctx context.Context, q boundQuery, sink reader.Sink, tooSlow error) (Result, error) {
	sites, err := findSites(a.patterns)
	if err != nil {
		return Result{}, err
	}
	return q.within(ctx, sink, tooSlow, func(ctx context.Context, capped *cappedSink) error {
		c := &crossing{Sites: a, boundQuery: q, sites: sites, sink: capped, lacks: map[gate.Gap]int{}}
		run := c.overUnion
		if q.Query.IsShipped() {
			run = c.atEachSite
		}
		err := c.checkNames(ctx)
		if err == nil {
			err = run(ctx)
		}
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
}

// each goes on past a site that can't be read, and from then on leaves that out.
func (c *crossing) each(ctx context.Context, visit func(reader.Site) error) error {
	for _, site := range slices.Clone(c.sites) {
		err := visit(site)
		stop, isStop := errors.AsType[stopError](err)
		switch {
		case isStop:
			return stop.error
		case err == nil:
		case ctx.Err() != nil || errors.Is(err, reader.ErrUnionFailed):
			return err
		default:
			c.leaveOut(site, err)
		}
	}
	if len(c.sites) == 0 {
		return refusal.Unavailable.Errorf("no site can be read:\n%s", strings.Join(c.sink.result.Warnings, "\n"))
	}
	return nil
}

// A stopError ends a crossing, since it is no fault of the site. It may hold nil.
type stopError struct{ error }

func (c *crossing) leaveOut(site reader.Site, why error) {
	result := &c.sink.result
	result.Unread = append(result.Unread, UnreadSite{site.Name, why.Error()})
	result.Warnings = append(result.Warnings, fmt.Sprintf("the site %s can't be read: %v", site.Name, why))
	c.sites = slices.DeleteFunc(c.sites, func(other reader.Site) bool { return other == site })
}

// atEachSite is for a shipped query, which reads a store's own tables.
func (c *crossing) atEachSite(ctx context.Context) error {
	rows := &siteSink{sink: c.sink, seen: map[string]bool{}, isComparing: comparisons[c.Query.Name] != nil}
	err := c.each(ctx, func(site reader.Site) error {
		conn, err := c.opener.Open(ctx, site, c.At)
		if err != nil {
			return err
		}
		defer conn.Close()
		return c.runAt(ctx, site, conn, rows)
	})
	switch {
	case err != nil:
		return err
	case rows.isComparing:
		rows.site = reader.Value{Kind: reader.Null}
		return c.gatherAndRun(ctx, comparisons[c.Query.Name], rows)
	}
	return nil
}

func (c *crossing) runAt(ctx context.Context, site reader.Site, conn *reader.Reader, rows *siteSink) error {
	var sink reader.Sink = rows
	if c.Query.Name == "differences" && !c.hasBothMachines(ctx, conn) {
		sink = &reader.TextRows{} // only its gaps count
	}
	rows.site = reader.TextOf(site.Name)
	found, err := gate.Ask(ctx, conn, c.questionAtSite(), sink)
	c.note(site, found)
	if isFaultOfQuestion(err) || rows.err != nil {
		return stopError{err}
	}
	return err
}

func (c *crossing) hasBothMachines(ctx context.Context, conn *reader.Reader) bool {
	var found reader.TextRows
	machines := map[string]reader.Value{"a": c.values["a"], "b": c.values["b"]}
	err := conn.Query(ctx, `SELECT DISTINCT machine FROM internal_fact_sight WHERE machine IN (:a, :b)`,
		machines, &found)
	return err != nil || len(found) == 2
}

// comparisons are the shipped queries that pair things, which may be at two sites. Each has the tables that it reads
// beside the views, with the column that it looks rows up by.
var comparisons = map[string]map[string]string{
	"cluster-skew": {"application": "name"},
	"promotion":    {"application": "key", "deploy": "application", "shipment": "application"},
	"differences":  {"internal_fact_sight": "machine"},
}

func (c *crossing) overUnion(ctx context.Context) error { return c.gatherAndRun(ctx, nil, c.sink) }

func (c *crossing) gatherAndRun(ctx context.Context, tables map[string]string, sink reader.Sink) error {
	union, err := c.opener.NewUnion(c.At)
	if err != nil {
		return err
	}
	defer union.Close()
	if err := c.gather(ctx, union, slices.Collect(maps.Keys(tables))); err != nil {
		return err
	}
	for table, column := range tables {
		if err := union.Index(ctx, table, column); err != nil {
			return err
		}
	}
	conn, err := union.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Query(ctx, c.Query.SQL, c.values, sink)
}

func (c *crossing) gather(ctx context.Context, union *reader.Union, tables []string) error {
	err := c.each(ctx, func(site reader.Site) error {
		if err := union.Shape(ctx, site, tables); err != nil {
			return err
		}
		return stopError{union.Need(ctx, c.Query.SQL)}
	})
	if err != nil {
		return err
	}
	return c.each(ctx, func(site reader.Site) error {
		if err := union.Add(ctx, site); err != nil || tables != nil { // a comparison has been through the gate
			return err
		}
		return c.examine(ctx, site, union.Usage())
	})
}

// A siteSink puts the site before each row.
type siteSink struct {
	sink reader.Sink
	site reader.Value // NULL for what is between sites
	err  error

	hasColumns  bool
	isComparing bool
	seen        map[string]bool // the rows of single sites, which a comparison of all finds again
	row         []reader.Value
}

func (s *siteSink) Columns(names []string) error {
	if !s.hasColumns {
		s.hasColumns = true
		s.err = s.sink.Columns(append([]string{"site"}, names...))
	}
	return s.err
}

func (s *siteSink) Row(values []reader.Value) error {
	if s.isComparing {
		row := rowKey(values)
		if s.site.Kind == reader.Null && s.seen[row] {
			return nil
		}
		s.seen[row] = true
	}
	s.row = append(append(s.row[:0], s.site), values...)
	s.err = s.sink.Row(s.row)
	return s.err
}

func rowKey(values []reader.Value) string {
	var text []byte
	for _, value := range values {
		switch value.Kind {
		case reader.Integer:
			text = fmt.Append(text, value.Int)
		case reader.Real:
			text = fmt.Append(text, value.Float)
		case reader.Text, reader.Blob, reader.Null:
			text = append(text, value.Bytes...)
		}
		text = append(text, 0)
	}
	return string(text)
}
