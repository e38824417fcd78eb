package cd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
)

var (
	a = testbed.Commit("a")
	b = testbed.Commit("b")
	c = testbed.Commit("c")
)

const (
	revisions = `
		select substr(compared_revision, 1, 1), substr(applied_revision, 1, 1), substr(live_revision, 1, 1), behind
		from applications`
	deploys = "select history_id, substr(revision, 1, 1) from deploys order by deployed_at"
)

// deployed returns a store that, an hour ago, saw an app which had deployed a and then b.
func deployed(t *testing.T) (*fixture.Project, *testbed.App) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a).Deploy(b)
	web.UID = "first"
	p.See("prod", web)
	p.Later(time.Hour)
	return p, web
}

func TestRestoredBackupIsNoNewHistory(t *testing.T) {
	p, web := deployed(t)
	backup := web.Clone()
	p.See("prod", web.Deploy(c))
	p.See("prod")
	backup.UID = "restored"
	backup.Created = web.Now.Add(time.Hour)
	p.See("prod", backup)
	p.Want("select uid, gone_at, missed_deploys from applications", "restored||0")
	backup.Now = backup.Created
	p.See("prod", backup.Deploy(a))
	p.Want(deploys, "0|a; 1|b; 2|c; 2|a")
	p.Want("select missed_deploys from applications", "0")
}

func TestWipedStatusForgetsNothing(t *testing.T) {
	p, web := deployed(t)
	web.History = nil
	web.Operation = ""
	web.NextID = 0
	p.See("prod", web.Compare("", ""))
	p.Want(revisions, "|b|b|")
	p.See("prod", web.Deploy(c))
	p.Want(deploys, "0|a; 1|b; 0|c")
	p.Want(revisions, "c|c|c|0")
}

func TestSelfHealIsNoDeploy(t *testing.T) {
	p, web := deployed(t)
	p.See("prod", web.Compare(b, "OutOfSync"))
	p.Want(revisions, "b|b|b|0")
	p.See("prod", web.Attempt(b, "Succeeded", "", `"resources": [{"kind": "Deployment"}],`).Compare(b, "Synced"))
	p.Want(deploys, "0|a; 1|b")
	p.Want("select partial from syncs order by started_at", "0; 1")
	p.Want("select field, value from application_history where field = 'sync' or ended_at is not null",
		"sync|Synced; sync|OutOfSync; sync|Synced")
}

func TestRollbackIsBehind(t *testing.T) {
	p, web := deployed(t)
	web.DeployBy(a, "on-call").Compare(b, "Synced")
	web.Now = web.Now.Add(-3 * time.Minute) // CD hasn't compared again yet
	p.See("prod", web)
	p.Want(revisions, "b|a|a|1")
	p.Later(time.Hour)
	p.See("prod", web.Compare(b, "OutOfSync").Compare(b, "OutOfSync"))
	p.Want("select behind, behind_since from applications", "1|2026-02-01T01:00:00Z")
	p.Want(`
		select substr(old, 1, 1), substr(new, 1, 1), actor from changes
		where kind = 'deploy' and actor is not null`, "b|a|on-call")
}

func TestComparisonErrorKnowsNoRevision(t *testing.T) {
	p, web := deployed(t)
	web.MoreStatus = `"conditions": [{"type": "ComparisonError", "message": "repository not found"}],`
	p.See("prod", web.Compare("main", "Unknown"))
	p.Want(revisions, "|b|b|")
	p.Want("select message from applications", "ComparisonError: repository not found")
}

func TestOldDumpAddsHistoryAndMovesNothingBack(t *testing.T) {
	p, web := deployed(t)
	dump := web.Deploy(c).Clone()
	for range 12 {
		web.Deploy(a)
	}
	p.See("prod", web, testbed.NewApp("newer"))
	p.Want("select missed_deploys from applications where name = 'web'", "3")
	p.See("prod", dump, testbed.NewApp("deleted"))
	p.Want("select name, substr(live_revision, 1, 1), missed_deploys, gone_at is null from applications order by name",
		"deleted||0|0; newer||0|1; web|a|2|1")
}

func pruneBefore(t *testing.T, p *fixture.Project, before string) {
	t.Helper()
	onlyCD := []observers.Observer{cd.Observer{}}
	_, err := upkeep.Prune(t.Context(), p.Store, onlyCD, upkeep.PruneOptions{Before: before, Deploys: true})
	testbed.Must(t, err)
}

func TestPrunedIsNotMissedAndDoesNotReturn(t *testing.T) {
	p, web := deployed(t)
	pruneBefore(t, p, "2026-01-05T10:06:00Z")
	p.Want(revisions, "b|b|b|0")
	p.See("prod", web.Deploy(c))
	p.Want(deploys, "2|c")
	p.Want("select missed_deploys from applications", "0")
}

func TestPruningLosesNoDeployThatWasNeverStored(t *testing.T) {
	p, web := deployed(t)
	pruneBefore(t, p, "2026-01-20T00:00:00Z")
	web.History = nil
	p.See("prod", web.Deploy(c))
	p.See("prod", web.Compare(c, "Synced"))
	p.Want(deploys, "2|c")
	p.Want("select missed_deploys, (select count(*) from syncs) from applications", "0|2")
}

func TestOldDumpWithoutAStatusWipesNone(t *testing.T) {
	p, web := deployed(t)
	api := testbed.NewApp("api").Deploy(a)
	bare := `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
		"metadata": {"name": "web", "namespace": "argocd", "uid": "first"}}`
	p.Write("dump.json", strings.Replace(testbed.Listing(api), `"items": [`, `"items": [`+bare+",", 1))
	p.See("prod", web, api.Deploy(b))
	_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: "prod", From: p.Path("dump.json")})
	testbed.Must(t, err)
	p.Want("select distinct sync from applications", "Synced")
}

func TestRecreatedAppRunsNothingYet(t *testing.T) {
	p, web := deployed(t)
	anew := testbed.NewApp("web")
	anew.UID = "second"
	anew.Created = web.Now.Add(time.Hour)
	anew.Now = anew.Created
	p.See("prod", anew.Compare(b, "OutOfSync"))
	p.Want(revisions, "b|b||1")
}
