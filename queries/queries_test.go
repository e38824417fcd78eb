package queries_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/queries"
)

// A day of 1 February, in which hour 0 is healthy and the clock ends at hour 6.
func eventfulDay(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(`
machines: {far: {exec: [sh, -c, 'test -e up && exec "$@"', sh]}}
resources:
  flappy: {type: file, path: flappy}
  broken: {type: file, path: broken}
  remote: {type: task, machine: far, completion_check: "true"}
  api: {type: application, name: web, cluster: prod, depends_on: [broken]}
  edge: {type: task, command: x, depends_on: [api]}`)
	web := testbed.NewApp("web")
	web.Project = "shop"
	web.Now = p.Now.Add(-time.Hour)
	staging := testbed.NewApp("web").Deploy("2")
	search := testbed.NewApp("search").Deploy("1")
	filesByHour := []string{"flappy broken up", "broken up", "flappy broken", "up", "flappy up", "flappy"}
	for hour, present := range filesByHour {
		for _, name := range []string{"flappy", "broken", "up"} {
			_ = os.Remove(p.Path(name))
			if strings.Contains(present, name) {
				p.Write(name, "")
			}
		}
		switch hour {
		case 0:
			web.Deploy("1")
		case 1:
			web.Health = "Degraded"
		case 2:
			web.Health = "Progressing"
		case 3:
			web.NextID += 2
			web.History = nil
			web.DeployBy("3", "on-call")
		case 4:
			web.Attempt("4", "Failed", "hook failed", "").Compare("4", "OutOfSync")
			search.Health = "Degraded"
		}
		p.Observe()
		p.See("prod", web, search)
		p.See("staging", staging)
		web.Now = p.Now.Add(30 * time.Minute)
		p.Later(time.Hour)
	}
	return p
}

var testedWithTheirObservers = []string{"exposure", "suspects", "uptime", "vulnerable"}

func TestKnownAnswers(t *testing.T) {
	p := eventfulDay(t)
	answers := map[string]struct {
		parameters []string
		want       string
	}{
		"changes": {
			parameters: []string{"since=2026-02-01 02:10", "until=2026-02-01T02:20Z", "subject=broken*"},
			want: "2026-02-01T02:00:00Z|2026-02-01T03:00:00Z|2026-02-01T03:00:00Z|" +
				"verdict|broken@localhost|pass|fail|missing|",
		},
		"drift": {
			parameters: []string{"machine=localhost"},
			want:       "broken@localhost|drifted|fail|missing|2026-02-01T03:00:00Z|2026-02-01T05:00:00Z",
		},
		"problems": {
			parameters: []string{"beneath=far"},
			want:       "unknown|remote@far|2026-02-01T05:00:00Z|unreachable: no shell answered|far|",
		},
		"flapping": {
			parameters: []string{"at_least=4"},
			want:       "flappy@localhost|4|2026-02-01T01:00:00Z|2026-02-01T04:00:00Z",
		},
		"as-of": {
			parameters: []string{"at=2026-02-01 01:30"},
			want: "application|prod/argocd/search|||1|Healthy|Synced|2026-02-01T00:00:00Z|2026-02-01T03:00:00Z; " +
				"application|prod/argocd/web|||1|Degraded|Synced|2026-02-01T01:00:00Z|2026-02-01T01:00:00Z; " +
				"application|staging/argocd/web|||2|Healthy|Synced|2026-02-01T00:00:00Z|2026-02-01T05:00:00Z; " +
				"unit|api|fail|Synced, Degraded at 1||||2026-02-01T01:00:00Z|2026-02-01T01:00:00Z; " +
				"unit|broken@localhost|pass|||||2026-02-01T00:00:00Z|2026-02-01T02:00:00Z; " +
				"unit|flappy@localhost|fail|missing||||2026-02-01T01:00:00Z|2026-02-01T01:00:00Z; " +
				"unit|remote@far|pass|||||2026-02-01T00:00:00Z|2026-02-01T01:00:00Z",
		},
		"blast-radius": {
			parameters: []string{"id=broken"},
			want: "api|application||failed|broken@localhost; " +
				"edge@localhost|task|localhost|undeployed|api",
		},
		"unhealthy-apps": {
			want: "prod|argocd|search|Degraded|Synced|2026-02-01T04:00:00Z|1||",
		},
		"stuck-apps": {
			want: "prod|argocd|web|2026-02-01T04:00:00Z|3|4|OutOfSync|Healthy|1",
		},
		"failed-syncs": {
			want: "2026-02-01T03:31:00Z|prod|argocd|web|Failed|4|hook failed|automated|0|hook failed|0",
		},
		"manual-deploys": {
			want: "2026-02-01T02:32:00Z|prod|argocd|web|3|successfully synced (all tasks run)|on-call",
		},
		"cluster-skew": {
			want: "web|prod|3|staging|2",
		},
		"dora": { // their controllers look stopped, so "none" isn't known
			want: "default|2|||1||0||0.5|0|; " +
				"shop|2|1|0.333|1|120.0|2||0.5|0|0",
		},
		"app": {
			parameters: []string{"name=argocd/web", "cluster=prod", "since=2026-02-01T02:00Z"},
			want: "2026-02-01T02:00:00Z|prod|argocd|web|health||Progressing|; " +
				"2026-02-01T02:31:00Z|prod|argocd|web|sync|3|Succeeded|on-call; " +
				"2026-02-01T02:32:00Z|prod|argocd|web|deploy|3||on-call; " +
				"2026-02-01T03:00:00Z|prod|argocd|web|health||Healthy|; " +
				"2026-02-01T03:31:00Z|prod|argocd|web|sync|4|Failed: hook failed|automated",
		},
		"where-is": {
			parameters: []string{"commit=3"},
			want:       "commit|3|prod|argocd|web|2026-02-01T02:32:00Z|3|Healthy",
		},
	}
	for _, q := range queries.Catalogue("") {
		if slices.Contains(factQueries, q.Name) || slices.Contains(testedWithTheirObservers, q.Name) {
			continue
		}
		answer, known := answers[q.Name]
		if known {
			p.Want(q.Name, answer.want, answer.parameters...)
		} else if q.Name != "blind-spots" && q.Name != "promotion" { // the CD observer's tests have that story
			t.Errorf("%s has no known answer", q.Name)
		}
		if !slices.Contains([]string{"app", "blast-radius", "promotion"}, q.Name) && p.Rows(q.Name) == "" {
			t.Errorf("%s finds nothing without parameters", q.Name)
		}
	}
	wantBlindSpots(t, p)
	if got := p.Rows("flapping", "at_least=1"); strings.Contains(got, "remote") {
		t.Errorf("unknowns were taken for changes: %s", got)
	}
	for _, day := range []string{"2026-02-01", "today"} {
		if p.Rows("changes", "since="+day, "until="+day, "kind=health") == "" {
			t.Errorf("%s at both ends finds nothing", day)
		}
	}
	p.Want("stuck-apps", "", "longer_than=3h")
	p.Want("dora", "shop|1|1|0.5|1||2||0.0||", "label=team", "since=4h")
	p.Want("blast-radius", "edge@localhost|task|localhost|undeployed|api", "id=web")
}

func TestEveryQueryOnAppsTakesClusterProjectAndSelector(t *testing.T) {
	p := eventfulDay(t)
	for _, name := range []string{
		"app", "as-of", "cluster-skew", "dora", "failed-syncs", "manual-deploys",
		"stuck-apps", "unhealthy-apps", "where-is",
	} {
		for choice, finds := range map[string]bool{
			"cluster=prod": true, "cluster=other": false, "project=other": false,
			"selector=team=shop": true, "selector=team in (a,shop),!tier": true, "selector=tier!=db": true,
			"selector=team!=shop": false, "selector=team,tier": false,
		} {
			parameters := []string{choice}
			if name == "app" {
				parameters = append(parameters, "name=web")
			}
			if got := p.Rows(name, parameters...); (got != "") != finds {
				t.Errorf("%s with %s: %q", name, choice, got)
			}
		}
	}
	p.Want("dora", "shop|2|1|0.333|1|120.0|2||0.5|0|0", "project=shop")
	if got := p.Rows("app", "name=web"); !strings.Contains(got, "|gap||missed deploys: 2, between") {
		t.Errorf("the timeline has no gap: %s", got)
	}
}

// wantBlindSpots leaves out the last column, which goes by the real clock.
func wantBlindSpots(t *testing.T, p *fixture.Project) {
	t.Helper()
	const machine = "machine|far|unreachable: no shell answered|2026-02-01T04:00:00Z|"
	const unit = "unit|remote@far|unreachable: no shell answered|2026-02-01T05:00:00Z|"
	got := p.Rows("blind-spots")
	if strings.Count(got, ";") != 1 || !strings.HasPrefix(got, machine) || !strings.Contains(got, "; "+unit) {
		t.Errorf("blind-spots: %s", got)
	}
}

func TestEveryFormOfATime(t *testing.T) {
	now := time.Date(2026, 1, 8, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for want, forms := range map[string][]string{
		"2026-01-07T10:00:00Z": {
			"24h", "1d", "-24h", "1440m", " 23h60m ago",
			"2026-01-07 12:00", "2026-01-07T12:00:00", "2026-01-07t10:00:00.5z",
			"2026-01-07 10:00 UTC", "2026-01-07 11:00:00 +01:00", "2026-01-07T05:00-0500", "2026-01-07 12:00:00+02",
		},
		"2026-01-01T10:00:00Z": {"7d", "1w", "6d24h"},
		"2026-01-06T22:00:00Z": {"2026-01-07", "yesterday"},
		"":                     {"", "7", "d", "01/02/2026", "2026-13-01", "soon", "10:00", "nand", "6M", "0"},
	} {
		for _, text := range forms {
			at, err := queries.ParseTime(text, now)
			if got := at.UTC().Format(time.RFC3339); want == "" && err == nil || want != "" && got != want {
				t.Errorf("%q is %s (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestEveryViewAndColumnIsDescribed(t *testing.T) {
	p := fixture.New(t)
	var described []string
	byName := func(a, b queries.View) int { return strings.Compare(a.Name, b.Name) }
	for _, view := range slices.SortedFunc(slices.Values(queries.Views()), byName) {
		for _, column := range view.Columns {
			described = append(described, view.Name+"|"+column.Name)
			if len(view.Description) < 5 || len(column.Description) < 5 {
				t.Errorf("%s.%s has no description", view.Name, column.Name)
			}
		}
		testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), "select * from "+view.Name)
	}
	const everyColumn = `select v.name, c.name from sqlite_schema v, pragma_table_info(v.name) c
		where v.type = 'view' and v.name not glob 'internal_*' order by v.name, c.cid`
	p.Want(everyColumn, strings.Join(described, "; "))
}

func TestVerdictsAndApplicationsAsTheyWere(t *testing.T) {
	p := eventfulDay(t)
	then := time.Date(2026, 2, 1, 1, 30, 0, 0, time.UTC)
	const query = `select id, verdict from units where machine = 'localhost'
		union all select name, live_revision || health || sync from applications where cluster = 'prod' order by 1`
	const want = "broken@localhost|pass; flappy@localhost|fail; search|1HealthySynced; web|1DegradedSynced"
	if got := p.RowsAt(then, query); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
