package cd_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

// seeEdited observes an app a minute later, with pairs of old and new text replaced in its object.
func seeEdited(t *testing.T, p *fixture.Project, app *testbed.App, edits ...string) *cd.Report {
	p.Later(time.Minute)
	app.Now = p.Now
	return seeText(t, p, cd.Cluster{}, strings.NewReplacer(edits...).Replace(testbed.Listing(app)))
}

func TestEachEditOfASpecIsAChangeAndASpan(t *testing.T) {
	const automated = `{"automated": {"selfHeal": true}}`
	for _, c := range []struct{ field, from, to, old, new string }{
		{"automated", automated, `{"automated": {"selfHeal": true, "enabled": false}}`, "1", "0"},
		{"self_heal", automated, `{"automated": {}}`, "1", "0"},
		{"prune", automated, `{"automated": {"selfHeal": true, "prune": true}}`, "0", "1"},
		{"target_revision", `"main"`, `"v2"`, "main", "v2"},
		{"path", "apps/web", "apps/shop", "apps/web", "apps/shop"},
		{"project", `"default"`, `"pay"`, "default", "pay"},
		{"labels", `"shop"}`, `"pay"}`, `{"team":"shop"}`, `{"team":"pay"}`},
		{
			"repo_url", "https://git.example.com", "https://bot:hunter22@example.com",
			"https://git.example.com/deploy.git", "https://example.com/deploy.git",
		},
	} {
		p := fixture.New(t)
		web := testbed.NewApp("web").Deploy(a)
		seeEdited(t, p, web)
		before := p.Now
		seeEdited(t, p, web, c.from, c.to)
		seeEdited(t, p, web, c.from, c.to)

		field := "'" + c.field + "'"
		p.Want("select count(*) from changes where kind = 'spec' and detail = "+field, "1")
		p.Want("select value, ended_at is null from application_history where field = "+field+" order by first_seen",
			c.old+"|0; "+c.new+"|1")
		if got := p.RowsAt(before, "select "+c.field+" from applications"); got != c.old {
			t.Errorf("%s was %s, want %s", c.field, got, c.old)
		}
	}
}

func TestADeployStaysWithTheTeamThatMadeIt(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a).Deploy(b)
	seeEdited(t, p, web)
	seeEdited(t, p, web.Deploy(c), `"shop"}`, `"pay"}`)
	p.Later(time.Hour)
	p.Want("select labels ->> 'team' from deploys order by history_id", "shop; shop; pay")
	for team, want := range map[string]string{"shop": "default|2|", "pay": "default|1|"} {
		if got := p.Rows("dora", "selector=team="+team); !strings.HasPrefix(got, want) {
			t.Errorf("%s has %s", team, got)
		}
	}
}

func TestAProblemNamesTheResourceThatIsWrong(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a)
	web.Resources = 2
	web.Health = "Degraded"
	seeEdited(t, p, web, `"web-1", "status": "Synced", "health": {"status": "Healthy"}`,
		`"web-1", "status": "Synced", "health": {"status": "Degraded"}`)
	p.Want("select kind, resource_namespace, resource, sync, health, requires_pruning from application_resources",
		"Deployment|web|web-1|Synced|Degraded|0")
	p.Want("select detail like '%web-1%' from problems where kind = 'unhealthy'", "1")

	web.MoreStatus = `"resourceHealthSource": "appTree",`
	seeEdited(t, p, web, `, "health": {"status": "Healthy"}}`, `}`)
	p.Want("select count(*) from application_resources", "0")
	p.Want("select detail like '%controller.resource.health.persist%' from problems where kind = 'unhealthy'", "1")
}

func TestAnAppHasItsApplicationSet(t *testing.T) {
	p := fixture.New(t)
	const owned = `"ownerReferences": [{"kind": "ApplicationSet", "name": "shops"}], "name": "web"`
	listing := testbed.Listing(testbed.NewApp("web").Deploy(a), testbed.NewApp("api").Deploy(a))
	seeText(t, p, cd.Cluster{}, strings.Replace(listing, `"name": "web"`, owned, 1))
	p.Want("select name, owner from applications order by name", "api|; web|shops")
	if got := p.Rows("dora", "owner=shops"); !strings.HasPrefix(got, "default|1|") {
		t.Error(got)
	}
}

func TestUptimeCountsOnlyWhatWasWatched(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a)
	start := p.Now.Add(time.Minute)
	for minute := range 21 {
		web.Health = "Healthy"
		if minute >= 5 && minute < 10 {
			web.Health = "Degraded"
		}
		seeEdited(t, p, web)
	}
	since := "since=" + start.Format(time.RFC3339)
	p.Want("uptime", "prod|argocd|web|0.75|1.0", since)

	p.Later(10 * time.Hour)
	seeEdited(t, p, web)
	var uptime, watched float64
	_, err := fmt.Sscanf(p.Rows("uptime", since), "prod|argocd|web|%f|%f", &uptime, &watched)
	if err != nil || uptime > 0.85 || watched > 0.05 {
		t.Errorf("uptime %v of %v watched: %v", uptime, watched, err)
	}
}

func TestWhatTheHydratorDid(t *testing.T) {
	const status = `"sourceHydrator": {"lastComparedDryRevision": %q, "currentOperation": %s,
		"lastSuccessfulOperation": {"drySHA": %q, "hydratedSHA": %q}},`
	hydrating := []string{`"syncPolicy"`, `"sourceHydrator": {"drySource": {"path": "web"}}, "syncPolicy"`}
	for operation, want := range map[string]struct {
		problem   string
		hasLanded bool
	}{
		`{"phase": "Hydrated"}`:                      {"", true},
		`{"phase": "Hydrating"}`:                     {"", false},
		`{"phase": "Failed", "message": "no chart"}`: {"app-error", false},
	} {
		p := fixture.New(t)
		web := testbed.NewApp("web").Deploy(c)
		web.MoreStatus = fmt.Sprintf(status, b, operation, a, c)
		seen := seeEdited(t, p, web, hydrating...)
		p.Want("select kind from problems", want.problem)
		if got := landed(t, p, b, seen); (got == "live and Healthy") != want.hasLanded {
			t.Errorf("%s: %s", operation, got)
		}
	}
}

func TestARotatedSecretStaysOutOfMessages(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a)
	web.History[0] = strings.Replace(web.History[0], `"path"`,
		`"helm": {"parameters": [{"name": "db.password", "value": "the-old-password"}]}, "path"`, 1)
	web.MoreStatus = `"conditions": [{"type": "ComparisonError", "message": "login failed with the-old-password"}],`
	seeEdited(t, p, web)
	p.Want("select detail like '%login failed%', detail like '%old-password%' from problems", "1|0")
}

func TestAnImageThatChangesWithoutADeployIsASuspect(t *testing.T) {
	p := fixture.New(t)
	web := testbed.NewApp("web").Deploy(a)
	seeEdited(t, p, web)
	seeEdited(t, p, web, "shop/web:1", "shop/web:bad")
	p.Want("suspects", "1|2026-02-01T00:02:00Z|itself|images|prod/argocd/web|shop/web:1 → shop/web:bad", "subject=web")
}
