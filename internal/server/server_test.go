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
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

const (
	token = "the-token"
	html  = `<img src=x onerror="document.title='ran'"><b id=injected>`
)

type site struct {
	*fixture.Project
	*server
	t   *testing.T
	url string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	p := fixture.New(t)
	p.Now = time.Now()
	s := newServer(Config{Store: p.Store, Log: slog.New(slog.DiscardHandler), QueryTimeout: time.Minute}, token)
	web := httptest.NewServer(s.handler())
	t.Cleanup(func() { web.Close(); s.adHoc.close(); s.saved.close() })
	return &site{p, s, t, web.URL}
}

// fill gives it a check whose output, and an app whose name, hold HTML.
func (s *site) fill() *site {
	s.Write("output", html)
	s.Load(`resources: {noisy: {type: task, completion_check: "cat output; exit 1"}, after: {type: task, command: x, depends_on: [noisy]}}`)
	s.Observe()
	odd := testbed.NewApp("odd").Deploy("1").Attempt("2", "Failed", html, "")
	odd.Name, odd.Health = "<b id=injected>", "a \"word\"\nof \\ its own"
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
	pointer := fmt.Sprintf("#/paths/%s/%s/responses/%d", url.PathEscape(strings.ReplaceAll(route, "/", "~1")), strings.ToLower(method), status)
	if ref := describedPaths(s.t)[route][strings.ToLower(method)].Responses[fmt.Sprint(status)].Ref; ref != "" {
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

func TestEveryRouteIsDescribedAndNeedsTheToken(t *testing.T) {
	s := newSite(t).fill()
	var described []string
	for path, methods := range describedPaths(t) {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	routes := slices.Collect(maps.Keys(s.apiRoutes()))
	if slices.Sort(described); !slices.Equal(described, slices.Sorted(slices.Values(append(routes, "GET /healthz")))) {
		t.Errorf("described: %v\nserved: %v", described, routes)
	}
	for _, route := range append(routes, "GET /", "GET /units", "GET /sql?name=drift", "GET /no/such", "DELETE /v1/plan", "POST /sign-in") {
		method, path, _ := strings.Cut(route, " ")
		for _, bearer := range []string{"", "wrong", token + "x", token[:3]} {
			if status, reply := s.request(method, path, "", bearer); status != http.StatusUnauthorized || strings.Contains(reply, "noisy") {
				t.Errorf("%s with %q: %d %.100s", route, bearer, status, reply)
			}
		}
	}
	if status, _ := s.request("GET", "/healthz", "", ""); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
	for value, admitted := range map[string]bool{s.session("99999999999"): true, s.session("1"): false, "99999999999.": false, token: false} {
		request := httptest.NewRequest("GET", "/", nil)
		if request.AddCookie(&http.Cookie{Name: cookieName, Value: value}); s.admits(request) != admitted {
			t.Errorf("the cookie %s: admitted is %v", value, !admitted)
		}
	}
}

func TestGitOps(t *testing.T) {
	s := newSite(t)
	const route = "GET /v1/deploy/gitops"
	s.want(503, route, "", "no observation yet")

	web, gone, limitless := testbed.NewApp("web"), testbed.NewApp("gone"), testbed.NewApp("limitless").Deploy("1")
	limitless.History, limitless.Namespace = nil, "a"
	for i := range 12 {
		s.See("prod", web.Deploy(fmt.Sprint(i)), gone)
	}
	s.See("prod", web.Compare("12", "OutOfSync"), limitless, testbed.NewApp("new"))
	s.want(200, route, "", `{"installed":true,"applications":[{"name":"limitless","namespace":"a",`)
	s.want(200, route, "", `"history":[{"id":-1,"revision":"1",`)
	s.want(200, route, "", `"resources":1,"history":[],"cluster":"prod"`)
	s.want(200, route, "", `"revision":"11","sync":"OutOfSync"`)
	s.want(200, route+"?history=1", "", `"history":[{"id":11,"revision":"11","startedAt":"2026-01-05T10:34:00Z","deployedAt":"2026-01-05T10:35:00Z","automated":true}],"cluster":"prod","comparedRevision":"12","liveRevision":"11"`)
	s.want(400, route+"?history=-1", "", "history")
	for query, count := range map[string]int{"": 11, "?history=99": 13} {
		if _, reply := s.request("GET", "/v1/deploy/gitops"+query, "", token); strings.Count(reply, `"id":`) != count || strings.Contains(reply, "gone") {
			t.Errorf("%s: %s", query, reply)
		}
	}

	empty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"kind": "APIGroupList"}`)
	}))
	bare := cd.Cluster{Name: "bare", Kubeconfig: testbed.Kubeconfig(t, empty.URL, "")}
	_, err := cd.Observe(t.Context(), s.Store, bare)
	testbed.Must(t, err)
	s.want(200, route+"?cluster=bare", "", `serves applications","applications":[]}`)
	s.want(200, route, "", `{"installed":true,"applications"`)
	empty.Close()
	_, err = cd.Observe(t.Context(), s.Store, bare)
	testbed.Must(t, err)
	s.want(503, route, "", "cluster bare could not be observed: unreachable")
	s.want(200, route+"?cluster=prod", "", "web")
}

const endless = "with recursive n(i) as (values (1) union all select i + 1 from n) "

func TestPlansAndQueries(t *testing.T) {
	s := newSite(t).fill()
	s.want(200, "GET /v1/plan?target=after&dependencies=all", "", `"reason":"dependency","cause":"after@localhost"`)
	s.want(200, "GET /v1/plan?operation=preview&target=after", "", `"commands":"x"`)
	s.want(200, "GET /v1/plan?operation=destroy&all", "", `"phases":[]`)
	s.want(400, "GET /v1/plan?operation=destroy", "", "needs targets")
	s.want(400, "GET /v1/plan?ghosts=first&ghosts=last", "", "both")
	s.want(400, "GET /v1/plan?targets=after", "", "no option")
	s.want(200, "GET /v1/status", "", `"manifest_error":null`)
	s.want(200, "GET /v1/queries", "", `"name":"dora"`)
	s.want(200, "GET /v1/openapi.json", "", `"openapi"`)
	s.want(200, "GET /v1/queries/drift?machine=localhost", "", `"id":"noisy@localhost"`)
	s.want(400, "GET /v1/queries/changes?since=soon", "", "not a time")
	s.want(404, "GET /v1/queries/select%201", "", "no saved query")
	s.want(200, "GET /v1/query?n=2&sql="+url.QueryEscape("select :n + 1 as n"), "", `{"columns":["n"],"rows":[{"n":3}],"truncated":false}`)
	s.want(200, "POST /v1/query", `{"sql": "select :a a, :b b, :c c", "params": {"a": "1", "b": 1, "c": null}}`, `[{"a":"1","b":1,"c":null}]`)
	s.want(200, "POST /v1/query", `{"sql": "`+endless+`select i from n"}`, `{"i":10000}],"truncated":true`)
	s.want(200, "POST /v1/query", `{"sql": "select zeroblob(20000000)"}`, `"truncated":true`)
	s.want(400, "POST /v1/query", `{"sql": "delete from run"}`, "read-only")
	s.want(413, "POST /v1/query", `{"sql": "`+strings.Repeat(" ", largestRequest)+`"}`, "64 KiB")
}

func TestEndlessQueriesStarveNothingElse(t *testing.T) {
	s := newSite(t).fill()
	s.QueryTimeout = 2 * time.Second
	var running sync.WaitGroup
	for range cap(s.adHoc.slots) {
		running.Go(func() { s.want(504, "POST /v1/query", `{"sql": "`+endless+`select count(*) from n"}`, "time limit") })
	}
	testbed.Eventually(t, "every slot is taken", func() bool { return len(s.adHoc.slots) == 0 })
	s.want(200, "GET /v1/queries/drift", "", "noisy")
	running.Wait()

	for range cap(s.adHoc.slots) {
		defer func(reader *db.Reader) { s.adHoc.slots <- reader }(<-s.adHoc.slots)
	}
	s.want(429, "GET /v1/query?sql=select+1", "", "too many")
}

func TestMetrics(t *testing.T) {
	s := newSite(t).fill()
	_, metrics := s.request("GET", "/metrics", "", token)
	for _, sample := range []string{
		`state_units{condition="undeployed"} 2`, `state_verdicts{verdict="fail"} 1`, `state_machines{reachable="true"} 1`,
		`state_applications{cluster="prod",sync="Synced",health="a \"word\"\nof \\ its own"} 1`, `state_applications_behind{cluster="prod"} 0`,
		fmt.Sprintf(`state_observer_last_success_timestamp_seconds{kind="cd",subject="prod"} %d`, s.Now.Unix()),
	} {
		if !strings.Contains(metrics, sample+"\n") {
			t.Errorf("no %s in\n%s", sample, metrics)
		}
	}
	promtool := exec.Command(testbed.Program(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(metrics)
	if output, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
