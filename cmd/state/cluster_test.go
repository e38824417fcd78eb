package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/state/state/internal/testbed"
)

const argo = "argoproj.io"

var (
	commitA = testbed.Commit("a")
	commitB = testbed.Commit("b")
	commitC = testbed.Commit("c")
)

// An interceptor sees a request before the server does, and says whether it has answered it.
type interceptor func(http.ResponseWriter, *http.Request) bool

// clusterProject reaches the server through a proxy that fails the test on anything but a GET. intercept may be nil.
func clusterProject(t *testing.T, kube *testbed.Kube, manifest string, intercept interceptor) *project {
	target, _ := url.Parse(kube.URL)
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     kube.Transport,
		FlushInterval: -1,
	}
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("state sent %s %s", r.Method, r.URL)
		} else if intercept == nil || !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	p := newProject(t, manifest)
	p.env = append(p.env, "KUBECONFIG="+testbed.Kubeconfig(t, proxy.URL, "token: "+testbed.Admin))
	p.write("viewer", strings.Replace(p.shell(`cat "$KUBECONFIG"`), testbed.Admin, testbed.Viewer, 1))
	return p
}

// The steps share one server, which takes seconds to start, and so run in order.
func TestARealCluster(t *testing.T) {
	t.Parallel()
	kube := testbed.StartKube(t)
	kube.Namespace("argocd")
	kube.Namespace("team")
	for _, step := range []struct {
		name string
		test func(*testing.T, *testbed.Kube)
	}{
		{"installed or not", testInstalledOrNot},
		{"rights", testRights},
		{"shipped manifests", testShippedManifests},
		{"several clusters", testSeveralClusters},
		{"apply waits", testApplyWaits},
		{"landed waits", testLandedWaits},
		{"watch", testWatch},
		{"incidents", testStagedIncidents},
		{"deleted CRD", testDeletedCRD},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.test(t, kube) }) {
			return
		}
	}
}

func testInstalledOrNot(t *testing.T, kube *testbed.Kube) {
	p := clusterProject(t, kube, "", nil)
	p.run(0, "observe cd", "CD isn't installed")
	kube.InstallCRD(argo, "Workflow") // the group alone is not CD
	p.run(0, "observe", "CD isn't installed")
	p.want("select distinct kind, subject, outcome from runs", "cd|test|absent")

	kube.InstallCRD(argo, "Application")
	kube.InstallCRD("apps.hanzo.ai", "Application")
	theirs := testbed.NewApp("api").Deploy(commitC)
	theirs.Group = "apps.hanzo.ai"
	theirs.Namespace = "team"
	kube.Put(testbed.NewApp("web").Deploy(commitA).Deploy(commitB))
	kube.Put(theirs)
	p.run(0, "observe cd", "2 applications, 3 new deploys")
	p.want("select api_group, name, history_id from deploys order by 1, 3",
		"apps.hanzo.ai|api|0; argoproj.io|web|0; argoproj.io|web|1")
}

func testRights(t *testing.T, kube *testbed.Kube) {
	p := clusterProject(t, kube, "", nil)
	p.run(0, "observe cd")
	p.run(3, "observe cd --quiet --kubeconfig viewer", "may not list applications.argoproj.io in all namespaces", "-n")
	p.want("select count(*) from applications where gone_at is null", "2")

	const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/team/"
	kube.Apply(rbac+"roles/list", `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: list}
rules: [{apiGroups: ['*'], resources: [applications], verbs: [list]}]`)
	kube.Apply(rbac+"rolebindings/list", `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: list}
roleRef: {kind: Role, name: list}
subjects: [{kind: User, name: viewer}]`)
	testbed.Eventually(t, "the role holds", func() bool {
		return p.start("observe", "cd", "--kubeconfig", "viewer", "-n", "team").Wait() == nil
	})
	p.want("select count(*) from applications where gone_at is null", "2")
	p.run(0, "observe cd -n taem", `namespace "taem" has no Applications`)
	p.manifest("clusters: {test: {kubeconfig: viewer, namespaces: [team]}}\nresources: {}")
	p.run(1, "doctor", "may not watch")

	testbed.Write(t, p.path("plugin"), `#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "admin"}}'
`, 0o755)
	const user = "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: %s}"
	plugin := testbed.Kubeconfig(t, kube.URL, fmt.Sprintf(user, p.path("plugin")))
	p.run(0, "observe cd --cluster direct --kubeconfig "+plugin, "2 applications")
	p.run(3, "observe cd --cluster direct --kubeconfig "+testbed.Kubeconfig(t, kube.URL, "token: wrong"), "401")
}

func testSeveralClusters(t *testing.T, kube *testbed.Kube) {
	wrong := httptest.NewServer(http.NotFoundHandler())
	defer wrong.Close()
	down := testbed.Kubeconfig(t, "https://127.0.0.1:1", "token: x")
	const manifest = `
clusters:
  up: {}
  down: {kubeconfig: %s}
  wrong: {kubeconfig: %s}
  lost: {context: none}
resources: {}`
	p := clusterProject(t, kube, fmt.Sprintf(manifest, down, testbed.Kubeconfig(t, wrong.URL, "")), nil)
	p.run(3, "observe",
		"cluster up: 2 applications",
		"cluster down: could not observe: unreachable",
		"doesn't answer as a Kubernetes API server")
	p.want("select name, outcome from clusters order by name", "down|unknown; lost|unknown; up|ok; wrong|unknown")
	p.run(1, "observe cd --cluster pu", "no cluster")
	p.manifest("clusters: {up: {}}\nresources: {}")
	p.run(0, "observe")
	p.run(0, "query blind-spots --exit-code")

	p = clusterProject(t, kube, "", nil)
	p.run(0, "observe cd")
	p.run(1, "observe cd --kubeconfig "+down, `the store knows the cluster "test" as`)
	p.run(3, "observe cd --cluster test --kubeconfig "+down)
}

func testApplyWaits(t *testing.T, kube *testbed.Kube) {
	const manifest = `
clusters: {prod: {}}
resources:
  api: {type: application, name: shop, revision: bbbbbbb, timeout: %s}
  after: {type: task, command: touch after, depends_on: [api]}`
	shop := testbed.NewApp("shop").Deploy(commitA)
	kube.Put(shop)
	p := clusterProject(t, kube, fmt.Sprintf(manifest, "1s"), nil)
	p.run(1, "apply --yes", "blocked  create   after@localhost  "+
		"waits on api (failed: not current after 1s: Synced, Healthy at aaaaaaaa, want bbbbbbb")

	p.manifest(fmt.Sprintf(manifest, "5m"))
	apply := p.start("apply", "--yes")
	shop.Deploy(commitB).Health = "Progressing"
	kube.Put(shop)
	p.await("select health from applications where name = 'shop'", "Progressing")
	p.await("select action from applies where outcome is null", "wait")
	p.wantFile("after", "(missing)")
	shop.Health = "Healthy"
	kube.Put(shop)
	apply.ends(0, "2 done")
	p.wantFile("after", "")
	p.run(0, "plan destroy api", "forget", "Plan: 1 to forget.")
}

func testLandedWaits(t *testing.T, kube *testbed.Kube) {
	gated := testbed.NewApp("gated").Deploy(commitA).Compare(commitB, "OutOfSync")
	kube.Put(gated)
	p := clusterProject(t, kube, "", nil)
	p.run(2, "landed --stale-after 0 bbbbbbb gated --wait 100ms", "not landed")
	p.run(3, "landed aaaaaaa gated --kubeconfig viewer", "could not observe")
	waiting := p.start("landed", commitB, "argocd/gated", "--wait", "5m", "--stale-after", "0")
	kube.Put(gated.Deploy(commitB))
	waiting.ends(0, "live and Healthy")
}

func testWatch(t *testing.T, kube *testbed.Kube) {
	p := newProject(t, "")
	app := testbed.NewApp("watched").Deploy(commitA)
	p.env = append(p.env, "KUBECONFIG="+testbed.Kubeconfig(t, kube.URL, "token: admin"))
	kube.Put(app)
	p.run(0, "observe cd")
	watch := p.start("observe", "cd", "--watch")
	p.await("select count(*) from runs where outcome = 'ok'", "2")
	p.run(0, "observe cd", "another run is still at work")

	const syncs = "select phase from syncs where name = 'watched' order by started_at"
	kube.Put(app.Attempt(commitB, "Failed", "hook failed", ""))
	kube.Put(app.Deploy(commitB))
	p.await(syncs, "Succeeded; Failed; Succeeded")

	kube.Stop()
	p.await("select outcome from runs where outcome is not null order by run desc limit 1", "unknown")
	testbed.Eventually(t, "the watch lets others poll", func() bool {
		return exitCodeOf(p.start("observe", "cd").Wait()) == 3
	})
	p.run(0, "observe cd --watch", "another run is still at work")
	kube.Start()
	kube.InstallCRD(argo, "Application") // waits until it is served again
	kube.Put(app.Deploy(commitC))
	p.await("select live_revision, (select outcome from clusters) from applications where name = 'watched'",
		commitC+"|ok")
	p.want("select count(*) from changes where new = 'gone'", "0")
	kube.Do(http.MethodDelete, app.Collection()+"/watched", "")
	p.await("select name from applications where gone_at is not null", "watched")
	watch.signal(syscall.SIGTERM).ends(0, "hook failed", "could not observe")
}

func testDeletedCRD(t *testing.T, kube *testbed.Kube) {
	p := clusterProject(t, kube, "", nil)
	p.run(0, "observe cd")
	kube.DeleteCRD(argo)
	p.run(0, "observe cd")
	p.want("select name from applications where gone_at is null", "api")
	kube.DeleteCRD("apps.hanzo.ai")
	p.run(0, "observe cd", "CD isn't installed", "1 gone")
	p.want("select count(*) from deploys where name = 'web'", "2")
}

// compactEtcd makes a new revision, and drops all before it.
func compactEtcd(t *testing.T, kube *testbed.Kube) {
	reply := testbed.Run(t, "etcdctl", "--endpoints", kube.EtcdURL, "put", "later", "1", "-w", "json")
	var put struct{ Header struct{ Revision int } }
	_ = json.Unmarshal([]byte(reply), &put)
	testbed.Run(t, "etcdctl", "--endpoints", kube.EtcdURL, "compact", "--physical", fmt.Sprint(put.Header.Revision))
}

// Without its cache, the server takes a continue token straight to etcd, where compaction expires it.
func TestPaging(t *testing.T) {
	t.Parallel()
	kube := testbed.StartKube(t, "--watch-cache=false")
	testbed.Program(t, "etcdctl")
	kube.InstallCRD(argo, "Application")
	kube.Namespace("argocd")
	for i := range 520 {
		app := testbed.NewApp(fmt.Sprint("app-", i))
		kube.Do(http.MethodPost, app.Collection(), app.JSON())
	}
	var firstPages atomic.Int32
	var compact, breakOff atomic.Bool
	p := clusterProject(t, kube, "", func(w http.ResponseWriter, r *http.Request) bool {
		query := r.URL.Query()
		switch {
		case query.Get("limit") == "500" && !query.Has("continue"):
			firstPages.Add(1)
		case query.Has("continue") && compact.Swap(false):
			compactEtcd(t, kube)
		case query.Has("continue") && breakOff.Load():
			fmt.Fprint(w, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationList", "items": [`)
			return true
		}
		return false
	})
	p.run(0, "observe cd", "520 applications")
	compact.Store(true)
	p.run(0, "observe cd", "520 applications")
	if firstPages.Load() != 3 {
		t.Errorf("%d listings began, want one more after the token expired", firstPages.Load())
	}
	breakOff.Store(true)
	p.run(3, "observe cd", "could not observe")
	p.want("select count(*), count(gone_at) from applications", "520|0")
}
