package advisories_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/advisories"
)

// A mirror has the layout of OSV's exports.
type mirror struct {
	URL string

	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []string
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.requests = append(m.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("If-None-Match")))
		m.handler(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/"
	return m
}

func (m *mirror) answer(handler http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handler = handler
}

func serving(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", fmt.Sprintf(`"%d"`, len(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

var (
	first  = testbed.Advisory("DSA-1", "", "Debian:12/ssh fixed=1.1")
	second = testbed.Advisory("DSA-2", "", "Debian:12/ssh fixed=1.2")
)

func TestADownloadIsConditionalAndOnlyWhenDue(t *testing.T) {
	f := newFleet(t, "web")
	m := newMirror(t)
	content := testbed.Zip(t, first)
	m.answer(serving(content))
	f.declare("advisories: {from: '"+m.URL+"'}", "web")
	f.install("web", "ssh 1.0")
	f.gather()
	f.poll(advisories.Observer{})
	const rows = `select (select count(*) from advisory_range), (select count(*) from build_match),
		(select count(*) from coverage_span), (select count(*) from changes)`
	before := f.Rows(rows)
	for range 6 {
		f.Later(time.Hour)
		f.poll(advisories.Observer{})
	}
	want := fmt.Sprintf(`/Debian/all.zip; /Debian/all.zip "%d"`, len(content))
	if got := strings.Join(m.requests, "; "); got != want {
		t.Errorf("asked for %s, want %s", got, want)
	}
	f.Want(rows, before)
	f.Want("select advisory from vulnerabilities", "DSA-1")
}

func TestAFailedDownloadRemovesNothingAndIsAGap(t *testing.T) {
	f := newFleet(t, "web")
	f.install("web", "ssh 1.0")
	f.gather()
	m := newMirror(t)
	address := strings.Replace(m.URL, "//", "//bot:hunter22@", 1) + "all.zip?token=hunter22"
	whole := testbed.Zip(t, second)
	for says, failure := range map[string]http.HandlerFunc{
		"answers 404":      http.NotFound,
		"cut short":        serving(whole[:len(whole)-30]),
		"no OSV record":    serving(testbed.Zip(t)),
		"is no OSV record": serving(testbed.Zip(t, second, first[:40])),
		"cut off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(whole)))
			_, _ = w.Write(whole[:50])
		},
		"4 GiB": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "5000000000") },
	} {
		const gaps = "select count(*) from coverage where kind = 'advisories' and not seen and until is null"
		m.answer(serving(testbed.Zip(t, first, second)))
		f.readFrom(address)
		f.Want(gaps, "0")
		m.answer(failure)
		got := f.readFrom(address)
		if got.Outcome != ledger.OutcomeUnknown || !strings.Contains(got.Detail, says) ||
			strings.Contains(got.Detail, "hunter") {
			t.Errorf("%s: %+v", says, got)
		}
		f.Want(gaps, "1")
		f.Want("select advisory from vulnerabilities order by 1", "DSA-1; DSA-2")
	}
	m.answer(serving(whole))
	f.readFrom(address)
	f.Want("select id from advisories", "DSA-2")
	f.Want("select location from advisory_feed", m.URL+"all.zip")
}
