package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// Only the product's own commands write this store, so all that reads it meets rows as users have them.
// A new command, saved query, view or route fails the test until it has a line here or in a table.
func TestEndToEnd(t *testing.T) {
	s := newStory(t)
	s.deployApplications()
	s.applyAndDrift()
	s.changeFacts()
	s.readAdvisories()
	s.loseAMachine()

	s.runReadingCommands()
	s.runSavedQueries()
	s.selectFromViews()

	server := s.startServer()
	server.requestRoutes()
	server.crawl()
	server.stop()

	s.runUpkeepCommands()
	s.wantEveryCommandRan()
}

// A story is a project with real hosts and a real cluster, which remembers the commands that it has run.
type story struct {
	*project
	debian  testbed.Host
	lost    *testbed.SSHD
	kube    *testbed.Kube
	hook    *webhook
	commits []string
	ran     map[string]bool
}

func newStory(t *testing.T) *story {
	s := &story{ran: map[string]bool{}}
	s.project, s.commits = gitProject(t)
	s.debian = testbed.StartChroot(t, "gnu", "")
	s.lost = testbed.StartSSHD(t, "")
	s.kube = testbed.StartKube(t)
	s.hook = newWebhook(t)
	web := testbed.StartSSHD(t, "")
	s.env = append(s.env,
		"KUBECONFIG="+testbed.Kubeconfig(t, s.kube.URL, "token: "+testbed.Admin),
		"STATE_SECRET_HOOK="+s.hook.url)

	s.onDebian(fmt.Sprintf("KEY=%s CERTIFICATE=%s\n%s",
		testbed.Quote(s.contentOf(filepath.Join(web.Dir, "id.pub"))),
		testbed.Quote(s.contentOf(s.kube.Certificate())),
		s.contentOf("testdata/end_to_end/furnish.sh")))

	s.run(0, "init")
	machines := strings.NewReplacer("$DEBIAN", s.debian.Machine(t, "root"), "$WEB", web.Config, "$LOST", s.lost.Config)
	s.manifest(machines.Replace(s.contentOf("testdata/end_to_end/state.yaml")))
	return s
}

func (s *story) contentOf(path string) string {
	text, err := os.ReadFile(path)
	testbed.Must(s.t, err)
	return string(text)
}

func (s *story) onDebian(script string) {
	s.t.Helper()
	if output, err := s.debian.Command(script).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// run is the project's, and notes the command.
func (s *story) run(code int, line string, texts ...string) {
	s.t.Helper()
	s.noteCommand(line)
	s.project.run(code, line, texts...)
}

func (s *story) noteCommand(line string) {
	s.t.Helper()
	_, parsed, err := parse(strings.Fields(line))
	testbed.Must(s.t, err)
	s.ran[parsed.Selected().Path()] = true
}

func (s *story) wantEveryCommandRan() {
	for _, command := range commandsFrom(newParser(&cli{}).Model.Node) {
		if command.Leaf() && !s.ran[command.Path()] {
			s.t.Errorf("the story never runs state %s", command.Path())
		}
	}
}

func recentApp(namespace, name, env string) *testbed.App {
	app := testbed.NewApp(name)
	app.Namespace = namespace
	app.MoreLabels = fmt.Sprintf(`"env": %q,`, env)
	app.Now = time.Now().Add(-3 * time.Hour)
	return app
}

func (s *story) deployApplications() {
	s.kube.InstallCRD(argo, "Application")
	s.kube.Namespace("argocd")
	s.kube.Namespace("staging")
	first, second, third := s.commits[0], s.commits[1], s.commits[2]
	staged := recentApp("staging", "api", "staging")
	api := recentApp("argocd", "api", "prod")
	failing := recentApp("argocd", "failing", "prod")
	busy := recentApp("argocd", "busy", "prod")
	gone := recentApp("argocd", "gone", "prod")
	for _, app := range []*testbed.App{staged, api, failing, busy, gone} {
		s.kube.Put(app.Deploy(first))
	}
	s.run(0, "load")
	s.run(0, "observe cd --git")

	s.kube.Put(staged.Deploy(second).Deploy(third))
	s.kube.Put(api.DeployBy(second, "admin"))
	failing.Health = "Degraded"
	failing.Compare(third, "OutOfSync").Attempt(third, "Failed", "hook <failed>", "")
	s.kube.Apply(failing.Collection()+"/failing", strings.Replace(failing.JSON(), `"Synced"`, `"OutOfSync"`, 1))
	for i := range 12 { // more than CD remembers
		busy.Deploy(s.commits[i%3])
	}
	s.kube.Put(busy)
	s.kube.Do(http.MethodDelete, gone.Collection()+"/gone", "")
	s.run(0, "observe cd --git", "1 gone")
	s.want("select name from syncs where phase = 'Failed'", "failing")
}

func (s *story) applyAndDrift() {
	s.run(0, "observe facts --kind facts,users --machine web --machine lost")
	s.run(0, "observe")
	s.run(0, "record deployed site/theirs --reason by-hand", "1 unit")
	s.run(1, "apply --yes", "1 failed")
	s.wantFile("index.html", "hello")

	s.onDebian("echo 'port = 81' >/etc/shop.conf")
	s.shell("sed -i '/^  old:/d' state.yaml")
	s.run(0, "observe hosts", "conf@db")
}

func (s *story) changeFacts() {
	s.onDebian("echo 2 >/srv/release; usermod -s /bin/bash shop")
	s.run(0, "observe facts --machine db --changes", "custom.release", "/bin/bash")
}

func (s *story) readAdvisories() {
	release := strings.TrimSpace(s.rows("select value from facts where machine = 'db' and name = 'os.version'"))
	s.write("osv/1.json", testbed.Advisory("DSA-1", `"aliases": ["CVE-2026-0001"],`, "Debian:"+release+"/dpkg fixed=9"))
	s.run(0, "observe advisories --from osv", "1 affect")
}

func (s *story) loseAMachine() {
	s.run(0, "doctor")
	s.lost.Stop()
	s.run(3, "observe hosts", "unreachable")
	s.want("select id, condition from units where condition <> 'current' order by id",
		"account@db|drifted; broken@db|failed; conf@db|drifted; old@db|ghost")
	s.want("select id from units where verdict = 'unknown'", "up@lost")
	s.run(0, "hold lost broken prod/argocd/busy --for 1h --reason moving", "1 machine")
	s.run(0, "observe hosts --machine lost", "1 held")
	s.run(0, "unhold lost broken")
	for _, news := range []string{"began drift conf@db", "began unreachable lost"} {
		if !strings.Contains(s.hook.heard(), news) {
			s.t.Errorf("the receiver heard no %q, only: %s", news, s.hook.heard())
		}
	}
}

func (s *story) runReadingCommands() {
	s.run(0, "status", "conf@db", "lost", "failing")
	s.run(0, "plan --diff", "conf@db", "broken@db", "old@db")
	s.run(0, "why conf", "drifted")
	s.run(0, "graph", "reload@db")
	s.run(0, "landed "+s.commits[1]+" api --cluster prod --stale-after 0", "live and Healthy")
	s.run(0, "query --list", "drift")
	s.run(0, "schema units", "condition")
	s.run(0, "completion bash", "complete")
	s.run(0, "version", "format")
}

// runUpkeepCommands comes last, since these take rows away.
func (s *story) runUpkeepCommands() {
	s.run(0, "notify --test", "took 1 message")
	s.run(0, "backup copy.db")
	s.run(0, "status --db copy.db", "conf@db")
	s.run(0, "observe facts --kind facts --host spare --ssh-config "+testbed.StartSSHD(s.t, "").Config)
	s.run(0, "retire spare")
	s.want("select count(*) from fact_coverage where machine = 'spare'", "0")
	s.run(0, "prune --older-than 1h --deploys")
	s.want("select count(*) < 10 from deploys", "1")
}
