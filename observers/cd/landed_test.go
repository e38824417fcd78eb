package cd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

func landed(t *testing.T, p *fixture.Project, commit string, seen *cd.Report) string {
	seen.StaleSince = nil // the made-up apps are old
	apps := cd.AppChoice{Names: []string{"web"}}
	running, err := cd.ReadRunning(t.Context(), p.Store, []*cd.Report{seen}, apps)
	testbed.Must(t, err)
	landings, err := cd.Landed(t.Context(), running, commit, "")
	testbed.Must(t, err)
	return landings[0].Detail
}

// A fresh checkout may first see an app between a deploy and CD's next comparison.
func TestStatusFromBeforeADeployVouchesForNothing(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a).Deploy(b)
	synced := web.Clone()
	synced.Sync = "OutOfSync"
	synced.Now = web.Now.Add(-3 * time.Minute)
	if got := landed(t, p, b, p.See("synced", synced)); got != "live, but CD has yet to assess its health" {
		t.Error(got)
	}
	web.DeployBy(a, "on-call")
	web.Compared = b
	web.Now = web.Now.Add(-time.Minute)
	if got := landed(t, p, b, p.See("rolled-back", web)); got != "aaaaaaaa is live instead" {
		t.Error(got)
	}
}

func TestEditedSourcesKeepTheirLiveRevisions(t *testing.T) {
	p, web := deployed(t)
	listing := testbed.Listing(web.Compare(b, "OutOfSync"))
	original := `{"repoURL": "` + web.Repo + `", "path": "apps/web", "targetRevision": "main"}`
	sources := `"sources": [{"chart": "db"}, ` + original + `], `
	p.Write("edited.json", strings.Replace(listing, `"source": {`, sources+`"source": {`, 1))
	for _, cluster := range []string{"prod", "first-seen"} {
		seen, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: cluster, From: p.Path("edited.json")})
		testbed.Must(t, err)
		if got := landed(t, p, b, seen); !strings.HasPrefix(got, "live, but some of the app's resources are out") {
			t.Error(cluster, got)
		}
	}
	p.Want("select chart, live_revision from application_sources where cluster = 'prod' order by position",
		"db|; |"+b)
}
