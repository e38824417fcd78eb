package main

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/net/html"

	"github.com/state/state/internal/testbed"
)

// routeRequests has a request for each route of openapi.json, and a text that its answer holds.
var routeRequests = map[string]struct{ path, query, body, want string }{
	"GET /healthz":           {want: "ok"},
	"GET /metrics":           {want: "state_manifest_valid 1"},
	"GET /v1/deploy/gitops":  {query: "cluster=prod", want: "failing"},
	"GET /v1/graph":          {want: "reload@db"},
	"GET /v1/openapi.json":   {want: "/v1/plan"},
	"GET /v1/plan":           {query: "diff=true", want: "old@db"},
	"GET /v1/plan/sql":       {want: "SELECT"},
	"GET /v1/queries":        {want: "blast-radius"},
	"GET /v1/queries/{name}": {path: "/v1/queries/drift", want: "conf@db"},
	"GET /v1/query":          {query: "sql=select+*+from+packages", want: "dpkg"},
	"GET /v1/records":        {want: "\x1f\x8b"}, // gzip
	"GET /v1/schema":         {want: "fact_history"},
	"GET /v1/status":         {want: "conf@db"},
	"GET /v1/running":        {query: "app=api&cluster=prod", want: "sync_obstacle"},
	"GET /v1/why":            {query: "id=conf", want: "drifted"},
	"POST /v1/query":         {body: `{"sql": "select * from syncs"}`, want: "Failed"},
	"POST /v1/rows":          {body: `{"sql": "select * from units"}`, want: "ghost"},
}

// requiredInputs is what a user would type into the inputs that a browser won't submit empty, by path and name.
var requiredInputs = map[string]string{
	"/exposure cve":  "CVE-2026-0001",
	"/compare b":     "web",
	"/packages name": "dpkg",
}

// linkedPages must be reached by the crawl, so that it can't pass by finding no links.
var linkedPages = []string{
	"/application", "/applications", "/changes", "/compare", "/machine", "/machines", "/packages",
	"/plan", "/problems", "/sql", "/sql/download", "/trends", "/unit", "/units",
}

// maxVisits bounds the crawl for each kind of URL. It is enough for every unit, machine and application.
const maxVisits = 12

// A storyServer is state serve on the story's store.
type storyServer struct {
	t          *testing.T
	process    *process
	url, token string
}

func (s *story) startServer() *storyServer {
	s.noteCommand("serve")
	serving, _ := s.serve("--no-observe")
	return &storyServer{
		t:       s.t,
		process: serving,
		url:     regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(serving.output.String())[1],
		token:   strings.TrimSpace(s.read(".state/state.db.token")),
	}
}

func (s *storyServer) stop() {
	if log := s.process.signal(syscall.SIGTERM).ends(0); strings.Contains(log, "level=ERROR") {
		s.t.Errorf("serve logged errors:\n%s", log)
	}
}

// A reply is a response that has been read to its end.
type reply struct {
	status            int
	contentType, body string
}

func (s *storyServer) request(method, target, body string) reply {
	request, err := http.NewRequest(method, s.url+target, strings.NewReader(body))
	testbed.Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	testbed.Must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testbed.Must(s.t, err)
	return reply{response.StatusCode, response.Header.Get("Content-Type"), string(answer)}
}

func (s *storyServer) requestRoutes() {
	var api struct {
		Paths map[string]map[string]json.RawMessage
	}
	document := s.request(http.MethodGet, "/v1/openapi.json", "").body
	testbed.Must(s.t, json.Unmarshal([]byte(document), &api))
	for path, methods := range api.Paths {
		for method := range methods {
			if route := strings.ToUpper(method) + " " + path; routeRequests[route].want == "" {
				s.t.Errorf("routeRequests lacks %s", route)
			}
		}
	}
	for route, r := range routeRequests {
		method, path, _ := strings.Cut(route, " ")
		got := s.request(method, cmp.Or(r.path, path)+"?"+r.query, r.body)
		if got.status != http.StatusOK || !strings.Contains(got.body, r.want) {
			s.t.Errorf("%s: %d, want 200 and %q\n%.500q", route, got.status, r.want, got.body)
		}
	}
}

// pageFailure finds an error that a page shows in place of a part, and the marks of a value printed wrongly.
var pageFailure = regexp.MustCompile(`role="alert"><pre>[^<]*|ZgotmplZ|%!\w\(|&lt;nil&gt;|\b0x[0-9a-f]{9,}`)

// crawl follows the links and GET forms of the page, and never leaves the server.
func (s *storyServer) crawl() {
	queue := []*url.URL{{Path: "/"}}
	referrers := map[string]string{"/": "the start"}
	visits := map[string]int{}
	reached := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0].RequestURI()
		reached[queue[0].Path] = true
		for _, next := range s.visit(queue[0], referrers[from]) {
			if next.Host != "" || referrers[next.RequestURI()] != "" || visits[kindOfURL(next)] == maxVisits {
				continue
			}
			referrers[next.RequestURI()] = from
			visits[kindOfURL(next)]++
			queue = append(queue, next)
		}
	}
	for _, path := range linkedPages {
		if !reached[path] {
			s.t.Errorf("no link leads to %s", path)
		}
	}
	s.t.Logf("crawled %d URLs of %d kinds", len(referrers), len(visits))
}

// kindOfURL is the path and the names of the parameters. Each saved query is a kind of its own.
func kindOfURL(u *url.URL) string {
	kind := u.Path + "?" + strings.Join(slices.Sorted(maps.Keys(u.Query())), "&")
	if strings.HasPrefix(u.Path, "/sql") {
		kind += " " + u.Query().Get("name")
	}
	return kind
}

// visit checks one page, and returns where it leads.
func (s *storyServer) visit(page *url.URL, referrer string) []*url.URL {
	got := s.request(http.MethodGet, page.RequestURI(), "")
	failure := pageFailure.FindString(got.body)
	if page.Path == "/sql/download" && got.status == http.StatusConflict {
		got.status, failure = http.StatusOK, "" // it names the gaps, and has a link that is visited next
	}
	if got.status != http.StatusOK || failure != "" {
		s.t.Errorf("%s, from %s: %d %s", page.RequestURI(), referrer, got.status, failure)
	}
	if !strings.HasPrefix(got.contentType, "text/html") {
		return nil
	}
	document, err := html.Parse(strings.NewReader(got.body))
	testbed.Must(s.t, err)
	var targets []*url.URL
	for node := range document.Descendants() {
		switch {
		case isElement(node, "a"):
			target, err := page.Parse(attribute(node, "href"))
			testbed.Must(s.t, err)
			targets = append(targets, target)
		case isElement(node, "form") && attribute(node, "method") != "post":
			targets = append(targets, s.submit(page, node))
		}
	}
	return targets
}

// submit returns the URL that a browser asks for when a form is sent with its defaults, and the tables' values.
func (s *storyServer) submit(page *url.URL, form *html.Node) *url.URL {
	target, err := page.Parse(attribute(form, "action"))
	testbed.Must(s.t, err)
	values := url.Values{}
	for node := range form.Descendants() {
		name := attribute(node, "name")
		if name == "" || attribute(node, "type") == "checkbox" && !hasAttribute(node, "checked") {
			continue
		}
		value := defaultValue(node)
		if value == "" && hasAttribute(node, "required") {
			if value = requiredInputs[target.Path+" "+name]; value == "" {
				s.t.Errorf("requiredInputs lacks %s %s", target.Path, name)
			}
		}
		values.Add(name, value)
	}
	if target.Path == "/sql" {
		for parameter := range strings.FieldsSeq(savedQueries[values.Get("name")].parameters) {
			name, value, _ := strings.Cut(parameter, "=")
			values.Set("p."+name, value)
		}
	}
	target.RawQuery = values.Encode()
	return target
}

func defaultValue(control *html.Node) string {
	switch {
	case isElement(control, "select"):
		var chosen *html.Node
		for option := range control.Descendants() {
			if isElement(option, "option") && (chosen == nil || hasAttribute(option, "selected")) {
				chosen = option
			}
		}
		return defaultValue(chosen)
	case hasAttribute(control, "value") || control.FirstChild == nil:
		return attribute(control, "value")
	}
	return control.FirstChild.Data // of a textarea or an option
}

func isElement(node *html.Node, tag string) bool {
	return node.Type == html.ElementNode && node.Data == tag
}

func hasAttribute(node *html.Node, key string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func attribute(node *html.Node, key string) string {
	for _, a := range node.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
