package runner

import (
	"context"
	"slices"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

func (c *crossing) questionAtSite() gate.Question {
	question := c.question()
	question.IsAtSite = true
	return question
}

// checkNames refuses a name that no site knows. One that can't be read may know it.
func (c *crossing) checkNames(ctx context.Context) error {
	isNamed := func(p queries.Parameter) bool { return p.Of != "" && c.values[p.Name].Kind != reader.Null }
	if !slices.ContainsFunc(c.Query.Parameters, isNamed) {
		return nil
	}
	refusals := map[string][]error{}
	err := c.each(ctx, func(site reader.Site) error {
		conn, err := c.opener.Open(ctx, site, c.At)
		if err != nil {
			return err
		}
		defer conn.Close()
		unknown, err := gate.UnknownNames(ctx, conn, c.questionAtSite())
		for name, refused := range unknown {
			refusals[name] = append(refusals[name], refused)
		}
		return err
	})
	for _, p := range c.Query.Parameters {
		if err == nil && len(refusals[p.Name]) == len(c.sites) && len(c.sink.result.Unread) == 0 {
			return refusals[p.Name][0]
		}
	}
	return err
}

// examine finds one site's gaps, for a query that runs over the union of all.
func (c *crossing) examine(ctx context.Context, site reader.Site, usage reader.Usage) error {
	conn, err := c.opener.Open(ctx, site, c.At)
	if err != nil {
		return err
	}
	defer conn.Close()
	found, err := gate.Examine(ctx, conn, c.questionAtSite(), usage)
	c.note(site, found)
	if isFaultOfQuestion(err) {
		return stopError{err}
	}
	return err
}

// note takes a site's findings. That it has nothing of a kind is a gap only if no site has anything.
func (c *crossing) note(site reader.Site, found gate.Findings) {
	all := &c.sink.findings
	all.AddSite(site.Name, found)
	for _, gap := range found.Lacks {
		if c.lacks[gap]++; c.lacks[gap] == len(c.sites) {
			all.Gaps = append(all.Gaps, gap)
		}
	}
}

func isFaultOfQuestion(err error) bool {
	return isFaultOfQuery(err) || refusal.Is(err, refusal.NotFound) || refusal.Is(err, refusal.Invalid)
}
