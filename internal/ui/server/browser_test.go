package server

import (
	"context"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/state/state/internal/testbed"
)

type browser struct {
	ctx context.Context
	t   *testing.T
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Env("HOME="+testbed.Dir(t)),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(ctx)
	ctx, stopTimer := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(func() {
		stopTimer()
		stopBrowser()
		stopAllocator()
	})
	return browser{ctx, t}
}

// goes does something that loads a page, and holds that page to showing a text, and nothing injected.
func (b browser) goes(shows string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, action)
	testbed.Must(b.t, err)
	if text := b.value("document.body.innerText"); !strings.Contains(text, shows) {
		b.t.Errorf("%s doesn't show %q:\n%s", b.value("location.href"), shows, text)
	}
	const foreign = "#injected, img, script[src], main script, link[href^=http]"
	found := b.value(`document.querySelectorAll('` + foreign + `').length + document.title`)
	if !strings.HasPrefix(found, "0") || found == "0ran" {
		b.t.Errorf("%s holds injected or fetched elements: %s", b.value("location.href"), found)
	}
}

func (b browser) value(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression))
	testbed.Must(b.t, err)
	return text
}

// follow presses Enter on a link or a button, as someone without a mouse would.
func follow(selector chromedp.CSS) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(selector, kb.Enter)
}

func TestThePageInABrowser(t *testing.T) {
	s := newSite(t).fill()
	b := newBrowser(t)
	b.goes("Sign in", chromedp.Navigate(s.url+"/units?q=noisy"))
	b.goes("That is not the token", chromedp.SendKeys(chromedp.CSS("[name=token]"), "wrong"+kb.Enter))
	b.goes(html, chromedp.SendKeys(chromedp.CSS("[name=token]"), token+kb.Enter))
	if cookie := b.value("document.cookie"); cookie != "" {
		t.Errorf("a script can read %s", cookie)
	}
	if font := b.value("getComputedStyle(document.body).fontSize"); font != "14px" {
		t.Errorf("the policy kept the style sheet out: the font is %s", font)
	}

	b.goes("after@localhost", follow("main a[href^='/unit?']"))
	b.goes("waits for no other step", follow("main a[href^='/plan']"))
	b.goes(html, follow("nav a[href='/']"))
	grid := b.value("[...document.querySelectorAll('a.chip')].map(a => a.ariaLabel).join()")
	if grid != "noisy@localhost: wrong,after@localhost: pending" {
		t.Errorf("the grid is %s", grid)
	}
	b.goes(html, follow("main a.chip"))
	b.goes(html, follow("main a[href^='/machine?']"))
	b.goes("<b id=injected>", follow("nav a[href='/applications']"))
	b.goes(html, follow("main a[href^='/application?']"))
	b.goes(html, follow("nav a[href='/changes']"))
	b.goes("Saved queries", follow("nav a[href='/sql']"))
	b.goes(html, follow("a[href='/sql?name=drift']"))
	b.goes("did you mean units?", chromedp.Navigate(s.url+"/sql?sql="+url.QueryEscape("select * from unit")))
	const markupAsSQL = `select '</textarea><b id=injected>' as "<b id=injected>"`
	b.goes("Link to this result", chromedp.Navigate(s.url+"/sql?sql="+url.QueryEscape(markupAsSQL)))
	b.goes("no unit", chromedp.Navigate(s.url+"/unit?id="+url.QueryEscape(html)))
	b.goes("Sign in", follow("header button"))
}
