package queries_test

import (
	"os"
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
	web, staging, search := testbed.NewApp("web"), testbed.NewApp("web").Deploy("2"), testbed.NewApp("search").Deploy("1")
	web.Project, web.Now = "shop", p.Now.Add(-time.Hour)
	for hour, present := range []string{"flappy broken up", "broken up", "flappy broken", "up", "flappy up", "flappy"} {
		for _, name := range []string{"flappy", "broken", "up"} {
			if _ = os.Remove(p.Path(name)); strings.Contains(present, name) {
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

func TestKnownAnswers(t *testing.T) {
	p := eventfulDay(t)
	answers := map[string]struct {
		parameters []string
		want       string
	}{
		"changes": {[]string{"since=2026-02-01 02:10", "until=2026-02-01T02:20Z", "subject=broken*"},
			"2026-02-01T02:00:00Z|2026-02-01T03:00:00Z|2026-02-01T03:00:00Z|verdict|broken@localhost|pass|fail|missing|"},
		"drift":    {[]string{"machine=localhost"}, "broken@localhost|drifted|fail|missing|2026-02-01T03:00:00Z|2026-02-01T05:00:00Z"},
		"flapping": {[]string{"at_least=4"}, "flappy@localhost|4|2026-02-01T01:00:00Z|2026-02-01T04:00:00Z"},
		"as-of": {[]string{"at=2026-02-01 01:30"}, "application|prod/argocd/search|||1|Healthy|Synced|2026-02-01T00:00:00Z|2026-02-01T03:00:00Z; " +
			"application|prod/argocd/web|||1|Degraded|Synced|2026-02-01T01:00:00Z|2026-02-01T01:00:00Z; " +
			"application|staging/argocd/web|||2|Healthy|Synced|2026-02-01T00:00:00Z|2026-02-01T05:00:00Z; " +
			"unit|api|fail|Synced, Progressing at 1||||2026-02-01T01:00:00Z|2026-02-01T02:00:00Z; " +
			"unit|broken@localhost|pass|||||2026-02-01T00:00:00Z|2026-02-01T02:00:00Z; " +
			"unit|flappy@localhost|fail|missing||||2026-02-01T01:00:00Z|2026-02-01T01:00:00Z; " +
			"unit|remote@far|pass|||||2026-02-01T00:00:00Z|2026-02-01T01:00:00Z"},
		"blast-radius":   {[]string{"id=broken"}, "api|application||failed|broken@localhost; edge@localhost|task|localhost|undeployed|api"},
		"unhealthy-apps": {nil, "prod|argocd|search|Degraded|Synced|2026-02-01T04:00:00Z|1|"},
		"stuck-apps":     {nil, "prod|argocd|web|2026-02-01T04:00:00Z|3|4|OutOfSync|Healthy|1"},
		"failed-syncs":   {nil, "2026-02-01T03:31:00Z|prod|argocd|web|Failed|4|hook failed|automated|0"},
		"manual-deploys": {nil, "2026-02-01T02:32:00Z|prod|argocd|web|3|successfully synced (all tasks run)|on-call"},
		"cluster-skew":   {nil, "web|prod|3|staging|2"},
		"dora":           {nil, "default|2|0|0.0|1||0; shop|2|1|0.333|1|120.0|2"},
	}
	for _, q := range queries.Catalogue("") {
		answer, known := answers[q.Name]
		if known {
			p.Want(q.Name, answer.want, answer.parameters...)
		} else if q.Name != "blind-spots" {
			t.Errorf("%s has no known answer", q.Name)
		}
		if q.Name != "blast-radius" && p.Rows(q.Name) == "" {
			t.Errorf("%s finds nothing without parameters", q.Name)
		}
	}
	// Its last column goes by the real clock.
	if got := p.Rows("blind-spots"); strings.Count(got, ";") != 1 || !strings.HasPrefix(got, "machine|far|unreachable: no shell answered|2026-02-01T04:00:00Z|") ||
		!strings.Contains(got, "; unit|remote@far|unreachable: no shell answered|2026-02-01T05:00:00Z|") {
		t.Errorf("blind-spots: %s", got)
	}
	if got := p.Rows("flapping", "at_least=1"); strings.Contains(got, "remote") {
		t.Errorf("unknowns were taken for changes: %s", got)
	}
	if p.Rows("changes", "since=2026-02-01", "until=2026-02-01", "kind=health") == "" || p.Rows("changes", "since=today", "until=today", "kind=health") == "" {
		t.Error("one date at both ends finds nothing")
	}
	p.Want("stuck-apps", "", "longer_than=3h")
	p.Want("dora", "shop|1|1|0.5|1||2", "label=team", "since=4h")
	p.Want("blast-radius", "edge@localhost|task|localhost|undeployed|api", "id=web")
}

func TestEverySpellingOfATime(t *testing.T) {
	now := time.Date(2026, 1, 8, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for want, spellings := range map[string][]string{
		"2026-01-07T10:00:00Z": {"24h", "1d", "-24h", "1440m", " 23h60m ago", "2026-01-07 12:00", "2026-01-07T12:00:00", "2026-01-07t10:00:00.5z",
			"2026-01-07 10:00 UTC", "2026-01-07 11:00:00 +01:00", "2026-01-07T05:00-0500", "2026-01-07 12:00:00+02"},
		"2026-01-01T10:00:00Z": {"7d", "1w", "6d24h"},
		"2026-01-06T22:00:00Z": {"2026-01-07", "yesterday"},
		"":                     {"", "7", "d", "01/02/2026", "2026-13-01", "soon", "10:00", "nand", "6M", "0"},
	} {
		for _, text := range spellings {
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
	for _, view := range queries.Views() {
		for _, column := range view.Columns {
			if described = append(described, view.Name+"|"+column.Name); len(view.Description) < 5 || len(column.Description) < 5 {
				t.Errorf("%s.%s has no description", view.Name, column.Name)
			}
		}
		testbed.Run(t, "sqlite3", "-readonly", p.Store.Path(), "select * from "+view.Name)
	}
	p.Want(`select v.name, c.name from sqlite_schema v, pragma_table_info(v.name) c where v.type = 'view' order by v.rowid, c.cid`, strings.Join(described, "; "))
}
