package report_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

// loseSight makes an observation of prod fail, since nothing listens where its server is said to be.
func loseSight(t *testing.T, p *fixture.Project) {
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	prod := cd.Cluster{Name: "prod", Kubeconfig: testbed.Kubeconfig(t, stopped.URL, "")}
	_, err := cd.Observe(t.Context(), p.Store, prod)
	testbed.Must(t, err)
}

func TestApplicationsAreListedWorstFirst(t *testing.T) {
	p := fixture.New(t)
	p.Later(time.Since(p.Now))
	fine := testbed.NewApp("fine").Deploy("1")
	late := testbed.NewApp("late").Deploy("1").Compare("2", "OutOfSync")
	sick := testbed.NewApp("sick").Deploy("1")
	sick.Health = "Degraded"
	fine.Now = p.Now
	p.See("prod", fine, late, sick, testbed.NewApp("old"))
	p.See("prod", fine, late, sick)
	wanted := map[report.ApplicationFilter]string{
		{}: "[sick late fine]",
		{Cluster: " PROD ", Project: "Default", Labels: "TEAM=shop", Show: "right"}: "[fine]",
		{Labels: "team!=shop"}:        "[]",
		{Show: "unhealthy"}:           "[sick]",
		{Show: "behind"}:              "[late]",
		{Show: "gone"}:                "[old]",
		{NameHolds: "prod/argocd/fi"}: "[fine]",
	}
	inSnapshot(t, p, func(tx *db.Tx) {
		for filter, want := range wanted {
			page, err := boardOf(tx).ListApplications(filter, report.Range{Size: 10})
			testbed.Must(t, err)
			names := pluck(page.Rows, func(a *report.ListedApplication) string { return a.Name })
			wantPrinted(t, fmt.Sprint(filter), names, want)
		}
	})
}

func TestAnApplicationsHistoryShowsWhatWasNotSeen(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").DeployBy("0", "ann")
	web.Now = p.Now
	p.See("prod", web)
	for range 2 {
		p.Later(time.Hour)
		loseSight(t, p)
	}
	for revision := 1; revision <= 12; revision++ {
		web.Deploy(fmt.Sprint(revision))
	}
	p.Later(time.Hour)
	web.Now = p.Now
	p.See("prod", web.Attempt("13", "Failed", "no room", ""))

	inSnapshot(t, p, func(tx *db.Tx) {
		key := boardOf(tx).Application("prod/argocd/web").Key
		history, err := report.ReadApplicationHistory(tx, key, "")
		testbed.Must(t, err)
		wantPrinted(t, "revisions", []string{history.Target, history.Applied}, "[main 12]")
		history.Events = slices.DeleteFunc(history.Events, func(e report.Event) bool { return e.Kind == "health" })
		events := pluck(history.Events, func(e report.Event) string { return e.Word + " " + e.Revision + " " + e.Who })
		wantPrinted(t, "latest events", events[:2], "[sync Failed 13 automated deployed 12 automated]")
		wantPrinted(t, "first events", events[len(events)-2:], "[missed   deployed 0 ann]")
		outages := pluck(history.Gaps, func(o report.Stretch) string { return o.Since + " to " + o.Until })
		wantPrinted(t, "outages", outages, "[2026-02-01T01:00:00Z to 2026-02-01T03:00:00Z]")

		_, err = report.ReadApplicationHistory(tx, key+1, "")
		wantRefusal(t, err, refusal.NotFound, "no such application")
	})
}

func TestGitOpsAnswersOnlyForClustersThatWereSeen(t *testing.T) {
	p := fixture.New(t)
	p.See("prod", testbed.NewApp("web").Deploy("1"))
	p.See("test", testbed.NewApp("api").Deploy("1").Deploy("2").Deploy("3"), testbed.NewApp("new"))
	loseSight(t, p)
	inSnapshot(t, p, func(tx *db.Tx) {
		reply, err := report.ReadGitOps(tx, "test", 2)
		testbed.Must(t, err)
		apps := pluck(reply.Applications, func(a report.GitOpsApp) []any {
			revisions := pluck(a.History, func(d report.GitOpsDeploy) string { return d.Revision })
			return []any{a.Name, a.Operation != nil, revisions}
		})
		wantPrinted(t, "applications", apps, "[[api true [3 2]] [new false []]]")

		_, err = report.ReadGitOps(tx, "", 2)
		wantRefusal(t, err, refusal.Unavailable, "cluster prod could not be observed")
		_, err = report.ReadGitOps(tx, "other", 2)
		wantRefusal(t, err, refusal.Unavailable, "no observation yet of other")
	})
}
