package server

import (
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

type applicationsBody struct {
	filtered[*report.ListedApplication]
	Gone      paged[*report.ListedApplication] // in the last week, unless the form says what to show
	Clusters  choice
	WhyBehind map[int64]string
}

func (s *server) applicationsPage(v *visit) (*page, error) {
	filter := report.ApplicationFilter{
		NameHolds: v.form.Get("q"),
		Cluster:   v.form.Get("cluster"),
		Project:   v.form.Get("project"),
		Labels:    v.form.Get("label"),
		Show:      strings.TrimSpace(v.form.Get("show")),
	}
	pager := newPager(v.form, "from", rowsPerPage)
	apps, err := v.board.ListApplications(filter, pager.Range)
	body := applicationsBody{filtered: filteredOf(pagedOf(pager, apps), err), Clusters: v.clusterChoice()}
	if filter.Show == "" {
		filter.Show = string(report.Gone)
		pager = newPager(v.form, "gone", rowsPerPage)
		gone, _ := v.board.ListApplications(filter, pager.Range) // it refuses only what was refused above
		body.Gone = pagedOf(pager, gone)
	}
	body.WhyBehind, err = s.Service.WhyBehind(v.Context(), apps.Rows...)
	return &page{Title: "Applications", Template: "applications", Section: "/applications", Body: body}, err
}

// clusterChoice keeps the case of names, and shows also a glob that only the URL has.
func (v *visit) clusterChoice() choice {
	c := choice{Label: "Cluster", Name: "cluster", Chosen: strings.TrimSpace(v.form.Get("cluster"))}
	c.Options = append([]string{""}, v.board.ClusterNames()...)
	if slices.Contains(c.Options, c.Chosen) {
		return c
	}
	if i := slices.IndexFunc(c.Options, func(name string) bool { return strings.EqualFold(name, c.Chosen) }); i >= 0 {
		c.Chosen = c.Options[i]
	} else {
		c.Options = append(c.Options, c.Chosen)
	}
	return c
}

type applicationBody struct {
	*report.ListedApplication
	History      *report.ApplicationHistory
	WhyBehind    string
	ProblemRows  []problemRow
	Suspects     suspects
	Timeline     *timeline
	ListedEvents paged[report.Event]
}

func (s *server) applicationPage(v *visit) (*page, error) {
	key, _ := strconv.ParseInt(v.form.Get("key"), 10, 64) // what isn't a number is 0, which no application has
	history, err := s.Service.Application(v.Context(), service.ApplicationOptions{Key: key, Since: v.form.Get("since")})
	if err != nil {
		return nil, err
	}
	app := v.board.ApplicationByKey(key)
	if app == nil {
		return nil, refusal.Unavailable.Errorf("%s has only just been seen: try again in a moment", history.Subject)
	}
	whyBehind, err := s.Service.WhyBehind(v.Context(), app)
	if err != nil {
		return nil, err
	}
	events := newPager(v.form, "events", rowsPerPage)
	body := applicationBody{
		ListedApplication: app,
		History:           history,
		WhyBehind:         whyBehind[key],
		ProblemRows:       v.problemRows(app.Problems),
		Timeline:          applicationTimeline(history),
		ListedEvents:      pagedOf(events, report.PageOf(history.Events, events.Range)),
	}
	body.Suspects, err = s.suspectsOf(v, history.Subject, len(app.Problems))
	return &page{Title: app.Name, Template: "application", Section: "/applications", Body: body}, err
}

func applicationTimeline(app *report.ApplicationHistory) *timeline {
	t := newTimeline(app.Window)
	events := t.addTrackOfMoments("Deploys and syncs")
	fields := map[report.Field]*track{
		report.LiveRevision: t.addTrackWithGaps("Live revision", app.Gaps),
		report.Health:       t.addTrackWithGaps("Health", app.Gaps),
		report.Sync:         t.addTrackWithGaps("Sync", app.Gaps),
	}
	var gaps *track
	if slices.ContainsFunc(app.Events, report.Event.IsGap) {
		gaps = t.addTrack("Missed deploys")
	}
	for _, event := range app.Events {
		if event.IsGap() {
			gaps.add(event.Since, event.At, event.Word, event.Detail)
		} else if event.IsAction() {
			events.add(event.At, event.At, event.Word, checkout.Short(event.Revision))
		}
	}
	for _, span := range app.Spans {
		fields[span.Field].addWatched(span.FirstSeen, span.LastSeen, checkout.Short(span.Value), "")
	}
	return t
}
