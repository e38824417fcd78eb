package server

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories"
	"github.com/state/state/observers/poll"
)

// link returns where the first link with a text leads.
func (s *site) link(path, text string) string {
	s.t.Helper()
	_, reply := s.request("GET", path, "", token)
	match := regexp.MustCompile(`<a href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text)).FindStringSubmatch(reply)
	if match == nil {
		s.t.Fatalf("%s has no link %q", path, text)
	}
	from, _ := url.Parse(path)
	to, _ := from.Parse(strings.NewReplacer("&amp;", "&", "&#43;", "+").Replace(match[1]))
	return to.String()
}

func TestNoListIsCutSilently(t *testing.T) {
	s := newSite(t)
	s.Load(`resources: {flips: {type: task, completion_check: "test -e on && rm on || ! touch on"},
  bad: {type: task, completion_check: "false", for_each: [a, b, c, d, e, f, g]}}`)
	app := testbed.NewApp("busy")
	for round := range 24 {
		s.Observe()
		for i := range 5 {
			app.Deploy(fmt.Sprint(round, "-", i))
		}
		s.See("prod", app)
	}
	s.wantPage(200, s.link("/unit?id=flips@localhost", "Next"), "21 to 24 of 24")
	s.wantPage(200, s.link("/application?key=1", "Next"), "101 to 121 of 121")
	s.wantPage(200, s.link("/", "And 2 more"), "6 to 7 of 7")
	many := "/sql?sql=" +
		url.QueryEscape("with n(i) as (select 1 union all select i+1 from n limit 600) select '='||i x from n")
	s.wantPage(200, s.link(many, "Next"), "501 to 600 of 600")
	s.wantPage(200, s.link(many, "CSV"), "'=599\n'=600\n")
	s.wantPage(200, s.link(many, "JSON"), `"=600"`)
}

func TestLinksHoldForAnyClustersName(t *testing.T) {
	s := newSite(t)
	for _, cluster := range []string{"admin@kubernetes", "arn:aws:eks:eu-west-1:1234:cluster/shop,eu"} {
		s.See(cluster, testbed.NewApp("web").Deploy("1"))
		s.See(cluster, testbed.NewApp("web").Deploy("1").Deploy("2"))
		s.wantPage(200, s.link("/changes", cluster+"/argocd/web"), "what CD last looked at")
		s.wantPage(200, "/applications?cluster=+"+url.QueryEscape(strings.ToUpper(cluster)),
			`<span class="soft">1</span>`)
	}
}

func TestChangesShowTheirGapsAndALinkKeepsItsStretch(t *testing.T) {
	s := newSite(t)
	app := testbed.NewApp("web")
	app.Now = time.Now().Add(-3 * time.Hour).UTC().Truncate(time.Second)
	s.See("prod", app.Deploy("0"))
	for i := range 12 {
		app.Deploy(fmt.Sprint(i + 1))
	}
	s.See("prod", app)
	s.wantPage(200, "/changes?since=1d", "2 deploys of")
	if _, reply := s.request("GET", "/changes?until=2020-01-01", "", token); strings.Contains(reply, "Gaps") {
		t.Error("a gap shows outside its stretch")
	}
	s.wantPage(200, "/changes?since=2026-07-01+12:00&tz=Europe/Paris",
		`name="since" size="20" value="2026-07-01T10:00:00Z"`)
	s.wantPage(200, "/changes?since=soon", "is not a time")
	if link := s.link("/sql?name=changes", "Link to this result"); strings.Count(link, "Z") != 2 {
		t.Errorf("the link %s doesn't pin the defaults", link)
	}
}

func TestAShortFailureIsDrawnLast(t *testing.T) {
	s := newSite(t)
	s.Later(-100 * time.Hour)
	s.Load(`resources: {conf: {type: file, path: conf, content: "a\n", keep_diffs: true}}`)
	s.Write("conf", "a\n")
	s.Observe()
	s.Later(100 * time.Hour)
	s.Observe()
	s.Write("conf", "by hand\n")
	s.Observe()
	s.wantPage(200, "/unit?id=conf@localhost", "by hand")
	_, reply := s.request("GET", "/unit?id=conf@localhost", "", token)
	bars := regexp.MustCompile(`<svg class="([\w ]+)" x="([\d.]+)%`).FindAllString(reply, -1)
	if len(bars) == 0 || bars[len(bars)-1] != `<svg class="bad" x="98.50%` {
		t.Errorf("the bars are %q", bars)
	}
}

func TestErrorsNameWhatIsOnThePage(t *testing.T) {
	s := newSite(t).fill()
	s.wantPage(200, "/sql?name=blast-radius&p.id=noisey", "did you mean noisy")
	s.wantPage(200, "/sql?name=blast-radius&p.id=after", "0 rows")
	s.wantPage(200, "/sql?name=blast-radius&p.id=", "needs the parameter id: ")
	s.wantPage(200, "/sql?name=blast-radius", `name="p.id"`)
	s.wantNot("/sql?name=blast-radius", `role="alert"`)
	s.wantPage(200, "/plan?operation=update&no-cascade=true", "“no-cascade”")
	s.wantPage(404, "/machine?name=localhots", "did you mean localhost")
}

func TestASlowReadingIsCachedOnlyWhileItIsRefreshed(t *testing.T) {
	reads := 0
	k := cache[int]{read: func(context.Context) (int, error) {
		time.Sleep(time.Millisecond)
		reads++
		return reads, nil
	}}
	want := func(value int) {
		t.Helper()
		if got, _ := k.get(t.Context()); got.value != value {
			t.Errorf("got reading %d, want %d", got.value, value)
		}
	}
	want(1)
	want(2)
	k.last.at = time.Time{}
	k.refresh(t.Context(), "mark", time.Hour)
	want(3)
	k.last.at = time.Now().Add(-maxCacheAge)
	want(4)
}

func TestAMachinesPageShowsItsGatheredFacts(t *testing.T) {
	s := newSite(t)
	s.Load("facts: {machine: [f1, f2]}\nmachines:\n  " + s.DebianMachine("f1") + "\n  " + s.DebianMachine("f2"))
	s.Install("f1", map[string]string{"openssl": "3.0.1"})
	s.Install("f2", map[string]string{"openssl": "3.0.2"})
	s.Gather()
	page := s.link("/machines", "f1")
	s.wantPage(200, page, strings.TrimSpace(testbed.Run(t, "uname", "-r")))
	s.wantPage(200, page, `<dt>cpus</dt><dd class="value">`+s.Rows(
		`select value from facts where machine = 'f1' and name = 'cpus'`)+"</dd>")
	s.wantPage(200, s.link(page, "packages"), "3.0.1")
	s.wantPage(200, "/compare?a=f1&b=f2", "3.0.2")
}

func TestAMachinesVulnerabilitiesLeadToTheirExposure(t *testing.T) {
	s := newSite(t)
	testbed.WriteDisguise(t, s.Path("host"))
	s.Write("web/os-release", "ID=debian\nVERSION_ID=12\n")
	s.Write("web/boot_id", "1\n")
	s.Install("web", map[string]string{"ssh": "1.0"})
	s.Write("osv/1.json", testbed.Advisory("DSA-<1>", "", "Debian:12/ssh fixed=1.1"))
	s.Load(fmt.Sprintf("advisories: {from: osv}\nfacts: {machine: web}\nmachines: {web: {exec: [%s, %s]}}",
		s.Path("host"), s.Path("web")))
	s.Gather()
	s.wantPage(200, "/machine?name=web", "not read yet")
	_, err := poll.Now(t.Context(), s.Store, observers.Request{}, advisories.Observer{})
	testbed.Must(t, err)
	s.wantPage(200, s.link("/machine?name=web", "DSA-&lt;1&gt;"), "<title>exposed")
	s.wantPage(200, s.link("/machines", "Vulnerabilities"), "Debian:12")
	s.wantPage(200, "/exposure?cve=CVE-2026-9999", "no advisory names it")
}
