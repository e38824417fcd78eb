package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

const clusterARN = "arn:aws:eks:eu-west-1:123456789012:cluster/Production"

// A recording is what the real controller wrote of one app, which is seen in a cluster of the same name.
type recording struct {
	*site
	name   string
	polled int
}

// newSiteAfterRecordings has its clock a little later than they were made.
func newSiteAfterRecordings(t *testing.T) *site {
	t.Parallel()
	p := fixture.New(t)
	p.Later(time.Date(2026, 12, 26, 8, 50, 0, 0, time.UTC).Sub(p.Now))
	return serve(t, p)
}

// playTo observes its listings up to one, and returns the address of the app's page.
func (r *recording) playTo(poll int) string {
	r.t.Helper()
	for ; r.polled < poll; r.polled++ {
		r.Later(10 * time.Second)
		listing := fmt.Sprintf("../../../observers/cd/testdata/controller/%s/poll-%d.json", r.name, r.polled+1)
		_, err := cd.Observe(r.t.Context(), r.Store, cd.Cluster{Name: r.name, From: listing, RequireApps: new(false)})
		testbed.Must(r.t, err)
	}
	return r.url + "/application?key=" + r.Rows("select key from application where cluster = :c", "c="+r.name)
}

// textsOf gives the text of each element that a selector finds, on one line.
func (b browser) textsOf(selector string) (texts []string) {
	b.t.Helper()
	const script = `JSON.stringify([...document.querySelectorAll(%q)]
		.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, ' ').trim()))`
	testbed.Must(b.t, json.Unmarshal([]byte(b.value(fmt.Sprintf(script, selector))), &texts))
	return texts
}

func (b browser) wantTexts(selector, want string) {
	b.t.Helper()
	if got := strings.Join(b.textsOf(selector), " | "); got != want {
		b.t.Errorf("%s of %s\n got: %s\nwant: %s", selector, b.value("location.href"), got, want)
	}
}

// wantFitAtBothWidths holds the open page to hiding nothing sideways, and leaves it at a phone's width.
func (b browser) wantFitAtBothWidths(picture string) {
	b.t.Helper()
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{1280, "light"}, {390, "dark"}} {
		testbed.Must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(screen.width, 1500)))
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		testbed.Must(b.t, err)
		const tooWide = `[document.documentElement, ...document.querySelectorAll('section, td, tbody th')]
			.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText.slice(0, 40)).join()`
		if wide := b.value(tooWide); wide != "" {
			b.t.Errorf("at %d px, %s is cut: %q", screen.width, picture, wide)
		}
		b.photograph(fmt.Sprintf("%s-%d.png", picture, screen.width))
	}
}

func TestAnApplicationsPageTellsItsWholeStory(t *testing.T) {
	s := newSiteAfterRecordings(t)
	b := s.signedIn()
	const hookFails = "Job has reached the specified backoff limit"
	for _, story := range []struct {
		name          string
		polls         int
		words, detail string
	}{
		{"postsync-hook-fails", 4, "✓ deployed | ✕ sync Failed | ✓ deployed | ✓ Healthy", "Job/smoke: " + hookFails},
		{"terminate", 5, "✓ deployed | ✕ sync Failed | • sync cancelled | ✓ Healthy | ✓ deployed", hookFails},
		{"rollback", 5, "✓ deployed | ! rollback | ✓ deployed | ✓ deployed | ✓ Healthy | ✓ deployed", "web:1.0"},
		{"delete-recreate", 6, "• back | † gone | ✓ Healthy | ✓ deployed | ! Missing | • created | ~ Progressing | " +
			"✓ deployed | ✓ Healthy | ✓ deployed", "it was deleted and made anew"},
	} {
		r := recording{site: s, name: story.name}
		b.goes(story.detail, chromedp.Navigate(r.playTo(story.polls)))
		b.wantTexts("#events .badge", story.words)
		b.wantFitAtBothWidths(story.name)
	}
}

func TestAnApplicationThatIsBehindSaysWhyAsLandedDoes(t *testing.T) {
	s := newSiteAfterRecordings(t)
	b := s.signedIn()
	for _, story := range []struct {
		name string
		poll int
		why  string
	}{
		{"rollback", 4, "auto-sync is off"},
		{"terminate", 3, "the sync to 874aeaa4 was cancelled"},
		{"retry-forever", 3, "is being tried again after: "},
	} {
		r := recording{site: s, name: story.name}
		b.goes(story.why, chromedp.Navigate(r.playTo(story.poll)))
		b.wantFitAtBothWidths("behind-" + story.name)

		wanted := s.Rows("select compared_revision from applications where cluster = :c", "c="+story.name)
		_, why, _ := strings.Cut(s.whyNotLanded(story.name, wanted), " is live instead; ")
		b.wantTexts("#behind", "It is behind "+wanted[:8]+": "+strings.Join(strings.Fields(why), " "))
	}
	b.goes("auto-sync is off", follow("nav a[href='/applications']"))
	b.wantFitAtBothWidths("behind-list")

	// landed has no commit to look for in these two.
	chart := testbed.NewApp("chart")
	chart.Now = s.Now
	s.See("charts", chart.Deploy("1.0.0").Compare("1.1.0", "OutOfSync"))
	b.goes("It is behind 1.1.0: CD has yet to begin a sync", chromedp.Navigate(s.url+s.link("/applications", "chart")))
	helm := recording{site: s, name: "helm-parameters"}
	b.goes("It is behind a change of its spec: auto-sync is off", chromedp.Navigate(helm.playTo(5)))
}

func (s *site) whyNotLanded(cluster, commit string) string {
	options := service.LandedOptions{Apps: []string{"*"}, Clusters: service.ClusterChoice{Name: cluster}}
	apps, err := s.Service.Running(s.t.Context(), options)
	testbed.Must(s.t, err)
	landings, err := cd.Landed(s.t.Context(), apps, commit, "")
	testbed.Must(s.t, err)
	return landings[0].Detail
}

// deployedApps are Synced and Healthy since a moment ago.
func (s *site) deployedApps(prefix string, count int) (apps []*testbed.App) {
	for i := range count {
		app := testbed.NewApp(fmt.Sprintf("%s-%04d", prefix, i))
		app.Now = s.Now.Add(-10 * time.Minute)
		apps = append(apps, app.Deploy(testbed.Commit("1")))
	}
	return apps
}

func TestARetryingApplicationIsFirstAmongThousands(t *testing.T) {
	s := newSite(t)
	apps := s.deployedApps("shop", 2000)
	for _, app := range apps[:350] {
		app.Health = "Degraded"
	}
	apps[1998].Compare("2", "OutOfSync").Attempt("2", "Running", "waiting for the hook", "")
	retrying := apps[1999].Compare("2", "OutOfSync").Attempt("2", "Running", "the hook failed. Retrying attempt #2", "")
	retrying.Operation = strings.Replace(retrying.Operation, "{", `{"retryCount": 2, `, 1)
	s.See("prod", apps...)
	b := s.signedIn()
	b.goes("Applications 2000", follow("nav a[href='/applications']"))
	b.wantTexts("tbody tr:nth-child(-n+3) a", "shop-1999 | shop-1998 | shop-0000")
}

func TestGoneApplicationsAreCountedApartAndAClusterIsChosen(t *testing.T) {
	s := newSite(t)
	s.Later(-8 * day)
	s.See(clusterARN, s.deployedApps("ancient", 1)...)
	s.See(clusterARN)
	s.Later(8 * day)
	apps := s.deployedApps("shop", 209)
	s.See(clusterARN, apps...)
	s.See(clusterARN, apps[9:]...)
	others := s.deployedApps("other", 3)
	s.See("staging", others...)
	s.See("staging", others[1:]...)

	b := s.signedIn()
	b.goes("202 right", chromedp.Navigate(s.url+"/"))
	b.goes("Applications 10", follow("main a[href='/applications?show=gone']"))
	b.goes("ancient-0000", chromedp.Navigate(s.url+"/applications?show=long+gone"))
	b.goes("Applications 202 and 10 gone", chromedp.Navigate(s.url+"/applications?label=team=shop"))
	b.wantTexts("[name=cluster] option", "any | "+clusterARN+" | staging")
	b.value("document.querySelector('[name=cluster]').selectedIndex = 1, ''")
	b.goes("Applications 200 and 9 gone", follow("form.filter button"))
	b.wantTexts("[name=cluster] :checked", clusterARN)
	b.wantTexts("#gone tr:last-child .name.soft", "Production/argocd")
	b.wantTexts("nav.pager span", "1 to 100 of 200")
	b.wantTexts("#gone h2, #gone tr:last-child a", "Gone in the last week 9 | shop-0008")
	b.wantFitAtBothWidths("applications")

	b.goes("Applications 2 and 1 gone", chromedp.Navigate(s.url+"/applications?cluster=ST*"))
	b.wantTexts("[name=cluster] :checked", "ST*")
	b.wantFitAtBothWidths("applications-gone")

	twin := strings.Replace(clusterARN, "eu-west-1", "us-east-1", 1)
	s.See(twin, s.deployedApps("twin", 1)...)
	b.reloadsUntil(s.url+"/applications?q=twin", twin+"/argocd")
}
