package resource

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/testbed"
)

// httpSite has a page for each way in which the tools differ.
func httpSite() *http.ServeMux {
	site := http.NewServeMux()
	site.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.PathValue("code"))
		w.Header().Set("Location", "/hang")
		w.Header().Set("WWW-Authenticate", "Basic realm=shop")
		w.WriteHeader(code)
		fmt.Fprint(w, "the page\nstate-status wget\n  HTTP/1.1 200 OK\nexit 0")
	})
	site.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "uri=%s login=%s:%s; ", r.RequestURI, user, password)
		fmt.Fprintln(w, r.UserAgent(), r.Header["Accept"], r.Header["Accept-Encoding"], r.Header["X-Rc"])
	})
	site.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, strings.Repeat("the page ", 100))
		_ = packed.Close()
	})
	site.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		chunk := []byte(strings.Repeat("the page ", 1<<16))
		for {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	site.HandleFunc("/short", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "the page")
	})
	site.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site.HandleFunc("/raw", func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, r.FormValue("say"))
		_ = conn.Close()
	})
	return site
}

// startTLSSite returns the URL of a site whose certificate every tool trusts, and one by a name that it isn't for.
func startTLSSite(t *testing.T) (trusted, misnamed string) {
	site := httptest.NewUnstartedServer(httpSite())
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.EnableHTTP2 = true
	site.StartTLS()
	t.Cleanup(site.Close)
	roots := filepath.Join(testbed.Dir(t), "roots.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	testbed.Write(t, roots, string(certificate), 0o644)
	t.Setenv("SSL_CERT_FILE", roots)
	return site.URL, strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
}

// misconfigureTools sets a proxy and rc files, none of which may count.
func misconfigureTools(t *testing.T) {
	var proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { proxied.Add(1) }))
	t.Cleanup(func() {
		proxy.Close()
		if proxied.Load() > 0 {
			t.Errorf("%d requests went to the proxy", proxied.Load())
		}
	})
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		t.Setenv(name, proxy.URL)
		t.Setenv(strings.ToUpper(name), proxy.URL)
	}
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	home := testbed.Dir(t)
	t.Setenv("HOME", home)
	testbed.Write(t, home+"/.curlrc", "location\ninsecure\nheader = \"X-Rc: read\"\n", 0o600)
	testbed.Write(t, home+"/.wgetrc", "check_certificate = off\nheader = X-Rc: read\n", 0o600)
	testbed.Write(t, home+"/.netrc", "default login net password rc\n", 0o600)
}

// An httpCase has one verdict. Where a wget can't give it, that one's is unknown.
type httpCase struct {
	HTTP
	want   string
	unable []httpTool
}

func httpCases(t *testing.T) []httpCase {
	server := httptest.NewServer(httpSite())
	t.Cleanup(server.Close)
	site := server.URL
	as := func(login string) string { return strings.Replace(site, "//", "//"+login+"@", 1) }
	trusted, misnamed := startTLSSite(t)
	closed := "http://127.0.0.1:" + testbed.FreePort(t)
	busybox := []httpTool{byBusybox}
	wgets := []httpTool{byBusybox, byWget}
	get := func(url string, status int, contains, want string, unable ...httpTool) httpCase {
		return httpCase{HTTP: HTTP{URL: url, Status: status, Contains: contains}, want: want, unable: unable}
	}
	const early = "/raw?say=HTTP/1.1+103+Early%0d%0a%0d%0aHTTP/1.1+200+OK%0d%0aContent-Length:+2%0d%0a%0d%0aok"
	const cutChunk = "/raw?say=HTTP/1.1+200+OK%0d%0aTransfer-Encoding:+chunked%0d%0a%0d%0a2%0d%0aok%0d%0a"
	return []httpCase{
		get(site+"/status/200", 200, "the page", "pass"),
		get(site+"/status/200", 200, "Location", `fail: the body lacks "Location"`),
		get(site+"/status/204", 204, "", "pass"),
		get(site+"/status/207", 207, "", "pass"),
		get(site+"/status/207", 207, "the page", "pass", busybox...),
		get(site+"/status/301", 200, "", "fail: status 301, want 200"),
		get(site+"/status/302", 302, "", "pass"),
		get(site+"/status/304", 304, "", "pass"),
		get(site+"/status/308", 308, "", "pass"),
		get(site+"/status/302", 302, "the page", "pass", wgets...),
		get(site+"/status/401", 401, "", "pass"),
		get(as("a:b")+"/status/401", 200, "", "fail: status 401, want 200"),
		get(site+"/status/401", 401, "the page", "pass", wgets...),
		get(site+"/status/503", 503, "the page", "pass", busybox...),
		get(site+"/status/504", 504, "", "pass"),
		get(site+"/status/404", 404, "other", "fail: the body lacks", busybox...),
		get(site+early, 200, "ok", "pass", busybox...),

		get(site+"/echo", 200, "login=:; state [*/*] [identity] []", "pass"),
		get(as("a%40b:c%2F'd")+"/echo", 200, "login=a@b:c/'d;", "pass"),
		get(as("token")+"/echo", 200, "login=token:;", "pass"),
		get(as("a:hunter22")+"/echo", 200, "login=a:hunter22;", "pass", busybox...),
		get(site+`/a/../echo?a=[1]&b='é"|#top`, 200, "uri=/echo?a=[1]&b='%C3%A9%22%7C ", "pass"),
		get(site+"?a", 404, "", "pass"),
		get("http://a:b/c@127.0.0.1/", 200, "", "unknown: unsupported: the url is malformed"),

		get(site+"/gzip", 200, "the page the page", "pass"),
		get(site+"/gzip", 200, "other", "fail: the body lacks"),
		get(site+"/endless", 200, "the page", "pass"),
		get(site+"/endless", 200, "other", "unknown: the body is too long"),
		get(site+"/short", 200, "", "fail: no answer: the body broke off"),
		get(site+cutChunk, 200, "", "fail: no answer: the body broke off"),

		get(trusted+"/status/200", 200, "the page", "pass", busybox...),
		get(misnamed+"/status/200", 200, "", "fail: no answer", busybox...),
		get(strings.Replace(site, "http", "https", 1), 200, "", "fail: no answer", busybox...),
		get(closed+"/timed-out", 200, "", "fail: no answer"),
		get(closed+"/?key=hunter22", 200, "", "fail: no answer", busybox...),
		get(site+"/raw", 200, "", "fail: no answer"),
		get(site+"/raw?say=SSH-2.0-OpenSSH%0d%0a", 200, "", "fail: no answer"),
		get(site+"/hang", 200, "", "unknown: timeout"),
	}
}

func TestHTTPHasOneAnswer(t *testing.T) {
	misconfigureTools(t)
	cases := httpCases(t)
	for _, tool := range []httpTool{byState, byCurl, byWget, byBusybox} {
		t.Run(string(tool), func(t *testing.T) {
			host := transport.NewHost(endpointWithOnly(t, tool))
			defer host.Close()
			for _, c := range cases {
				c.run(t, host, tool)
			}
		})
	}
}

func (c httpCase) run(t *testing.T, host *transport.Host, tool httpTool) {
	check := Check{Spec: Spec{Fields: &c.HTTP}}
	if c.want == "unknown: timeout" {
		check.Timeout = time.Second
	}
	if slices.Contains(c.unable, tool) {
		c.want = "unknown: missing tool: curl, since"
	}
	judgement := RunChecks(t.Context(), host, []Check{check}, secret.Given(map[string]string{"key": "hunter22"}))[0]
	got := string(judgement.Verdict) + ": " + judgement.Detail
	if !strings.HasPrefix(got, c.want) {
		t.Errorf("%+v\n got: %s\nwant: %s", c.HTTP, got, c.want)
	}
}

func endpointWithOnly(t *testing.T, tool httpTool) transport.Endpoint {
	var path string
	switch tool {
	case byState:
		return transport.Endpoint{Kind: transport.Local}
	case byCurl:
		path = testbed.Userland(t, "bash")
	case byWget:
		path = testbed.Userland(t, "dash")
	case byBusybox:
		path = testbed.Userland(t, "busybox")
	}
	return transport.Endpoint{Kind: transport.Exec, Exec: []string{"env", "PATH=" + path}}
}
