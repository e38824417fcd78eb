package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

func TestAWatchNotifies(t *testing.T) {
	p, hook := notifying(t, "")
	kube := testbed.StartKube(t)
	kubeconfig := testbed.Kubeconfig(t, kube.URL, "token: admin")
	p.manifest(p.read("state.yaml") + "clusters: {prod: {kubeconfig: " + kubeconfig + ", grace: 1s}}\nresources: {}")
	kube.InstallCRD(argo, "Application")
	kube.Namespace("argocd")
	web := recentApp("argocd", "web", "prod")
	web.Now = time.Now()
	kube.Put(web.Deploy(testbed.Commit("a")))
	p.run(0, "load")
	p.start("observe", "cd", "--watch")
	p.await("select health from applications", "Healthy")
	want := ""
	for _, step := range []struct{ health, news string }{
		{"Progressing", "began stuck prod/argocd/web"},
		{"Degraded", " | changed unhealthy prod/argocd/web"},
		{"Healthy", " | ended stuck prod/argocd/web"},
	} {
		web.Health = step.health
		kube.Put(web)
		want += step.news
		testbed.Eventually(t, "the receiver hears "+want, func() bool { return hook.heard() == want })
	}
}

func TestRecordNotifiesAndAScratchPlanDoesNot(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.run(0, "observe")
	p.write("down", "")
	p.run(0, "plan --scratch --refresh")
	hook.want(t, "")
	p.run(0, "plan --refresh")
	p.run(0, "record failed up")
	hook.want(t, "began drift up@localhost | changed failed-apply up@localhost")
}

func TestGatheringFactsPagesNoOneForChecksThatAreYetToRun(t *testing.T) {
	p, hook := notifying(t, upUnlessDown)
	p.run(0, "observe facts --kind facts")
	p.run(0, "observe")
	hook.want(t, "")
}

func TestDoctorReadsASecretFromItsSource(t *testing.T) {
	t.Parallel()
	p := newProject(t, `{secrets: {hook: {file: hook}}, notify: [{webhook: "{{secrets.hook}}"}], resources: {}}`)
	p.run(1, "doctor", "secret hook can't be read")
	p.write("hook", "http://127.0.0.1:1/never-sent\n")
	p.run(0, "doctor")
}

func countingServer(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	return server.URL + "/T0PSECRETPATH", requests
}

func TestTheHeartbeatFollowsEachObservationThatWasStored(t *testing.T) {
	t.Parallel()
	url, beats := countingServer(t)
	p := newProject(t, "heartbeat: "+url+"\n"+upUnlessDown)
	p.write("down", "")
	p.run(0, "observe")
	p.run(0, "plan --refresh")
	p.shell("echo '  [' >>state.yaml")
	p.run(1, "observe")
	if beats.Load() != 1 {
		t.Errorf("%d beats, want 1", beats.Load())
	}
	p.manifest("heartbeat: [" + url + "]\n" + upUnlessDown)
	p.run(1, "observe")
	p.shell("! grep -r T0PSECRETPATH .state")
	p.manifest("heartbeat: '{{secrets.beat}}'\n" + upUnlessDown)
	p.run(0, "observe", "the heartbeat wasn't fetched: secret beat is unset")
	p.run(1, "doctor", "heartbeat")
}

func TestServeSaysWhenItsDiskIsFull(t *testing.T) {
	url, beats := countingServer(t)
	p, hook := notifying(t, "heartbeat: "+url+"\n"+upUnlessDown)
	needMountNamespace(t)
	p.write("token", "t")
	const onSmallDisk = `mkdir .state; mount -t tmpfs -o size=8m tmpfs .state; exec state "$@"`
	p.prefix = []string{"unshare", "--mount", "sh", "-ec", onSmallDisk, "sh"}
	serving, get := p.serve("--interval", "100ms", "--token-file", "token")
	testbed.Eventually(t, "it beats", func() bool { return beats.Load() > 1 })
	filler := fmt.Sprintf("/proc/%d/cwd/.state/filler", serving.Process.Pid)
	p.shell("! cat /dev/zero >" + filler)

	testbed.Eventually(t, "the receiver hears", func() bool { return strings.HasPrefix(hook.heard(), "began store") })
	for path, want := range map[string]string{
		"/healthz":   "can't be written",
		"/metrics":   `state_observer_up{kind="hosts",subject="all"} 0`,
		"/v1/status": `"kind":"store"`,
	} {
		if got := get(path); !strings.Contains(got, want) {
			t.Errorf("%s has no %s: %s", path, want, got)
		}
	}
	before := beats.Load()
	p.shell("rm " + filler)
	testbed.Eventually(t, "it recovers", func() bool {
		return strings.Contains(hook.heard(), "ended store") && get("/healthz") == "ok\n" && beats.Load() > before
	})
}

// The shipped rules and routes run as they are, but for their waits and their addresses.
func TestOneTeamsSilenceMutesOnlyItsApps(t *testing.T) {
	t.Parallel()
	var delivered lockedBuffer
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Alerts []struct{ Labels map[string]string }
		}
		_ = json.NewDecoder(r.Body).Decode(&message)
		for _, alert := range message.Alerts {
			fmt.Fprintln(&delivered, r.URL.Path, alert.Labels["alertname"], alert.Labels["subject"])
		}
	}))
	t.Cleanup(pager.Close)
	p := newProject(t, "{clusters: {prod: {from: apps.json, stale_after: 0}}, resources: {}}")
	cart, bank := testbed.NewApp("cart").Deploy("v1"), testbed.NewApp("bank").Deploy("v1")
	cart.Project, cart.Health, bank.Health = "shop", "Degraded", "Degraded"
	p.write("apps.json", testbed.Listing(cart, bank))
	p.run(0, "observe")
	serving, _ := p.serve()
	target := regexp.MustCompile(`url=http://(\S+)`).FindStringSubmatch(serving.output.String())[1]

	waits := regexp.MustCompile(`(for|group_wait|group_interval): \w+`)
	for _, name := range []string{"alerts.yaml", "alertmanager.yaml"} {
		text, err := os.ReadFile("../../examples/prometheus/" + name)
		testbed.Must(t, err)
		p.write(name, strings.ReplaceAll(waits.ReplaceAllString(string(text), "$1: 1s"),
			"https://hooks.example.com", pager.URL))
	}
	manager := "127.0.0.1:" + testbed.FreePort(t)
	p.command(testbed.Program(t, "prometheus-alertmanager"), "--config.file=alertmanager.yaml",
		"--storage.path=manager", "--web.listen-address="+manager, "--cluster.listen-address=")
	amtool := testbed.Program(t, "amtool") + " --alertmanager.url=http://" + manager
	var silence string
	testbed.Eventually(t, "the silence is set", func() bool {
		adding := p.command("sh", "-c", amtool+" silence add project=shop --author test --comment test 2>/dev/null")
		isSet := adding.Wait() == nil
		silence = strings.TrimSpace(adding.output.String())
		return isSet
	})
	p.write("prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yaml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs:
  - job_name: state
    authorization: {credentials_file: .state/state.db.token}
    static_configs: [{targets: [%q]}]`, manager, target))
	p.command(testbed.Program(t, "prometheus"), "--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb",
		"--web.listen-address=127.0.0.1:0", "--rules.alert.resend-delay=1s")

	has := func(line string) func() bool {
		return func() bool { return strings.Contains(delivered.String(), line) }
	}
	testbed.Eventually(t, "the other team is paged", has("/on-call StateBroken prod/argocd/bank"))
	if silenced := p.shell(amtool + " alert query --silenced"); !strings.Contains(silenced, "cart") || has("cart")() {
		t.Errorf("silenced:\n%s\ndelivered:\n%s", silenced, &delivered)
	}
	p.shell(amtool + " silence expire " + silence)
	testbed.Eventually(t, "the team is paged", has("/shop StateBroken prod/argocd/cart"))
}
