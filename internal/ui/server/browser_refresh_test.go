package server

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/state/state/internal/testbed"
)

const allRight = "was seen lately, and is right"

// newRightSite has a check that passes until there is a file called broken.
func newRightSite(t *testing.T) *site {
	s := newSite(t)
	s.Load(`resources: {up: {type: task, completion_check: "test ! -e broken"}}`)
	s.Observe()
	return s
}

func (s *site) breakIt() {
	s.Write("broken", "")
	s.Observe()
}

// restart serves the same store at the same address, with another token.
func (s *site) restart(token string) {
	listener, err := net.Listen("tcp", strings.TrimPrefix(s.url, "http://"))
	testbed.Must(s.t, err)
	next := newServer(s.Config, token)
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: next.handler()}}
	web.Start()
	s.t.Cleanup(func() {
		web.Close()
		next.close()
	})
}

// comesBack does what a reader's return to the tab does, which spares a test the wait for the next refresh.
func (b browser) comesBack() { b.value("document.dispatchEvent(new Event('visibilitychange')), ''") }

func (b browser) want(expression, want string) {
	b.t.Helper()
	if got := b.value("String(" + expression + ")"); got != want {
		b.t.Errorf("at %s, %s is %q, want %q", b.value("location.href"), expression, got, want)
	}
}

func (b browser) doesNotShow(text string) {
	b.t.Helper()
	if shown := b.value("document.body.innerText"); strings.Contains(shown, text) {
		b.t.Errorf("%s shows %q:\n%s", b.value("location.href"), text, shown)
	}
}

const (
	hasGreen = `[...document.querySelectorAll('main *')].map(e => getComputedStyle(e)).some(style =>
		[style.color, style.borderLeftColor, style.stroke].some(color => {
			const [red, green, blue] = color.match(/\d+/g) ?? [];
			return green - red > 40 && green - blue > 40;
		}))`
	isNoticeInView = `(box => box.top >= 0 && box.bottom <= innerHeight)(
		document.getElementById('as-of').getBoundingClientRect())`
)

func TestASelectionPausesThePageAndSaysSoAtOnce(t *testing.T) {
	s := newRightSite(t)
	b := s.signedIn()
	b.want(hasGreen, "true")
	const place = "String(document.querySelector('h1').getBoundingClientRect().top)"
	before := b.value(place)
	b.want(`(getSelection().selectAllChildren(document.querySelector('h1')),
		document.dispatchEvent(new Event('selectionchange')), document.body.innerText.includes('paused'))`, "true")
	b.want(place, before)
	b.want(hasGreen, "false")
	s.breakIt()
	b.value("getSelection().empty(), ''")
	b.comesToShow("Needs attention")
	b.doesNotShow("paused")
}

func TestThePageFollowsAfterAClickAwayFromAFilter(t *testing.T) {
	s := newRightSite(t)
	b := s.signedIn()
	b.goes("pass", follow("nav a[href='/units']"))
	testbed.Must(t, chromedp.Do(b.ctx, chromedp.SendKeys(chromedp.CSS("[name=q]"), "half a wo")))
	b.comesToShow("paused")
	s.breakIt()
	testbed.Must(t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS("h1"))))
	b.comesToShow("exit 1")
	b.doesNotShow("paused")
	b.want("document.querySelector('[name=q]').value", "half a wo")
}

func TestARefreshKeepsTheReadersPlace(t *testing.T) {
	s := newSite(t)
	s.Load(fmt.Sprintf(`resources: {conf: {type: file, path: conf, content: %q, keep_diffs: true}}`,
		strings.Repeat("a line\n", 200)))
	s.Write("conf", strings.Repeat("a line\n", 200))
	s.Observe()
	s.Write("conf", "first edit\n")
	s.Observe()
	s.Write("conf", strings.Repeat("a line\n", 200))
	s.Observe()
	b := s.signedIn()
	b.goes("first edit", chromedp.Navigate(s.url+"/unit?id=conf@localhost"))
	const spec = "[...document.querySelectorAll('dd')].find(e => e.scrollHeight > e.clientHeight)"
	testbed.Must(t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS("summary"))))
	b.value(spec + ".scrollTop = 700, ''")

	s.Later(time.Second)
	s.Write("conf", "second edit\n") // which puts a section above the spec, and a diff above the closed one
	s.Observe()
	b.comesBack()
	b.comesToShow("second edit")
	b.want(spec+".scrollTop", "700")
	b.want("[...document.querySelectorAll('details')].map(d => d.open)", "true,false")
	b.want("document.activeElement.parentElement.textContent.includes('first edit')", "true")
}

func TestNothingLooksRightWithoutTheServerOrItsToken(t *testing.T) {
	s := newRightSite(t)
	b := s.signedIn()
	testbed.Must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(800, 300)))
	b.value("scrollTo(0, 1000), ''")
	s.stop()
	b.comesBack()
	b.comesToShow("The server can't be reached")
	b.want(hasGreen, "false")
	b.want(isNoticeInView, "true")

	s.restart("another-token")
	b.comesBack()
	b.comesToShow("sign in again")
	b.want(hasGreen, "false")
	b.doesNotShow("401")
	b.goes("Sign in", follow("#as-of a"))
	b.goes(allRight, chromedp.SendKeys(chromedp.CSS("[name=token]"), "another-token\r"))
	b.want(hasGreen, "true")
}

func TestAPageThatDoesNotFollowStillSaysThatItIsCutOff(t *testing.T) {
	s := newRightSite(t)
	b := s.signedIn()
	b.goes("Nothing to do", follow("nav a[href='/plan']"))
	s.stop()
	s.restart("another-token")
	b.comesBack()
	b.comesToShow("sign in again")
}
