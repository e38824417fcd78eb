package server

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/cd"
)

func submit(box, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS("[name='"+box+"']"), text+kb.Enter)
}

func valueOf(box string) string { return `document.querySelector("[name='` + box + `']").value` }

func (b browser) movesTo(zone string) {
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
	testbed.Must(b.t, err)
}

func TestTimesAreInTheReadersZoneThroughout(t *testing.T) {
	s := newSiteWithGap(t)
	b := s.signedIn()
	b.movesTo("Asia/Tokyo")
	b.goes("From (Asia/Tokyo)", follow("nav a[href='/changes']"))
	b.goes("09:30:00 GMT+9", submit("since", "2026-01-05 09:30"))
	b.want(valueOf("since"), "2026-01-05 09:30:00")
	b.want(valueOf("until"), "")
	b.want("new URL(location).searchParams.get('since')", "2026-01-05T00:30:00Z")
	b.want("[...document.querySelectorAll('a')].find(a => a.text == 'Link to this stretch').search.includes('until=2')",
		"true")

	b.goes("since (Asia/Tokyo)", chromedp.Navigate(s.url+"/sql?name=changes"))
	b.goes("GMT+9", submit("p.since", "2026-01-05 09:30"))
	b.goes("GMT+9", follow("main button"))
	b.want(valueOf("p.since"), "2026-01-05 09:30:00")
	b.want(valueOf("p.until"), "")

	utc := regexp.MustCompile(`\d\d:\d\d:\d\d( UTC|Z).*`)
	paths := []string{"/sql?name=changes&p.since=9d", "/unit?id=up@web1", "/machine?name=web1", "/changes"}
	for _, path := range paths {
		b.goes("", chromedp.Navigate(s.url+path))
		const shown = "document.body.innerText + [...document.querySelectorAll('svg title')].map(e => e.textContent)"
		if found := utc.FindString(b.value(shown)); found != "" {
			t.Errorf("%s shows %s", path, found)
		}
	}

	b.movesTo("America/New_York") // where 01:30 came twice that night
	for _, moment := range []string{"2025-11-02T05:30:00Z", "2025-11-02T06:30:00Z"} {
		b.goes("", chromedp.Navigate(s.url+"/changes?since="+moment))
		b.want(valueOf("since"), "2025-11-02 01:30:00")
		b.goes("", follow("main button"))
		b.want("new URL(location).searchParams.get('since')", moment)
	}
}

func TestTheSQLPageAsksForWhatAQueryNeeds(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:123456789012:cluster/Production"
	s := newSite(t).fill()
	app := testbed.NewApp("web")
	app.Now = s.Now.Add(-10 * time.Minute)
	s.See(arn, app.Deploy("1").Compare("2", "OutOfSync").Attempt("2", "Failed", "only in production", ""))
	s.Write("queries/my own report.sql", "-- Mine.\nselect 'for ' || :whom as answer")
	s.Service = service.Over(s.Store, service.Config{Manifest: s.Path("state.yaml")})
	b := s.signedIn()

	b.goes("Saved queries", follow("nav a[href='/sql']"))
	testbed.Must(t, chromedp.Do(b.ctx,
		chromedp.SendKeys(chromedp.CSS("textarea"), "select upper(:who) || ':not' || :who -- :nor")))
	b.goes("who", follow("main button"))
	b.want("[...document.querySelectorAll('input[name^=p]')].map(box => box.name)", "p.who")
	b.doesNotShow("has no value")
	b.goes("ME:notme", submit("p.who", "me"))

	b.goes("Mine.", follow("a[href='/sql?name=my%20own%20report']"))
	b.goes("for you", submit("p.whom", "you"))

	b.goes("", follow("a[href='/sql?name=problems']"))
	b.want(`[...document.querySelector("[name='p.cluster']").list.options].map(o => o.value)`, arn+",prod")
	b.goes("only in production", submit("p.cluster", arn))

	const large = "with n(i) as (select 1 union all select i+1 from n limit 20) select hex(zeroblob(450000)) from n"
	b.goes("20 rows", chromedp.Navigate(s.url+"/sql?sql="+url.QueryEscape(large)))
	b.goes("passes the limit of 16 MiB", follow("a[href*='format=csv']"))
	b.want("document.contentType", "text/html")
	b.goes("20 rows", follow("main a[href^='/sql?']"))
}

func TestThePackageSearchIsExact(t *testing.T) {
	s := newSite(t)
	s.Load("facts: {machine: [old, new]}\nmachines:\n  " + s.DebianMachine("old") + "\n  " + s.DebianMachine("new"))
	s.Install("old", map[string]string{"shop": "1.0"})
	s.Install("new", map[string]string{"shop": "2.0", "shop-docs": "1.0"})
	s.Gather()
	b := s.signedIn()
	const found = `[...document.querySelectorAll('.result tbody tr')]
		.map(row => row.cells[0].innerText + ' ' + row.cells[1].innerText)`
	b.goes("Packages", chromedp.Navigate(s.url+"/packages?below=2.0"))
	b.goes("", submit("name", "Shop"))
	b.want(found, "old shop")
	b.goes("", follow("main p a[href^='/packages?']"))
	b.want(found, "old shop,new shop-docs")
}

func TestAComparisonShowsBothSides(t *testing.T) {
	a, z := "first."+strings.Repeat("long-name.", 6)+"com", "second."+strings.Repeat("long-name.", 6)+"com"
	s := newSite(t)
	s.Load("facts: {machine: all}\nmachines:\n  " + s.DebianMachine(a) + "\n  " + s.DebianMachine(z))
	key := strings.Repeat("long-key", 20)
	s.Install(a, map[string]string{key: "1." + strings.Repeat("1", 100)})
	s.Install(z, map[string]string{key: "2." + strings.Repeat("2", 100)})
	s.Gather()
	b := s.signedIn()
	b.goes("long-key", chromedp.Navigate(s.url+"/compare?a="+a+"&b="+z))
	for _, width := range []int64{1280, 390} {
		testbed.Must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)))
		b.want(`[...document.querySelectorAll('th, td')]
			.filter(cell => cell.getBoundingClientRect().right > innerWidth).length`, "0")
		b.photograph(fmt.Sprintf("compare-%d.png", width))
	}
}

func TestAMachinesChangesAndHoldsAreCounted(t *testing.T) {
	s := newSite(t)
	var names []string
	for i := range 21 {
		names = append(names, fmt.Sprint("n", i))
	}
	s.Load(`resources: {t: {type: task, command: "true", completion_check: "false", for_each: [` +
		strings.Join(names, ", ") + `]}}`)
	s.Observe()
	total := s.Rows("select count(*) from changes where machine = 'localhost' and kind <> 'manifest'")
	b := s.signedIn()
	b.goes("1 to 10 of "+total, chromedp.Navigate(s.url+"/machine?name=localhost"))
	b.goes("11 to 20 of "+total, follow("a[rel=next][href*='changes=']"))

	units := strings.Fields(s.Rows("select group_concat(id, ' ') from units"))
	_, err := s.Service.Hold(t.Context(), service.HoldOptions{Subjects: units, For: "1h", Reason: "repairs"})
	testbed.Must(t, err)
	for _, path := range []string{"/", "/plan"} {
		b.goes("1 to 20 of 21", chromedp.Navigate(s.url+path))
		b.goes("21 to 21 of 21", follow("section.plain a[rel=next]"))
	}
}

func TestARoleWithAnUnreachableMachineIsNeverAllRight(t *testing.T) {
	s := newSite(t)
	s.Load(`
machines:
  web1: {transport: local, roles: [web]}
  web2: {exec: [sh, -c, 'test ! -e down && exec "$@"', sh], roles: [web]}
resources: {up: {type: task, machine: all, completion_check: "true"}}`)
	s.Observe()
	b := s.signedIn()
	const saysAllRight = "/all right/i.test(document.querySelector('details.group').textContent)"
	b.want(saysAllRight, "true")
	s.Write("down", "")
	s.Later(time.Second)
	s.Observe()
	b.goes("1 unseen", chromedp.Reload())
	b.want(saysAllRight, "false")
}

func TestNoPageAdvisesAFlag(t *testing.T) {
	s := newSite(t)
	s.Load(`
machines: {a: {transport: local}, b: {transport: local}}
clusters: {prod: {from: empty.json}}
resources:
  first: {type: task, machine: a, command: "true"}
  second: {type: task, machine: b, command: "true", depends_on: [first]}
  app: {type: application, cluster: prod, name: web}
  own: {type: task, machine: a, completion_check: "echo try --harder; false"}`)
	s.Write("empty.json", testbed.Listing())
	_, _ = cd.Observe(t.Context(), s.Store, cd.Cluster{Name: "prod", From: s.Path("empty.json")})
	s.Observe()
	pages := map[string]string{
		"/":                                   "set require_apps: false",
		"/problems":                           "try --harder",
		"/changes":                            "set require_apps: false",
		"/units":                              "",
		"/unit?id=app":                        "",
		"/applications":                       "",
		"/plan?machine=b":                     "first@a is outside the chosen",
		"/plan?machine=a&machine=!a":          "leaves no machine",
		"/plan?no-cascade=true":               "no-cascade",
		"/sql?sql=select+:who&p.who=":         "has no value",
		"/sql?sql=select+*+from+applications": "set require_apps: false",
		"/sql/download?format=csv&name=app":   "needs the parameter name",
	}
	for _, query := range s.Service.SavedQueries() {
		if query.Name == "blind-spots" || strings.Contains(fmt.Sprint(query.Notes, query.Parameters), " -") {
			pages["/sql?name="+query.Name] = query.Description
		}
	}
	b := s.signedIn()
	flag := regexp.MustCompile(`.*\s(--[a-z]|-[a-z]\b).*`)
	for path, text := range pages {
		b.goes(text, chromedp.Navigate(s.url+path))
		shown := b.value("document.body.innerText + [...document.querySelectorAll('label, a')].map(e => e.title)")
		if found := flag.FindString(strings.ReplaceAll(shown, "try --harder", "")); found != "" {
			t.Errorf("%s says: %s", path, found)
		}
	}
}
