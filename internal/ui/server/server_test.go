package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

const (
	token = "the-token"
	html  = `<img src=x onerror="document.title='ran'"><b id=injected>`
)

type site struct {
	*fixture.Project
	*server
	t    *testing.T
	url  string
	stop func()
}

func newSite(t *testing.T) *site {
	t.Parallel()
	p := fixture.New(t)
	p.Later(time.Since(p.Now))
	return serve(t, p)
}

func serve(t *testing.T, p *fixture.Project) *site {
	s := newServer(Config{
		Service:      service.Over(p.Store, service.Config{}),
		Log:          slog.New(slog.DiscardHandler),
		QueryTimeout: time.Minute,
	}, token)
	web := httptest.NewServer(s.handler())
	t.Cleanup(func() {
		web.Close()
		s.close()
	})
	return &site{Project: p, server: s, t: t, url: web.URL, stop: web.Close}
}

// fill gives it a check whose output, and an app whose name, hold HTML.
func (s *site) fill() *site {
	s.Write("output", html)
	s.Load(`
resources:
  noisy: {type: task, completion_check: "cat output; exit 1"}
  after: {type: task, command: x, depends_on: [noisy]}`)
	s.Observe()
	odd := testbed.NewApp("odd").Deploy("1").Attempt("2", "Failed", html, "")
	odd.Name = "<b id=injected>"
	odd.Health = "a \"word\"\nof \\ its own"
	s.See("prod", odd)
	return s
}

func (s *site) request(method, path, body, bearer string) (int, string) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	testbed.Must(s.t, err)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := http.DefaultClient.Do(request)
	testbed.Must(s.t, err)
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(reply)
}

type operation struct {
	Responses map[string]struct {
		Ref string `json:"$ref"`
	}
}

func describedPaths(t *testing.T) map[string]map[string]operation {
	var document struct {
		Paths map[string]map[string]operation
	}
	testbed.Must(t, json.Unmarshal(openAPI, &document))
	return document.Paths
}

// want holds a reply to its status, to a text, and to what openapi.json says of that route and status.
func (s *site) want(status int, line, body, text string) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	got, reply := s.request(method, path, body, token)
	if got != status || !strings.Contains(reply, text) {
		s.t.Errorf("%s: %d %.1500s\nwant %d with %s", line, got, reply, status, text)
		return
	}
	route, _, _ := strings.Cut(path, "?")
	if strings.HasPrefix(route, "/v1/queries/") {
		route = "/v1/queries/{name}"
	}
	method = strings.ToLower(method)
	escapedRoute := url.PathEscape(strings.ReplaceAll(route, "/", "~1"))
	pointer := fmt.Sprintf("#/paths/%s/%s/responses/%d", escapedRoute, method, status)
	if ref := describedPaths(s.t)[route][method].Responses[fmt.Sprint(status)].Ref; ref != "" {
		pointer = ref
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(openAPI))
	compiler := jsonschema.NewCompiler()
	testbed.Must(s.t, compiler.AddResource("openapi.json", document))
	schema, err := compiler.Compile("openapi.json" + pointer + "/content/application~1json/schema")
	testbed.Must(s.t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(reply))
	testbed.Must(s.t, err)
	testbed.Must(s.t, schema.Validate(value))
}

// wantPage holds a page to its status and to a text.
func (s *site) wantPage(status int, path, text string) {
	s.t.Helper()
	got, reply := s.request("GET", path, "", token)
	if got != status || !strings.Contains(reply, text) {
		_, content, _ := strings.Cut(reply, "<main")
		s.t.Errorf("%s: %d %.1500s\nwant %d with %s", path, got, content, status, text)
	}
}

func TestEveryRouteIsDescribed(t *testing.T) {
	s := newSite(t)
	var described []string
	for path, methods := range describedPaths(t) {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	served := slices.AppendSeq([]string{"GET /healthz"}, slices.Values(apiRoutes(s.server)))
	slices.Sort(described)
	slices.Sort(served)
	if !slices.Equal(described, served) {
		t.Errorf("described: %v\nserved: %v", described, served)
	}
	s.want(200, "GET /v1/openapi.json", "", `"openapi"`)
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s := newSite(t).fill()
	routes := []string{"GET /", "GET /units", "GET /sql?name=drift", "GET /no/such", "DELETE /v1/plan", "POST /sign-in"}
	for _, route := range slices.AppendSeq(routes, slices.Values(apiRoutes(s.server))) {
		method, path, _ := strings.Cut(route, " ")
		for _, bearer := range []string{"", "wrong", token + "x", token[:3]} {
			status, reply := s.request(method, path, "", bearer)
			if status != http.StatusUnauthorized || strings.Contains(reply, "noisy") {
				t.Errorf("%s with %q: %d %.100s", route, bearer, status, reply)
			}
		}
	}
	if status, _ := s.request("GET", "/healthz", "", ""); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
}

func TestOnlyASignedAndFreshCookieAdmits(t *testing.T) {
	s := newSite(t)
	cookies := map[string]bool{
		s.newSession(time.Now().Add(time.Hour)): true,
		s.newSession(time.Now()):                false,
		"99999999999-a.":                        false,
		token:                                   false,
	}
	for value, admitted := range cookies {
		request := httptest.NewRequest("GET", "/", nil)
		request.AddCookie(&http.Cookie{Name: cookieName(request), Value: value})
		if s.admits(request) != admitted {
			t.Errorf("the cookie %s: admitted is %v", value, !admitted)
		}
	}
}

func TestASignOutEndsOnlyItsSessionAndOutlastsARestart(t *testing.T) {
	s := newSite(t)
	requestWith := func(method, address, session string) *http.Request {
		request := httptest.NewRequest(method, address, nil)
		request.AddCookie(&http.Cookie{Name: cookieName(request), Value: session})
		return request
	}
	stolen, other := s.newSession(time.Now().Add(time.Hour)), s.newSession(time.Now().Add(time.Hour))
	s.handler().ServeHTTP(httptest.NewRecorder(), requestWith("POST", "/sign-out", stolen))
	for _, running := range []*server{s.server, serve(t, s.Project).server} {
		if running.admits(requestWith("GET", "/", stolen)) || !running.admits(requestWith("GET", "/", other)) {
			t.Error("the wrong session has ended")
		}
	}
	if cookieName(requestWith("GET", "http://host:1/", "")) == cookieName(requestWith("GET", "http://host:2/", "")) {
		t.Error("two services of one host share a cookie")
	}
	if status, _ := s.request("GET", "/sign-in", "", ""); status != http.StatusOK {
		t.Errorf("a reload of /sign-in gives %d", status)
	}
}

func TestStatus(t *testing.T) {
	newSite(t).fill().want(200, "GET /v1/status", "", `"manifest_error":null`)
}

func apiRoutes(s *server) []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(s.storeRoutes())), maps.Keys(s.queryRoutes()))
}
