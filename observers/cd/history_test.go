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

func TestSecretsLeaveMessagesAndURLs(t *testing.T) {
	p := fixture.New(t)
	var apps []*testbed.App
	for i, form := range []string{
		"https://bot:X@git.example.com/a.git", "https://X@git.example.com/a.git", "https://bot:p/X@git.example.com/a.git", "https://bot:p@X@git.example.com/a.git",
		"https://git.example.com/a.git?token=X", "ssh://git:X@git.example.com/a.git", "oci://bot:X@registry.example.com/a", "bot:X@git.example.com:a.git",
		"helm template . --set db.password=X --set-string a=b,c=X exited", "helm --set 'a=b X' --set=b=X", `helm --set-json 'a={"b": "X"}' --set-json b={"c": "X"}`,
		"jsonnet --ext-str token=X --tla-str b=X", "helm repo add --username bot --password X", "Authorization: Bearer X",
		"https://john.doe:123/X@git.example.com/a.git", "env DB_PASSWORD=X", "helm --set a=two X --wait",
	} {
		app, text := testbed.NewApp(fmt.Sprint("app", i)), strings.ReplaceAll(form, "X", secret)
		apps = append(apps, app.Attempt(a, "Error", "failed: `"+text+"`", ""))
		if !strings.Contains(form, " ") {
			apps = append(apps, testbed.NewApp(fmt.Sprint("repo", i)))
			apps[len(apps)-1].Repo = text
		}
	}
	p.See("prod", apps...)
	wantNoSecret(t, p)
	p.Want("select count(*) from applications where name like 'repo%' and repo_url glob '*example.com[/:]a*'", "9")

	for _, holder := range []string{
		`"helm": {"values": "db:\n  dsn: X\n"}`, `"helm": {"values": "db: [X"}`, `"helm": {"valuesObject": {"db": ["X"]}}`,
		`"kustomize": {"patches": [{"patch": "kind: Deployment\nvalue: X"}]}`, `"plugin": {"env": [{"name": "a", "value": "X"}]}`,
	} {
		app := testbed.NewApp("quoting").Attempt(a, "Failed", "Deployment has the bad value "+secret, "")
		p.Write("listing.json", strings.Replace(testbed.Listing(app), `"source": {`, `"source": {`+strings.ReplaceAll(holder, "X", secret)+",", 1))
		_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: holder, From: p.Path("listing.json")})
		testbed.Must(t, err)
	}
	p.Want("select distinct message from syncs where name = 'quoting'", "Deployment has the bad value ********")
}
