package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/cd"
)

// commitAt commits a file to the repository in the folder repo, and returns the commit.
func (s *site) commitAt(at time.Time, file string) string {
	s.Write("repo/"+file, at.String())
	git := []string{"GIT_COMMITTER_DATE=" + at.Format(time.RFC3339), "git", "-C", s.Path("repo"),
		"-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgsign=false"}
	testbed.Run(s.t, "env", append(git, "init", "--quiet", "--initial-branch=main")...)
	testbed.Run(s.t, "env", append(git, "add", ".")...)
	testbed.Run(s.t, "env", append(git, "commit", "--quiet", "--message", "Change "+file)...)
	return strings.TrimSpace(testbed.Run(s.t, "env", append(git, "rev-parse", "HEAD")...))
}

func (s *site) seeListing(cluster cd.Cluster, listing string) {
	s.Write("listing.json", listing)
	cluster.From = s.Path("listing.json")
	_, err := cd.Observe(s.t.Context(), s.Store, cluster)
	testbed.Must(s.t, err)
}

func TestTrendsShowTheirFiguresWhole(t *testing.T) {
	s := newSiteAfterRecordings(t)
	web := testbed.NewApp("web")
	web.Repo = s.Path("repo")
	web.Now = s.Now.Add(-3 * time.Hour)
	web.Deploy(s.commitAt(web.Now, "apps/web/a"))
	for i := range 3 {
		s.commitAt(web.Now.Add(time.Duration(i)*time.Minute), "apps/other/a") // which counts for no lead time
	}
	web.Now = s.Now.Add(-10 * time.Minute)
	web.Deploy(s.commitAt(web.Now, "apps/web/a"))
	s.seeListing(cd.Cluster{Name: "git", Git: true, GitLocal: true}, testbed.Listing(web))

	apps := s.deployedApps("shop", 1497)
	for _, app := range apps[:1001] {
		app.Now = s.Now.Add(-7 * day)
		app.History, app.NextID = nil, 0
		app.Deploy("0").Now = s.Now.Add(-10 * time.Minute)
		app.Deploy("1")
	}
	s.See("prod", apps...)

	b := s.signedIn()
	b.goes("Delivery by week", follow("nav a[href='/trends']"))
	b.wantTexts("[aria-label^='Deploys.'] g:nth-last-of-type(-n+2) .figure", "1,001 | 1,499")
	b.wantTexts("[aria-label^='Lead time'] g:last-of-type :is(title, .figure)", "Dec 21: 2 minutes | 2m")
	b.wantTexts("section:first-of-type figcaption", "Applications that weren't Healthy")
	b.wantFitAtBothWidths("trends")
	const overlapping = `[...document.querySelectorAll('svg.chart')].flatMap(chart => {
		const edge = chart.getBoundingClientRect(), texts = [...chart.querySelectorAll('.figure text')];
		const box = i => texts[i]?.getBoundingClientRect() ?? {left: edge.right};
		return texts.filter((_, i) => box(i).right > box(i + 1).left || box(i).top < edge.top);
	}).map(text => text.textContent).join()`
	if figures := b.value(overlapping); figures != "" {
		t.Errorf("on a phone, these are cut or run into the next: %s", figures)
	}
}

func TestALeadTimeHasAUnitThatFitsIt(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0s, 0 seconds", 1: "1s, 1 second", 119: "119s, 119 seconds", 150: "2.5m, 2.5 minutes",
		5400: "90m, 90 minutes", 86400: "24h, 24 hours", 400 * 86400: "400d, 400 days",
	} {
		if short, long := formatSeconds(seconds); short+", "+long != want {
			t.Errorf("%v seconds are %s, %s", seconds, short, long)
		}
	}
}

func TestVersionsAreEqualAcrossRegistriesAndCanBeReadOnAPhone(t *testing.T) {
	s := newSite(t)
	const long = "2026.12.1-release-candidate.14-linux-amd64"
	digest := func(digit string) string { return "@sha256:" + strings.Repeat(digit, 64) }
	stages := []string{"dev", "staging", "prod"}
	running := map[string][]string{
		"checkout-and-payment-gateway-service": {"pay:" + long, "pay:" + long, "pay:2.0.0"},

		"equal":   {"web:2.0.0", "web:2.0.0" + digest("a"), "web:2.0.0"},
		"rebuilt": {"web:2" + digest("a"), "web:2" + digest("a"), "web:2" + digest("b")},
		"sidecar": {"web:1 proxy:2", "proxy:2 web:1", "web:2 proxy:1"},
	}
	for i, stage := range stages {
		var objects []string
		for name, images := range running {
			app := testbed.NewApp(name + "-" + stage)
			app.MoreLabels = `"env": "` + stage + `",`
			app.Now = s.Now.Add(time.Duration(i-4) * 5 * time.Minute)
			app.Deploy(testbed.Commit(fmt.Sprint(i + 1)))
			registry := stage + ".example.com:5000/shop-" + stage + "/"
			list := `["` + registry + strings.ReplaceAll(images[i], " ", `", "`+registry) + `"]`
			result := `{"syncResult": {"revision": "` + app.Compared + `", "resources": [{"images": ` + list + `}]}, `
			app.Operation = strings.Replace(app.Operation, "{", result, 1)
			objects = append(objects, strings.Replace(app.JSON(), `["shop/web:1"]`, list, 1))
		}
		s.seeListing(cd.Cluster{Name: stage}, "["+strings.Join(objects, ",")+"]")
	}

	b := s.signedIn()
	b.goes("Versions by environment", chromedp.Navigate(s.url+"/trends"))
	b.wantFitAtBothWidths("versions")
	want := []string{
		"checkout-and-payment-gateway-service " + long + " " + long + " ≠ 2.0.0",
		"equal 2.0.0 2.0.0 2.0.0",
		"rebuilt 2@aaaaaaaa 2@aaaaaaaa ≠ 2@bbbbbbbb",
		"sidecar proxy:2, web:1 proxy:2, web:1 ≠ proxy:1, web:2",
	}
	if got := b.textsOf(".versions tbody tr"); !slices.Equal(got, want) {
		t.Errorf("the versions are %q", got)
	}
	if got := s.Rows("promotion", "name=checkout*"); !strings.Contains(got, "|5.0|dev|staging") {
		t.Errorf("an image doesn't arrive from another registry: %s", got)
	}
}
