package server

import (
	"strconv"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

func (s *server) applicationsPage(v *visit) (*page, error) {
	pager := newPager(v.form, "from", rowsPerPage)
	apps, err := v.board.ListApplications(report.ApplicationFilter{
		NameHolds: v.form.Get("q"),
		Cluster:   v.form.Get("cluster"),
		Project:   v.form.Get("project"),
		Labels:    v.form.Get("label"),
		Show:      v.form.Get("show"),
	}, pager.Range)
	body := filteredOf(pagedOf(pager, apps), err)
	return &page{Title: "Applications", Template: "applications", Section: "/applications", Body: body}, nil
}

type applicationBody struct {
	*report.ListedApplication
	History      *report.ApplicationHistory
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
	events := newPager(v.form, "events", rowsPerPage)
	body := applicationBody{
		ListedApplication: app,
		History:           history,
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
	gaps := t.addTrack("Missed deploys")
	for _, event := range app.Events {
		if event.IsGap() {
			gaps.add(event.Since, event.At, event.Word, event.Detail)
		} else {
			events.add(event.At, event.At, event.Word, checkout.Short(event.Revision))
		}
	}
	for _, span := range app.Spans {
		fields[span.Field].addWatched(span.FirstSeen, span.LastSeen, checkout.Short(span.Value), "")
	}
	return t
}
