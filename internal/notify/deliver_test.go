package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/testbed"
)

// withOutages has so many apps go Degraded, each with a long message.
func withOutages(t *testing.T, count int) *pager {
	p := newPager(t, oneReceiver)
	var apps []*testbed.App
	for i := range count {
		app := healthyApp(fmt.Sprintf("app-%03d", i))
		app.Health = "Degraded"
		app.MoreStatus = fmt.Sprintf(`"conditions": [{"type": "SharedResourceWarning", "message": %q}],`,
			strings.Repeat("<é> ", 100))
		apps = append(apps, app)
	}
	p.seeAfter(0, apps...)
	return p
}

func refuseIf(status int, isRefused func(body string) bool) func(http.ResponseWriter, string) bool {
	return func(w http.ResponseWriter, body string) bool {
		if isRefused(body) {
			w.WriteHeader(status)
		}
		return !isRefused(body)
	}
}

func TestMuchNewsGetsThroughAnyLimitOnSize(t *testing.T) {
	for _, limit := range []int{1 << 20, 10_000, 700} {
		p := withOutages(t, 200)
		p.answer = refuseIf(http.StatusRequestEntityTooLarge, func(body string) bool { return len(body) > limit })
		delivery := p.notify()[0]
		if heard := strings.Count(p.heard(), "began"); heard != 200 || delivery.Failure != nil {
			t.Errorf("with a limit of %d it heard %d, and the failure is %v", limit, heard, delivery.Failure)
		}
	}
}

func TestRefusedSubjectsHoldUpNoOther(t *testing.T) {
	p := withOutages(t, 30)
	p.answer = refuseIf(http.StatusBadRequest, func(body string) bool { return strings.Contains(body, "app-00") })
	for range 4 {
		p.notify()
	}
	if heard := p.heard(); strings.Count(heard, "began") != 20 {
		t.Errorf("want all but the first ten: %s", heard)
	}
	p.Want("select kind from problems where subject_type = 'receiver'", "notify")
	p.answer = nil
	p.notify()
	if heard := p.heard(); strings.Count(heard, "began") != 10 {
		t.Errorf("want the first ten: %s", heard)
	}
}

func TestNewsThatIsRefusedForItsDetailGoesWithout(t *testing.T) {
	p := withOutages(t, 1)
	p.answer = refuseIf(http.StatusForbidden, func(body string) bool { return strings.Contains(body, "Degraded") })
	p.wantNews("")
	p.wantNews("")
	p.wantNews("began unhealthy app-000 left")
}

func TestAReceiverThatRefusesAllIsAskedOnlyAFewTimes(t *testing.T) {
	p := withOutages(t, 200)
	p.answer = refuseIf(http.StatusInternalServerError, func(string) bool { return true })
	if p.notify(); p.requests > 12 {
		t.Errorf("it was asked %d times", p.requests)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	p := withOutages(t, 1)
	waits := []string{"0", "600"}
	p.answer = func(w http.ResponseWriter, _ string) bool {
		if p.requests <= len(waits) {
			w.Header().Set("Retry-After", waits[p.requests-1])
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return p.requests > len(waits)
	}
	p.wantNews("")
	p.Later(599 * time.Second)
	p.wantNews("")
	if p.requests != 2 {
		t.Errorf("it was asked %d times, want twice", p.requests)
	}
	p.Later(2 * time.Second)
	p.wantNews("began unhealthy app-000 Degraded")
}

func TestNewsThatIsAlwaysRefusedIsDroppedWithAWarning(t *testing.T) {
	p := withOutages(t, 1)
	p.answer = refuseIf(http.StatusBadRequest, func(body string) bool { return strings.Contains(body, "app-000") })
	for range 10 {
		p.notify()
	}
	refused, other := healthyApp("app-000"), healthyApp("other")
	refused.Health, other.Health = "Degraded", "Degraded"
	p.seeAfter(time.Minute, refused, other)
	warnings := notify.Warnings(p.notify(), nil)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "now dropped: prod/argocd/app-000") {
		t.Errorf("the warnings are %q", warnings)
	}
	p.Want("select count(*) from problems where kind = 'notify'", "0")
}
