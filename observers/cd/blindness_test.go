package cd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

const problems = "select kind, subject from problems order by 1, 2"

// lively returns an app whose controller is at work now.
func lively(p *fixture.Project, namespace, name string) *testbed.App {
	app := testbed.NewApp(name)
	app.Namespace = namespace
	app.Now = p.Now.Add(-10 * time.Minute)
	return app.Deploy(a)
}

// seeText observes a listing as the cluster prod.
func seeText(t *testing.T, p *fixture.Project, cluster cd.Cluster, listing string) *cd.Report {
	t.Helper()
	p.Write("listing.json", listing)
	cluster.Name = "prod"
	cluster.From = p.Path("listing.json")
	report, err := cd.Observe(t.Context(), p.Store, cluster)
	testbed.Must(t, err)
	return report
}

func TestPollOfOneNamespaceClearsNothingOfAnother(t *testing.T) {
	p := fixture.New(t)
	both := func() string { return testbed.Listing(lively(p, "one", "x"), lively(p, "two", "y")) }
	onlyOne := cd.Cluster{Namespaces: []string{"one"}}
	seeText(t, p, cd.Cluster{}, both())

	seeText(t, p, cd.Cluster{}, testbed.Listing())
	seeText(t, p, onlyOne, both())
	p.Want(problems, "cluster|prod")
	seeText(t, p, cd.Cluster{Namespaces: []string{"two"}}, both())
	p.Want(problems, "")

	p.Later(time.Hour)
	seeText(t, p, onlyOne, both())
	p.Want(problems, "quiet|prod; quiet|prod/two/y")

	seeText(t, p, cd.Cluster{}, testbed.Listing())
	seeText(t, p, onlyOne, both())
	p.Want(problems, "cluster|prod")
	seeText(t, p, cd.Cluster{}, both())
	p.Want(problems, "")
}

func TestAListingThatLacksAppsIsAFailureToLook(t *testing.T) {
	const present = "select count(*) from applications where gone_at is null"
	for name, listing := range map[string]func(one string) string{
		"empty":       func(string) string { return testbed.Listing() },
		"argocd's":    func(string) string { return "[]" },
		"nothing":     func(string) string { return "" },
		"two empty":   func(string) string { return testbed.Listing() + testbed.Listing() },
		"other kinds": func(string) string { return `{"apiVersion": "v1", "kind": "PodList", "items": []}` },
		"empty namespace": func(one string) string {
			return `{"apiVersion": "v1", "kind": "List", "items": [` + one + `]}`
		},
		"one page": func(one string) string {
			return `{"apiVersion": "v1", "kind": "List", "metadata": {"continue": "x"}, "items": [` + one + `]}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fixture.New(t)
			cluster := cd.Cluster{Namespaces: []string{"one", "two"}}
			x, y := lively(p, "one", "x"), lively(p, "two", "y")
			seeText(t, p, cluster, testbed.Listing(x, y))
			seeText(t, p, cluster, listing(x.JSON()))
			p.Want(problems, "cluster|prod")
			p.Want(present, "2")
			seeText(t, p, cluster, x.JSON()+y.JSON())
			p.Want(problems, "")

			cluster.RequireApps = new(false)
			seeText(t, p, cluster, testbed.Listing())
			p.Want(problems, "")
			p.Want(present, "0")
		})
	}
}

func TestAnOlderListingEndsNoFailure(t *testing.T) {
	p := fixture.New(t)
	older := testbed.Listing(lively(p, "argocd", "web"))
	p.Later(time.Minute)
	seeText(t, p, cd.Cluster{}, testbed.Listing(lively(p, "argocd", "web")))
	seeText(t, p, cd.Cluster{}, testbed.Listing())
	seeText(t, p, cd.Cluster{}, older)
	p.Want(problems, "cluster|prod")
}

func TestAnItemThatCannotBeReadNeverMakesItsAppGone(t *testing.T) {
	for name, c := range map[string]struct{ old, broken, named string }{
		"status":     {`"history": [`, `"history": 7, "was": [`, "argocd/web is malformed"},
		"name":       {`"name": "web"`, `"name": 7`, "item 1 is malformed"},
		"namespace":  {`"namespace": "argocd"`, `"namespace": 7`, "/web is malformed"},
		"apiVersion": {`"apiVersion": "argoproj.io/v1alpha1"`, `"apiVersion": null`, "argocd/web is malformed"},
		"whole item": {`"items": [`, `"items": ["torn"], "was": [`, "item 1 is malformed"},
	} {
		for _, namespaces := range [][]string{nil, {"argocd"}} {
			p := fixture.New(t)
			cluster := cd.Cluster{Namespaces: namespaces}
			listing := testbed.Listing(lively(p, "argocd", "web"))
			seeText(t, p, cluster, listing)
			report := seeText(t, p, cluster, strings.Replace(listing, c.old, c.broken, 1))
			if report.Gone > 0 || !strings.Contains(strings.Join(report.Warnings, ";"), c.named) {
				t.Errorf("%s in %v: %d gone, and %q", name, namespaces, report.Gone, report.Warnings)
			}
			p.Want("select kind from problems", "unreadable")
			seeText(t, p, cluster, listing)
			p.Want(problems, "")
		}
	}
}

func TestAStoppedControllerIsStaleUntilItWorksAgain(t *testing.T) {
	p := fixture.New(t)
	app := lively(p, "argocd", "web")
	p.See("prod", app)
	p.Later(2 * time.Hour)
	p.See("prod", app)
	p.Want(problems, "stale|prod")
	for _, limit := range []time.Duration{0, 3 * time.Hour} {
		seeText(t, p, cd.Cluster{StaleAfter: &limit}, testbed.Listing(app))
		p.Want(problems, "")
	}
	p.Want("select old, new from changes where kind = 'problem'", "|stale; stale|")

	p.Load("clusters: {prod: {from: listing.json, stale_after: 90m}}\nresources: {}")
	p.See("prod", app)
	p.Want(problems, "stale|prod")
	p.See("prod", app, lively(p, "argocd", "other"))
	p.Want(problems, "")
}

func TestAClustersClockThatRanAheadFreezesNothing(t *testing.T) {
	p := fixture.New(t)
	app := lively(p, "argocd", "web")
	p.See("prod", app)
	app.Now = p.Now.AddDate(1, 0, 0)
	p.See("prod", app.Deploy(b))

	// It doesn't vouch for the controller either.
	p.Later(2 * time.Hour)
	p.See("prod", app)
	p.Want(problems, "stale|prod")

	app.Now = p.Now.Add(-30 * time.Minute)
	p.See("prod", app.Deploy(c))
	p.Want(revisions, "c|c|c|0")
	p.See("prod", app.Compare(a, "OutOfSync").Attempt(a, "Failed", "no room", ""))
	p.Want(problems, "failed-sync|prod/argocd/web")
	p.Want("select behind from applications", "1")
	p.Want("select missed_deploys, (select count(*) from changes where not_after > seen_at) from applications", "0|0")
}

func TestAFailedSyncIsOverOnceAnotherRevisionIsInSync(t *testing.T) {
	p := fixture.New(t)
	app := lively(p, "argocd", "web")
	p.See("prod", app.Attempt(b, "Failed", "the hook failed", "").Compare(b, "Synced"))
	p.Want("select kind, detail from problems", "failed-sync|Failed: the hook failed")
	p.See("prod", app.Compare(c, "Synced"))
	p.Want(problems, "")
}
