package server

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
)

const day = 24 * time.Hour

func (s *site) wantNot(path, text string) {
	s.t.Helper()
	if _, reply := s.request("GET", path, "", token); strings.Contains(reply, text) {
		s.t.Errorf("%s has %s", path, text)
	}
}

// newSiteWithGap watches a machine and a cluster ten days ago for three days, and again now. CD has dropped the first
// of the app's weekly deploys.
func newSiteWithGap(t *testing.T) *site {
	s := newSite(t)
	app := testbed.NewApp("web")
	for week := 14; week > 1; week-- {
		app.Now = s.Now.Add(-time.Duration(week) * 7 * day)
		app.Deploy(fmt.Sprint(week))
	}
	s.Later(-10 * day)
	s.Load(`
machines: {web1: {transport: local, roles: [web]}}
resources: {up: {type: task, machine: web1, completion_check: "true"}}`)
	for _, wait := range []time.Duration{day, day, day, 7 * day, 0} {
		s.Observe()
		app.Now = s.Now
		s.See("eu/prod", app)
		s.Later(wait)
	}
	return s
}

func TestUnwatchedTimeIsNeverGreen(t *testing.T) {
	s := newSiteWithGap(t)
	bars := regexp.MustCompile(`<svg class="([\w ]+)" x="([\d.]+)%" width="([\d.]+)%"`)
	for _, path := range []string{"/unit?id=up@web1", "/machine?name=web1", "/application?key=1"} {
		_, reply := s.request("GET", path+"&since=9d", "", token)
		inGap := map[string]bool{}
		for _, bar := range bars.FindAllStringSubmatch(reply, -1) {
			x, _ := strconv.ParseFloat(bar[2], 64)
			width, _ := strconv.ParseFloat(bar[3], 64)
			if x < 60 && x+width > 60 {
				inGap[bar[1]] = true
			}
		}
		if fmt.Sprint(inGap) != "map[unknown gap:true]" || !strings.Contains(reply, `<svg class="good"`) {
			t.Errorf("%s draws the gap as %v, or nothing as good", path, inGap)
		}
	}
	s.wantPage(200, "/changes?since=3d&until=2d&machine=web*", "web1,")
	s.wantNot("/changes?since=3d&until=2d&machine=web*", "eu/prod,")
	s.wantPage(200, "/changes?since=30d&until=20d", "before <time")
	s.wantNot("/changes?since=9d&until=8d", "Unwatched")
	s.wantNot("/changes?since=3d&kind=apply", "Unwatched")
}

func TestTrendsHaveNoFigureForWhatWasNotSeen(t *testing.T) {
	s := newSiteWithGap(t)
	trends, err := s.Service.Trends(t.Context())
	testbed.Must(t, err)
	figures := func(title string) []string {
		_, reply := s.request("GET", "/trends", "", token)
		label := regexp.MustCompile(`aria-label="` + title + `\. ([^"]*); "`).FindStringSubmatch(reply)[1]
		return strings.Split(regexp.MustCompile(`\w+ \d+: `).ReplaceAllString(label, ""), "; ")
	}
	const gap = "unwatched"
	wanted := map[string]map[int]string{
		"Deploys":      {1: "1", 9: "1", 10: "0", 11: "0"},
		"Failed syncs": {0: gap, 8: gap, 11: gap},

		"Units whose check failed":              {0: gap, 3: gap, 4: "0", 5: "0", 9: gap},
		"Applications that weren&#39;t Healthy": {0: gap, 4: "0", 9: gap},
	}
	for title, byPeriod := range wanted {
		got := figures(title)
		for period, want := range byPeriod {
			if got[period] != want {
				t.Errorf("%s: period %d isn't %s in %q", title, period, want, got)
			}
		}
	}
	if first := trends.Deploys[0]; first.Value != nil || !first.HasGap {
		t.Errorf("a week of which CD may have dropped deploys is %+v", first)
	}

	_, err = s.Service.Prune(t.Context(), service.PruneOptions{OlderThan: "30d", Deploys: true})
	testbed.Must(t, err)
	trends, err = s.Service.Trends(t.Context())
	testbed.Must(t, err)
	if pruned, kept := trends.Deploys[3], trends.Deploys[9]; pruned.Value != nil || kept.Value == nil {
		t.Errorf("after a prune, a pruned week is %+v and a kept one %+v", pruned, kept)
	}
}

func TestADownloadNamesItsGapsFirst(t *testing.T) {
	s := newSiteWithGap(t)
	s.wantPage(200, "/sql?name=changes&p.since=3d", "Warning: the answer may lack rows")
	download := s.link("/sql?name=changes&p.since=9d", "CSV")
	s.wantPage(409, download, "the units of web1")
	s.wantPage(200, s.link(download, "Download it anyway"), "kind,subject")
	s.wantPage(200, "/sql/download?format=csv&sql=select+id,verdict+from+units", "up@web1,pass")
}

func TestFiltersTakeGlobsAndRefuseUnknownNames(t *testing.T) {
	s := newSiteWithGap(t)
	for path, want := range map[string]string{
		"/units?machine=wbe1":          "did you mean web1",
		"/units?machine=W*":            "up@web1",
		"/units?group=wbe":             "knows no role",
		"/machines?role=wbe":           "knows no role",
		"/machines?role=w?b":           "/machine?name=web1",
		"/machines?q=wbe1":             "did you mean web1",
		"/applications?cluster=eu/pod": "did you mean eu/prod",
		"/applications?cluster=e*":     "/application?key=1",
		"/applications?project=defalt": "did you mean default",
		"/applications?q=wbe":          "knows no app",
		"/applications?q=w*":           "/application?key=1",
		"/changes?machine=wbe1":        "did you mean web1",
		"/changes?machine=w*":          "up@web1",
		"/changes?kind=deplyo":         "did you mean deploy",
		"/changes?kind=dep*":           "<td>deploy</td>",
		"/plan?machine=wbe1":           "web1",
	} {
		s.wantPage(200, path, want)
	}
	s.wantNot("/units?machine=wbe1", "No unit matches")
	s.wantPage(404, "/problems?kind=drfit", "did you mean drift")
}

func TestOneDateInBothBoxesIsThatDay(t *testing.T) {
	s := newSite(t)
	const end = `value="2026-07-01T21:59:59Z"`
	s.wantPage(200, "/changes?since=2026-07-01&until=2026-07-01&tz=Europe/Paris", end)
	s.wantPage(200, "/sql?name=changes&p.since=2026-07-01&p.until=2026-07-01&tz=Europe/Paris", end)
	s.wantNot("/changes?since=2026-07-01&until=2026-07-01+00:00&tz=Europe/Paris", end)
}

func TestGapsInABrowser(t *testing.T) {
	s := newSiteWithGap(t)
	b := s.signedIn()
	testbed.Must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1100, 620)))
	for i, page := range [][2]string{
		{"/trends", "A dashed box"}, {"/machine?name=web1&since=9d", "not observed"},
		{"/application?key=1&since=20d", "not observed"}, {"/changes?since=2020-01-01", "Unwatched"},
		{"/sql/download?format=csv&name=changes&p.since=9d", "Download it anyway"},
	} {
		b.goes(page[1], chromedp.Navigate(s.url+page[0]))
		b.photograph(fmt.Sprintf("gaps-%d.png", i))
	}
}
