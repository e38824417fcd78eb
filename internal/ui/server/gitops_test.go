package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/cd"
)

func TestGitOps(t *testing.T) {
	s := newSite(t)
	const route = "GET /v1/deploy/gitops"
	s.want(503, route, "", "no observation yet")

	web := testbed.NewApp("web")
	gone := testbed.NewApp("gone")
	limitless := testbed.NewApp("limitless").Deploy("1")
	limitless.History = nil
	limitless.Namespace = "a"
	for i := range 12 {
		s.See("prod", web.Deploy(fmt.Sprint(i)), gone)
	}
	s.See("prod", web.Compare("12", "OutOfSync"), limitless, testbed.NewApp("new"))
	s.want(200, route, "", `{"installed":true,"applications":[{"name":"limitless","namespace":"a",`)
	s.want(200, route, "", `"history":[{"id":-1,"revision":"1",`)
	s.want(200, route, "", `"resources":1,"history":[],"cluster":"prod"`)
	s.want(200, route, "", `"revision":"11","sync":"OutOfSync"`)
	s.want(200, route+"?history=1", "", `"history":[{"id":11,"revision":"11",`+
		`"startedAt":"2026-01-05T10:34:00Z","deployedAt":"2026-01-05T10:35:00Z","automated":true}],`+
		`"cluster":"prod","comparedRevision":"12","liveRevision":"11"`)
	s.want(400, route+"?history=-1", "", "history")
	for query, count := range map[string]int{"": 11, "?history=99": 13} {
		_, reply := s.request("GET", "/v1/deploy/gitops"+query, "", token)
		if strings.Count(reply, `"id":`) != count || strings.Contains(reply, "gone") {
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
