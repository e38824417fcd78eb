package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/testbed"
)

// A webhook keeps the messages that it accepts.
type webhook struct {
	url    string
	status atomic.Int32

	mutex    sync.Mutex
	messages []notify.Message
}

func newWebhook(t *testing.T) *webhook {
	hook := &webhook{}
	hook.status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message notify.Message
		status := int(hook.status.Load())
		if json.NewDecoder(r.Body).Decode(&message) == nil && status == http.StatusOK {
			hook.mutex.Lock()
			defer hook.mutex.Unlock()
			hook.messages = append(hook.messages, message)
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	hook.url = server.URL + "/T0PSECRETPATH"
	return hook
}

// heard has | between messages, and a comma between root causes.
func (h *webhook) heard() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var messages []string
	for _, message := range h.messages {
		var all []string
		for _, news := range message.Problems {
			effects := strings.Repeat("+", news.Explains)
			all = append(all, fmt.Sprint(news.Event, " ", news.Kind, " ", news.Subject, effects))
		}
		messages = append(messages, strings.Join(all, ", "))
	}
	return strings.Join(messages, " | ")
}

func (h *webhook) want(t *testing.T, want string) {
	t.Helper()
	if got := h.heard(); got != want {
		t.Errorf("the receiver heard %q\nwant %q", got, want)
	}
}

func notifying(t *testing.T, resources string) (*project, *webhook) {
	t.Parallel()
	hook := newWebhook(t)
	p := newProject(t, "notify: [{webhook: '{{secrets.hook}}'}]\n"+resources)
	p.env = append(p.env, "STATE_SECRET_HOOK="+hook.url)
	return p, hook
}

const upUnlessDown = `resources: {up: {type: task, completion_check: "echo '<!channel>'; test ! -e down"}}`

func TestAReceiverHearsOfEachBeginningAndEndOnce(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.run(0, "observe")
	hook.want(t, "")
	p.write("down", "")
	p.run(0, "observe")
	p.run(0, "observe")
	p.shell("rm down")
	p.run(0, "apply --yes")
	hook.want(t, "began drift up@localhost | ended drift up@localhost")
	if text := hook.messages[0].Text; !strings.Contains(text, "&lt;!channel&gt;") {
		t.Errorf("a host's words aren't kept as text: %s", text)
	}
	p.manifest("resources: [")
	p.run(1, "observe")
	if !strings.Contains(hook.heard(), "began manifest") {
		t.Errorf("a broken manifest wasn't reported: %s", hook.heard())
	}
}

func TestAReceiverThatWasDownMissesNothingAndIsAProblem(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.run(0, "observe")
	hook.status.Store(http.StatusBadGateway)
	p.write("down", "")
	p.run(0, "observe", "wasn't notified", "502")
	p.shell("rm down")
	p.run(0, "observe")
	p.run(1, "notify --test", "failed: it answered 502")
	p.run(1, "notify")
	p.want("select kind, subject, detail from problems", "notify|receiver 1 (webhook)|it answered 502 Bad Gateway")
	p.shell("! grep -r T0PSECRETPATH .state")

	hook.status.Store(http.StatusOK)
	p.run(0, "observe")
	p.run(0, "status --exit-code")
	p.run(0, "notify --test", "took 1 message")
	hook.want(t, "began drift up@localhost, ended drift up@localhost | began drift sample@example")
}

func TestAFlappingCheckDoesNotFlood(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.run(0, "observe")
	p.shell("for i in 1 2 3 4 5 6 7 8; do touch down; state observe; rm down; state observe; done")
	if len(hook.messages) != 5 || !hook.messages[4].Problems[0].Flapping {
		t.Errorf("want two rounds, and then that it flaps: %s", hook.heard())
	}
}

func TestADeadMachineIsOneLine(t *testing.T) {
	p, hook := notifying(t, `
machines: {web: {exec: [sh, -c, 'test ! -e down && exec "$@"', sh]}}
resources: {up: {type: task, machine: web, for_each: [a, b, c], completion_check: "true"}}`)
	p.run(0, "observe")
	p.write("down", "")
	p.run(3, "observe")
	hook.want(t, "began unreachable web+++")
}

func TestFiltersAndWaits(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
machines: {a: {transport: local}, b: {transport: local}}
notify:
  - {command: cat >>by-machine, machine: b}
  - {command: cat >>by-tag, tags: [db]}
  - {command: cat >>by-kind, kinds: [unreachable]}
  - {command: cat >>later, for: 1h}
resources:
  one: {type: task, machine: a, completion_check: "false", tags: [db]}
  two: {type: task, machine: b, completion_check: "false"}`)
	p.run(0, "observe")
	p.shell("grep two@b by-machine; grep one@a by-tag; ! grep one@a by-machine && ! grep two@b by-tag")
	p.wantFile("by-kind", "(missing)")
	p.wantFile("later", "(missing)")

	// Neither a new filter nor a new order makes a problem end, or begin again.
	before := p.read("by-machine") + p.read("by-tag")
	p.shell(`sed -i 's/machine: b}$/kinds: [stale]}/; s/for: 1h/for: 0/' state.yaml`)
	p.run(0, "observe")
	p.shell("grep one@a later")
	if after := p.read("by-machine") + p.read("by-tag"); after != before {
		t.Errorf("an edit of the filters was reported: %s", after)
	}
}

func TestServeNotifies(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.write("down", "")
	p.serve("--interval", "1s")
	testbed.Eventually(t, "the receiver hears", func() bool { return hook.heard() == "began failing up@localhost" })
}

func TestNoKillLosesAMessage(t *testing.T) {
	const rounds = 12
	p, hook := notifying(t, `resources:
  up: {type: task, `+forEach(rounds)+`, completion_check: "test ! -e down-{{item}}"}`)
	p.run(0, "load")
	began := time.Now()
	p.run(0, "observe")
	whole := time.Since(began)
	random := rand.New(rand.NewPCG(18, 5))
	for _, id := range strings.Split(p.rows("select id from units"), "; ") {
		down := "down-" + strings.TrimSuffix(strings.TrimPrefix(id, "up-"), "@localhost")
		p.write(down, "")
		killed := p.start("observe")
		time.Sleep(whole/2 + time.Duration(random.Int64N(int64(whole))))
		_ = killed.signal(syscall.SIGKILL).Wait()
		wasSeen := p.rows("select count(*) from problems where kind = 'drift'") == "1"
		p.shell("rm " + down)
		p.run(0, "observe")
		if heard := hook.heard(); wasSeen && !strings.Contains(heard, "began drift "+id) {
			t.Fatalf("%s was seen to drift, and the receiver heard only: %s", id, heard)
		}
	}
}

func TestAMendedReceiverGetsWhatWasWaitingAndNoFalseEnd(t *testing.T) {
	t.Parallel()
	p := newProject(t, "notify: [{command: catt >>heard}]\n"+upUnlessDown)
	p.shell("state observe; touch down; state observe; rm down; state observe; sed -i s/catt/cat/ state.yaml")
	p.run(0, "notify", "took 1 message")
	p.shell("grep '1 began, 1 ended' heard; touch down; state observe; rm heard; sed -i s/channel/here/ state.yaml")
	p.run(0, "notify")
	if heard := p.read("heard"); strings.Contains(heard, "ended: drift") {
		t.Errorf("a drift that no one has observed again has ended: %s", heard)
	}
}

func TestDoctorFindsAReceiverWhoseSecretIsUnset(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{resources: {}, notify: [{command: cat}, {webhook: "{{secrets.slack-url}}"}]}`)
	p.run(1, "doctor", "receiver 2 (webhook)", "STATE_SECRET_SLACK_URL")
	p.env = append(p.env, "STATE_SECRET_SLACK_URL=http://127.0.0.1/hook")
	p.run(0, "doctor")
}

func TestAURLInTheManifestIsUsedAndNeverStored(t *testing.T) {
	t.Parallel()
	hook := newWebhook(t)
	receivers := "notify:\n  - {webhook: '" + hook.url + "'}\n  - command: echo " + hook.url + "; false\n"
	p := newProject(t, receivers+upUnlessDown)
	p.write("down", "")
	p.run(0, "observe", "(a URL)")
	hook.want(t, "began failing up@localhost")

	p.manifest(receivers + "resources: [")
	p.run(1, "observe")
	if !strings.Contains(hook.heard(), "began manifest") {
		t.Errorf("a broken manifest wasn't reported: %s", hook.heard())
	}
	for _, slip := range []string{"URL", "[URL]", "[{URL}]", "[{webhok: URL}]",
		"[{webhook: [URL]}]", "[{webhook URL}]"} {
		p.manifest("notify: " + strings.Replace(slip, "URL", hook.url, 1) + "\n" + upUnlessDown)
		p.run(1, "observe")
		p.shell("! grep -r T0PSECRETPATH .state # " + slip)
	}
	p.manifest("resources: [")
	p.run(1, "observe", "its URL is never stored")
}

func TestAReceiversTagMustMatchAUnit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "notify: [{command: cat, tags: [bd]}]\n"+upUnlessDown)
	p.run(1, "load", `no unit has the tag "bd"`)
}
