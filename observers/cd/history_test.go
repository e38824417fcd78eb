package cd_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/internal/upkeep"
	"github.com/state/state/observers/cd"
)

const secret = "FAKE-SECRET-123"

var a, b, c = testbed.Commit("a"), testbed.Commit("b"), testbed.Commit("c")

const (
	revisions = "select substr(compared_revision, 1, 1), substr(applied_revision, 1, 1), substr(live_revision, 1, 1), behind from applications"
	deploys   = "select history_id, substr(revision, 1, 1) from deploys order by deployed_at"
	allRows   = `select (select count(*) from deploy), (select count(*) from sync), (select count(*) from change), (select count(*) from application_span),
		(select count(*) from deploy_gap), (select count(*) from application_source), (select count(*) from healthy_revision)`
)

func wantNoSecret(t *testing.T, p *fixture.Project) {
	t.Helper()
	for _, suffix := range []string{"", "-wal"} {
		if data, _ := os.ReadFile(p.Store.Path() + suffix); bytes.Contains(data, []byte(secret)) {
			t.Errorf("the secret is in state.db%s", suffix)
		}
	}
}

func TestSavedListings(t *testing.T) {
	cases, _ := filepath.Glob("testdata/*/want.json")
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range cases {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			var want struct {
				Questions []struct {
					AfterPoll int `json:"after_poll"`
					SQL       string
					Rows      [][]any
				}
			}
			text, _ := os.ReadFile(path)
			testbed.Must(t, json.Unmarshal(text, &want))
			p := fixture.New(t)
			polls, _ := filepath.Glob(filepath.Dir(path) + "/poll-*.json")
			for i, poll := range polls {
				var counts [2]string
				for again := range counts {
					_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{From: poll})
					testbed.Must(t, err)
					counts[again] = p.Rows(allRows)
					p.Later(time.Minute)
				}
				if counts[0] != counts[1] {
					t.Errorf("poll %d again added rows: %v", i+1, counts)
				}
				for _, q := range want.Questions {
					var rows []string
					for _, row := range q.Rows {
						cells := fmt.Sprintf(strings.Repeat("%v|", len(row)), row...)
						rows = append(rows, strings.ReplaceAll(cells[:len(cells)-1], "<nil>", ""))
					}
					if q.AfterPoll == i+1 {
						p.Want(q.SQL, strings.Join(rows, "; "))
					}
				}
			}
			wantNoSecret(t, p)
		})
	}
}

func deployed(t *testing.T) (*fixture.Project, *testbed.App) {
	p, web := fixture.New(t), testbed.NewApp("web").Deploy(a).Deploy(b)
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
	backup.UID, backup.Created = "restored", web.Now.Add(time.Hour)
	p.See("prod", backup)
	p.Want("select uid, gone_at, missed_deploys from applications", "restored||0")
	backup.Now = backup.Created
	p.See("prod", backup.Deploy(a))
	p.Want(deploys, "0|a; 1|b; 2|c; 2|a")
	p.Want("select missed_deploys from applications", "0")
}

func TestWipedStatusForgetsNothing(t *testing.T) {
	p, web := deployed(t)
	web.History, web.Operation, web.NextID = nil, "", 0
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
	p.Want("select field, value from application_history where field = 'sync' or ended_at is not null", "sync|Synced; sync|OutOfSync; sync|Synced")
}

func TestRollbackIsBehind(t *testing.T) {
	p, web := deployed(t)
	web.DeployBy(a, "on-call").Compare(b, "Synced").Now = web.Now.Add(-3 * time.Minute) // CD hasn't compared again yet
	p.See("prod", web)
	p.Want(revisions, "b|a|a|1")
	p.Later(time.Hour)
	p.See("prod", web.Compare(b, "OutOfSync").Compare(b, "OutOfSync"))
	p.Want("select behind, behind_since from applications", "1|2026-02-01T01:00:00Z")
	p.Want("select substr(old, 1, 1), substr(new, 1, 1), actor from changes where kind = 'deploy' and actor is not null", "b|a|on-call")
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
	p.Want("select name, substr(live_revision, 1, 1), missed_deploys, gone_at is null from applications order by name", "deleted||0|0; newer||0|1; web|a|2|1")
}

func TestPrunedIsNotMissedAndDoesNotReturn(t *testing.T) {
	p, web := deployed(t)
	_, err := upkeep.Prune(t.Context(), p.Store, upkeep.PruneOptions{Before: "2026-01-05T10:06:00Z", Deploys: true})
	testbed.Must(t, err)
	p.Want(revisions, "b|b|b|0")
	p.See("prod", web.Deploy(c))
	p.Want(deploys, "2|c")
	p.Want("select missed_deploys from applications", "0")
}

func TestPruningLosesNoDeployThatWasNeverStored(t *testing.T) {
	p, web := deployed(t)
	_, err := upkeep.Prune(t.Context(), p.Store, upkeep.PruneOptions{Before: "2026-01-20T00:00:00Z", Deploys: true})
	testbed.Must(t, err)
	web.History = nil
	p.See("prod", web.Deploy(c))
	p.See("prod", web.Compare(c, "Synced"))
	p.Want(deploys, "2|c")
	p.Want("select missed_deploys, (select count(*) from syncs) from applications", "0|2")
}

func TestOldDumpWithoutAStatusWipesNone(t *testing.T) {
	p, web := deployed(t)
	api := testbed.NewApp("api").Deploy(a)
	bare := `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web", "namespace": "argocd", "uid": "first"}}`
	p.Write("dump.json", strings.Replace(testbed.Listing(api), `"items": [`, `"items": [`+bare+",", 1))
	p.See("prod", web, api.Deploy(b))
	_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: "prod", From: p.Path("dump.json")})
	testbed.Must(t, err)
	p.Want("select distinct sync from applications", "Synced")
}

func TestRecreatedAppRunsNothingYet(t *testing.T) {
	p, web := deployed(t)
	anew := testbed.NewApp("web")
	anew.UID, anew.Created, anew.Now = "second", web.Now.Add(time.Hour), web.Now.Add(time.Hour)
	p.See("prod", anew.Compare(b, "OutOfSync"))
	p.Want(revisions, "b|b||1")
}

func landed(t *testing.T, p *fixture.Project, commit string, seen *cd.Report) string {
	landings, err := cd.Landed(t.Context(), p.Store, commit, "", []*cd.Report{seen}, []string{"web"})
	testbed.Must(t, err)
	return landings[0].Detail
}

// A fresh checkout may first see an app between a deploy and CD's next look at it.
func TestStatusFromBeforeADeployVouchesForNothing(t *testing.T) {
	p, web := fixture.New(t), testbed.NewApp("web").Deploy(a).Deploy(b)
	synced := web.Clone()
	synced.Sync, synced.Now = "OutOfSync", web.Now.Add(-3*time.Minute)
	if got := landed(t, p, b, p.See("synced", synced)); got != "live, but CD has yet to assess its health" {
		t.Error(got)
	}
	web.DeployBy(a, "on-call")
	web.Compared, web.Now = b, web.Now.Add(-time.Minute)
	if got := landed(t, p, b, p.See("rolled-back", web)); got != "known to CD or git, but aaaaaaaa is live" {
		t.Error(got)
	}
}

func TestEditedSourcesKeepTheirLiveRevisions(t *testing.T) {
	p, web := deployed(t)
	listing := testbed.Listing(web.Compare(b, "OutOfSync"))
	p.Write("edited.json", strings.Replace(listing, `"source": {`,
		`"sources": [{"chart": "db"}, {"repoURL": "`+web.Repo+`", "path": "apps/web", "targetRevision": "main"}], "source": {`, 1))
	for _, cluster := range []string{"prod", "first-seen"} {
		seen, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: cluster, From: p.Path("edited.json")})
		testbed.Must(t, err)
		if got := landed(t, p, b, seen); got != "live and Healthy" {
			t.Error(cluster, got)
		}
	}
	p.Want("select chart, live_revision from application_sources where cluster = 'prod' order by position", "db|; |"+b)
}
