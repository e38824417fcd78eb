package notify_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// A pager is a project with a webhook, which answers as a test tells it to.
type pager struct {
	*fixture.Project
	t *testing.T

	mutex    sync.Mutex
	answer   func(w http.ResponseWriter, body string) (isAccepted bool)
	messages []notify.Message
	requests int
}

// newPager loads a manifest in which HOOK is the webhook.
func newPager(t *testing.T, manifest string) *pager {
	p := &pager{Project: fixture.New(t), t: t}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.Load(strings.ReplaceAll(manifest, "HOOK", server.URL))
	return p
}

func (p *pager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.requests++
	body, _ := io.ReadAll(r.Body)
	if len(body) > 64<<10 {
		p.t.Errorf("a body has %d bytes", len(body))
	}
	var message notify.Message
	if (p.answer == nil || p.answer(w, string(body))) && json.Unmarshal(body, &message) == nil {
		p.messages = append(p.messages, message)
	}
}

func (p *pager) notify() []notify.Delivery {
	p.t.Helper()
	_, err := notify.Track(p.t.Context(), p.Store, notify.AfterRun)
	testbed.Must(p.t, err)
	deliveries, err := (&notify.Sender{Store: p.Store}).Deliver(p.t.Context())
	testbed.Must(p.t, err)
	return deliveries
}

// heard returns what has come since the last call, each with the state that its detail begins with.
func (p *pager) heard() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var all []string
	for _, message := range p.messages {
		for _, news := range message.Problems {
			words := []string{string(news.Event), string(news.Kind), path.Base(news.Subject)}
			if state, _, _ := strings.Cut(news.BareDetail(), ":"); news.Cluster != nil && news.Event != notify.Ended {
				words = append(words, strings.Fields(state)[0])
			}
			all = append(all, strings.Join(append(words, news.Offenders...), " ")+strings.Repeat("+", news.Explains))
		}
	}
	p.messages = nil
	return strings.Join(all, ", ")
}

func (p *pager) wantNews(want string) {
	p.t.Helper()
	p.notify()
	if got := p.heard(); got != want {
		p.t.Errorf("at %s the receiver heard %q, want %q", p.Now.Format(time.TimeOnly), got, want)
	}
}

// seeAfter observes the cluster prod once some time has passed, with its controller at work.
func (p *pager) seeAfter(pause time.Duration, apps ...*testbed.App) {
	p.Later(pause)
	for _, app := range apps {
		app.Now = p.Now
	}
	p.See("prod", apps...)
}

func healthyApp(name string) *testbed.App { return testbed.NewApp(name).Deploy(testbed.Commit("a")) }

const oneReceiver = "{notify: [{webhook: HOOK}], resources: {}}"
