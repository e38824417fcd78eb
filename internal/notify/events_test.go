package notify_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/cd"
)

func TestARolloutIsAProblemOnlyAfterItsGrace(t *testing.T) {
	p := newPager(t, `
notify: [{webhook: HOOK}]
clusters: {prod: {from: listing.json, grace: 30m}}
resources: {web: {type: application, name: web}}`)
	web := healthyApp("web")
	p.seeAfter(0, web)
	for _, step := range []struct {
		after        time.Duration
		health, news string
	}{
		{time.Minute, "Progressing", ""},
		{29 * time.Minute, "Progressing", ""},
		{time.Minute, "Progressing", "began stuck web Progressing+"},
		{time.Minute, "Missing", "changed unhealthy web Missing"},
		{time.Minute, "Degraded", "changed unhealthy web Degraded"},
		{time.Minute, "Progressing", ""},
		{time.Minute, "Degraded", ""},
		{time.Minute, "Suspended", "ended stuck web+"},
		{time.Hour, "Suspended", ""},
		{time.Minute, "Progressing", ""},
	} {
		web.Health = step.health
		p.seeAfter(step.after, web)
		p.wantNews(step.news)
	}
	p.Later(time.Hour) // it may well have ended since it was seen
	p.Want("select count(*) from problems where not unseen", "0")
}

func TestASubjectThatIsStillWrongNeverEnds(t *testing.T) {
	p := newPager(t, "{notify: [{webhook: HOOK, kinds: [unhealthy]}], resources: {}}")
	web := healthyApp("web")
	web.Health = "Degraded"
	p.seeAfter(0, web)
	p.wantNews("began unhealthy web Degraded")
	web.Health = "Progressing"
	p.seeAfter(time.Minute, web)
	p.wantNews("")
	p.seeAfter(15*time.Minute, web)
	p.wantNews("changed stuck web Progressing")
	web.Health = "Healthy"
	p.seeAfter(time.Minute, web)
	p.wantNews("ended unhealthy web")
}

func TestFlappingMutesNoOtherKind(t *testing.T) {
	p := newPager(t, oneReceiver)
	web := healthyApp("web")
	for range 5 {
		for _, web.Health = range []string{"Degraded", "Healthy"} {
			p.seeAfter(time.Minute, web)
			p.notify()
		}
	}
	if heard := p.heard(); strings.Count(heard, "began") != 3 || strings.Count(heard, "ended") != 2 {
		t.Errorf("want three beginnings and two ends: %s", heard)
	}
	p.seeAfter(time.Minute, web.Attempt(testbed.Commit("a"), "Failed", "no room", ""))
	p.wantNews("changed failed-sync web Failed")
}

func TestOnlyAPolicysNewOffendersAreNews(t *testing.T) {
	p := newPager(t, `
notify: [{webhook: HOOK}]
resources:
  main: {type: query, sql: "select name, resources from applications where target_revision <> 'main'"}`)
	var apps []*testbed.App
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		apps = append(apps, healthyApp(name))
		apps[len(apps)-1].Target = "old"
	}
	judge := func(want string) {
		t.Helper()
		p.seeAfter(time.Minute, apps...)
		p.Observe()
		p.wantNews(want)
	}
	apps[4].Target = "main"
	judge("began failing main@localhost a 1 b 1 c 1 d 1")
	apps[0].Resources = 2
	judge("")
	apps[3].Target, apps[4].Target = "main", "old" // which leaves the detail as it is
	judge("changed failing main@localhost e 1")
	apps[3].Target = "old"
	judge("changed failing main@localhost d 1")
	for _, app := range apps {
		app.Target = "main"
	}
	judge("ended failing main@localhost")
}

func TestAnEffectThatOutlivesItsCauseIsNews(t *testing.T) {
	p := newPager(t, `
notify: [{webhook: HOOK}]
resources:
  db: {type: task, completion_check: "test -e db"}
  web: {type: task, completion_check: "test -e web", depends_on: [db]}`)
	p.Observe()
	p.wantNews("began failing db@localhost+")
	p.Write("db", "")
	p.Observe()
	p.wantNews("began failing web@localhost, ended failing db@localhost")
}

func TestReceiversChooseAppsByClusterProjectAndLabels(t *testing.T) {
	for filters, want := range map[string]string{
		"cluster: 'arn:*'":                "began unhealthy c Degraded",
		"cluster: prod, project: 'sh*'":   "began unhealthy a Degraded; began cluster prod",
		"selector: 'tier in (db)'":        "began unhealthy b Degraded; began cluster prod",
		"project: none":                   "",
		"machine: localhost, project: no": "began failing x@localhost",
	} {
		p := newPager(t, "notify: [{webhook: HOOK, "+filters+"}]\n"+
			"resources: {x: {type: task, completion_check: 'false'}}")
		a, b, c := healthyApp("a"), healthyApp("b"), healthyApp("c")
		a.Project, b.MoreLabels = "shop", `"tier": "db",`
		a.Health, b.Health, c.Health, c.Now = "Degraded", "Degraded", "Degraded", p.Now
		p.Observe()
		p.seeAfter(0, a, b)
		p.See("arn:aws/eu", c)
		first, _, hasCluster := strings.Cut(want, "; ")
		p.wantNews(first)

		_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{Name: "prod", From: p.Path("none")})
		testbed.Must(t, err)
		p.notify()
		if heard := p.heard(); strings.HasPrefix(heard, "began cluster prod") != hasCluster {
			t.Errorf("%s: of a cluster that is down, it heard %q", filters, heard)
		}
	}
}

func TestProblemsKeepTheirHistory(t *testing.T) {
	p := newPager(t, "resources: {}")
	web := healthyApp("web")
	start := p.Now
	for _, web.Health = range []string{"Healthy", "Missing", "Degraded", "Healthy", "Degraded"} {
		p.seeAfter(time.Minute, web)
		p.notify()
	}
	p.Want("select detail, substr(since, 15, 2), substr(ended_at, 15, 2) from problem_history order by since",
		"Missing|02|03; Degraded|03|04; Degraded|05|")
	for minute, want := range []string{"", "", "Missing", "Degraded", "", "Degraded"} {
		at := start.Add(time.Duration(minute)*time.Minute + time.Second)
		if got := p.RowsAt(at, "select detail from problems"); got != want {
			t.Errorf("at minute %d: %q, want %q", minute, got, want)
		}
	}
	_, err := upkeep.Prune(t.Context(), p.Store, nil, upkeep.PruneOptions{Before: p.Store.Now()})
	testbed.Must(t, err)
	p.Want("select detail, ended_at from problem_history", "Degraded|")
}

func TestWhatIsStillWrongIsNewsWhenAHoldExpires(t *testing.T) {
	p := newPager(t, oneReceiver)
	web, api := healthyApp("web"), healthyApp("web-api")
	web.Health, api.Health = "Degraded", "Degraded"
	p.seeAfter(0, web)
	p.wantNews("began unhealthy web Degraded")
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		_, _, err := ledger.SetHold(tx, "prod/argocd/web*", "migration", 10*time.Minute)
		return err
	}))
	p.seeAfter(time.Minute, web, api)
	p.wantNews("")
	during := p.Now
	p.seeAfter(9*time.Minute, web, api)
	p.wantNews("began unhealthy web Degraded, began unhealthy web-api Degraded")
	p.Want("select old, new, not_after from changes where kind = 'hold'",
		"|held|2026-02-01T00:00:00Z; held|expired|2026-02-01T00:10:00Z")
	if got := p.RowsAt(during, "select distinct held_until from problems"); got != "2026-02-01T00:10:00Z" {
		t.Errorf("during the hold, held_until was %q", got)
	}
}

const machineThatComesAndGoes = `
notify: [{webhook: HOOK}]
machines: {web1: {exec: [sh, -c, 'test -e down && exit 255; exec "$@"', sh]}}
`

func TestAMachineThatFlapsHidesNoEndOfItsUnits(t *testing.T) {
	p := newPager(t, machineThatComesAndGoes+
		`resources: {site: {type: task, machine: web1, completion_check: "! test -e bad"}}`)
	for range 3 {
		p.Write("down", "")
		p.Observe()
		p.notify()
		testbed.Must(t, os.Remove(p.Path("down")))
		p.Observe()
		p.notify()
	}
	p.heard()
	p.Write("bad", "")
	p.Observe()
	p.wantNews("began drift site@web1")
	testbed.Must(t, os.Remove(p.Path("bad")))
	p.Observe()
	p.wantNews("ended drift site@web1")
}

func TestAHoldDoesNotRestartAReceiversWait(t *testing.T) {
	p := newPager(t, "{notify: [{webhook: HOOK, for: 5m}], resources: {}}")
	web := healthyApp("web")
	web.Health = "Degraded"
	p.seeAfter(0, web)
	p.wantNews("")
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		_, _, err := ledger.SetHold(tx, "prod/argocd/web", "migration", 10*time.Minute)
		return err
	}))
	p.wantNews("")
	p.seeAfter(10*time.Minute, web)
	p.wantNews("began unhealthy web Degraded")
}
