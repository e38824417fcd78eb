package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/service/daemon"
	"github.com/state/state/internal/testbed"
)

func (s *site) signedIn() browser {
	b := newBrowser(s.t)
	b.goes("Sign in", chromedp.Navigate(s.url+"/sign-in"))
	b.goes("As of", chromedp.SendKeys(chromedp.CSS("[name=token]"), token+kb.Enter))
	return b
}

// comesToShow waits without loading the page again.
func (b browser) comesToShow(text string) {
	b.t.Helper()
	testbed.Eventually(b.t, "the page shows "+text, func() bool {
		return strings.Contains(b.value("document.body.innerText"), text)
	})
}

func (b browser) reloadsUntil(address, text string) {
	b.t.Helper()
	testbed.Eventually(b.t, address+" shows "+text, func() bool {
		b.goes("", chromedp.Navigate(address))
		return strings.Contains(b.value("document.body.innerText"), text)
	})
}

func TestThePageFollowsARealCluster(t *testing.T) {
	s := newSite(t)
	kube := testbed.StartKube(t)
	kube.InstallCRD("argoproj.io", "Application")
	kube.Namespace("argocd")
	web, doomed := testbed.NewApp("web"), testbed.NewApp("doomed")
	web.Now = time.Now().UTC().Truncate(time.Second).Add(-10 * time.Minute)
	kube.Put(doomed.Deploy("1"))
	kube.Put(web.Deploy("1"))
	s.Load("resources: {}\nclusters: {prod: {kubeconfig: " + testbed.Kubeconfig(t, kube.URL, "token: admin") + "}}")
	options := service.ServeOptions{
		Options: daemon.Options{Log: slog.New(slog.DiscardHandler), Observe: true, Interval: time.Minute},
	}
	keeper, err := s.Service.Serve(t.Context(), options)
	testbed.Must(t, err)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		keeper.Run(t.Context())
	}()
	t.Cleanup(func() { <-stopped })

	b := s.signedIn()
	b.reloadsUntil(s.url+"/", "2 right")
	b.goes("doomed", follow("nav a[href='/applications']"))
	kube.Do(http.MethodDelete, doomed.Collection()+"/doomed", "")
	b.comesToShow("gone since")
	b.goes("It has been gone since", chromedp.Navigate(s.url+s.link("/applications", "doomed")))
	if text := b.value("document.body.innerText"); strings.Contains(text, "what runs") {
		t.Errorf("an app that is gone still runs:\n%s", text)
	}

	web.Compare("2", "OutOfSync").Attempt("2", "Running", "the hook failed. Retrying attempt #2", "")
	web.Operation = strings.Replace(web.Operation, "{", `{"retryCount": 2, `, 1)
	kube.Put(web)
	b.reloadsUntil(s.url+s.link("/applications", "web"), "has failed and is retrying")

	kube.Stop()
	b.reloadsUntil(s.url+"/applications", "was Healthy")
	b.goes("Can't be seen", follow("nav a[href='/']"))
	first := b.value(`document.querySelector('section h2').innerText + document.querySelectorAll('.badge.good').length`)
	if first != "Can't be seen0" {
		t.Errorf("the first heading, and the number of green badges: %s", first)
	}
}

func TestAnApplyKeepsTheOrderOfThePlansPage(t *testing.T) {
	s := newSite(t)
	s.Load(`
machines: {a: {transport: local}, b: {transport: local}, c: {transport: local}}
resources:
  slow: {type: task, machine: a, command: "for i in $(seq 600); do test ! -e last || exit 0; sleep 0.1; done; exit 1"}
  first: {type: task, machine: [b, c], command: "true"}
  between: {type: task, machine: b, completion_check: "true", depends_on: [first]}
  last: {type: task, machine: c, command: touch last, depends_on: [between]}
  end: {type: task, machine: b, command: "true", depends_on: [slow, last]}`)
	s.Observe()
	b := s.signedIn()
	b.goes("its own dependencies", follow("nav a[href='/plan']"))
	var waits map[string][]string
	testbed.Must(t, json.Unmarshal([]byte(b.value(`JSON.stringify(Object.fromEntries(
		[...document.querySelectorAll('[data-step]')].map(step =>
			[step.dataset.step, [...step.querySelectorAll('.waits a')].map(a => a.textContent)])))`)), &waits))
	if got := fmt.Sprint(waits); got != "map[end@b:[last@c slow@a] first@b:[] first@c:[] last@c:[first@b] slow@a:[]]" {
		t.Errorf("the page says %s", got)
	}

	// slow ends only once last has run, which waves as barriers would never let happen.
	var ended []string
	result, err := s.Service.Apply(t.Context(), service.ApplyOptions{OnStep: func(step apply.Result) {
		if step.Outcome != "" {
			ended = append(ended, step.ID.String())
			return
		}
		if slices.ContainsFunc(waits[step.ID.String()], func(id string) bool { return !slices.Contains(ended, id) }) {
			t.Errorf("%s began after only %v", step.ID, ended)
		}
	}})
	testbed.Must(t, err)
	if result.Summary.Failed+result.Summary.Blocked > 0 {
		t.Error(result.Summary.Counts())
	}
}

// fillLarge makes up 200 machines with 50 resources each, some with facts, and 120 applications.
func (s *site) fillLarge() {
	manifest := "name: shop\nfacts: {machine: [f1, f2]}\nmachines:\n" +
		"  " + s.DebianMachine("f1") + "\n  " + s.DebianMachine("f2") + "\n"
	for i := range 200 {
		how := "transport: local"
		if i%67 == 5 {
			how = `exec: [sh, -c, 'test ! -e down && exec "$@"; echo no route to host >&2', sh]`
		}
		role := []string{"web", "db", "cache"}[i%67%3]
		manifest += fmt.Sprintf("  %s%03d.eu-west-1.example.com: {%s, roles: [%[1]s]}\n", role, i, how)
	}
	manifest += "resources:\n" +
		"  conf: {type: file, machine: 'web0*', path: 'conf/{{machine.name}}', content: a, keep_diffs: true}\n"
	for _, composite := range []string{"base", "logging", "monitoring", "security", "users"} {
		manifest += "  " + composite + ": {type: composite, machine: '*.com', resources: {folder: " +
			"{type: file, path: /, state: directory, for_each: [a, b, c, d, e, f, g, h, i, j]}}}\n"
	}
	s.Load(manifest)
	s.Write("conf/web000.eu-west-1.example.com", "a")
	s.Install("f1", map[string]string{"openssl": "3.0.1"})
	s.Install("f2", map[string]string{"openssl": "3.0.2", "curl": "8"})
	s.Gather()
	s.Observe()
	s.Write("conf/web000.eu-west-1.example.com", strings.Repeat("by hand ", 40))
	s.Write("down", "")
	s.Observe()
	var apps []*testbed.App
	for i := range 120 {
		stage := []string{"dev", "staging", "prod"}[i%3]
		app := testbed.NewApp(fmt.Sprintf("checkout-service-%d-%s", i/3, stage))
		app.MoreLabels = `"env": "` + stage + `",`
		for week := 8; week >= i%8; week-- {
			app.Now = s.Now.Add(-time.Duration(week*7*24)*time.Hour - 10*time.Minute)
			app.Deploy(testbed.Commit(fmt.Sprint(week)))
		}
		if i%40 == 1 {
			app.Compare("9", "OutOfSync").Attempt("9", "Failed", strings.Repeat("a-long-cause/", 20), "")
		}
		apps = append(apps, app)
	}
	s.See("arn:aws:eks:eu-west-1:123456789012:cluster/production", apps...)
}

// With STATE_SCREENSHOTS set to a folder, it leaves a picture of each there.
func TestEveryPageFitsAPhoneAndADesk(t *testing.T) {
	s := newSite(t)
	s.fillLarge()
	b := s.signedIn()
	const web = "web000.eu-west-1.example.com"
	pages := [][2]string{
		{"/", "3 unseen"}, {"/problems?kind=failing", "Root causes"}, {"/units", "Units 10"},
		{"/unit?id=conf@" + web, "by hand"}, {"/machines", "no route to host"}, {"/machine?name=" + web, "Timeline"},
		{"/machine?name=cache005.eu-west-1.example.com", "It can't be reached"}, {"/compare?a=f1&b=F2", "3.0.2"},
		{"/packages?name=*SSL&below=3.0.2", "1 row"}, {"/applications", "Applications 120"},
		{"/application?key=2", "History"}, {"/plan", "steps"}, {"/changes", "Not after"}, {"/trends", "staging"},
		{"/sql?sql=select+*+from+applications", "120 rows"},
	}
	for width, scheme := range map[int64]string{390: "dark", 1280: "light"} {
		testbed.Must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 1300)))
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		testbed.Must(t, err)
		for i, page := range pages {
			b.goes("", chromedp.Navigate(s.url+page[0]))
			if !strings.Contains(b.value("document.querySelector('main').textContent"), page[1]) {
				t.Errorf("%s doesn't show %q", page[0], page[1])
			}
			const tooWide = `[document.documentElement, ...document.querySelectorAll('section')]
				.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText.slice(0, 40)).join()`
			if wide := b.value(tooWide); wide != "" {
				t.Errorf("at %d px, %s scrolls sideways: %q", width, page[0], wide)
			}
			b.photograph(fmt.Sprintf("%d-%02d.png", width, i))
		}
	}
}

func (b browser) photograph(name string) {
	if folder := os.Getenv("STATE_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		testbed.Must(b.t, cmp.Or(err, os.WriteFile(filepath.Join(folder, name), picture, 0o644)))
	}
}
