package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/testbed"
)

func TestTheWorkflowsAreValid(t *testing.T) {
	t.Parallel()
	const folder = "../../examples/github-actions/"
	testbed.Run(t, testbed.Program(t, "actionlint"), folder+"workflow.yml", folder+"gate.yml")
}

type githubUser struct {
	Login string `json:"login"`
}

type githubComment struct {
	User      githubUser `json:"user"`
	CreatedAt string     `json:"created_at"`
	Body      string     `json:"body"`
}

type pullRequest struct {
	Number   int        `json:"number"`
	Title    string     `json:"title"`
	Commit   string     `json:"merge_commit_sha"`
	MergedAt string     `json:"merged_at"`
	MergedBy githubUser `json:"merged_by"`
	comments []githubComment
}

// A github runs the workflow's scripts with real git, gh and serve. Only GitHub's API is a stand-in.
type github struct {
	*project
	jobs map[string]struct {
		Concurrency any
		Steps       []struct{ Run string }
	}
	server string

	mutex sync.Mutex
	pulls []*pullRequest
	ticks time.Duration
}

func newGitHub(t *testing.T) *github {
	testbed.Program(t, "gh")
	g := &github{project: newSetUp(t, "")}
	workflow := struct{ Jobs yaml.Node }{}
	testbed.Must(t, yaml.Unmarshal([]byte(example(t, "github-actions/workflow.yml")), &workflow))
	testbed.Must(t, workflow.Jobs.Decode(&g.jobs))
	g.serveAPI()
	g.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main")
	g.write("origin/state.yaml", "name: infra\nstore: ~/state.db\nincludes: [a.yaml, b.yaml, c.yaml]\nresources: {}")
	g.shell(`cd origin; for name in a b c; do echo '{}' >$name.yaml; done
		git init -q; git add .; git commit -qm first; git clone -q . ../infra`)
	serving, _ := g.serve("-C", "infra", "--no-observe")
	g.server = regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(serving.output.String())[1]
	return g
}

func (g *github) now() string {
	g.ticks += time.Second
	return time.Unix(0, 0).Add(g.ticks).UTC().Format(time.RFC3339)
}

func (g *github) serveAPI() {
	mux := http.NewServeMux()
	route := func(pattern string, reply func(*http.Request) any) {
		pattern = strings.Replace(pattern, " ", " /repos/team/infra", 1)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			g.mutex.Lock()
			defer g.mutex.Unlock()
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply(r))
		})
	}
	pullOf := func(r *http.Request) *pullRequest {
		number, _ := strconv.Atoi(r.PathValue("number"))
		return g.pulls[number-1]
	}
	route("GET /pulls/{number}", func(r *http.Request) any { return pullOf(r) })
	route("GET /issues/{number}/comments", func(r *http.Request) any {
		return append([]githubComment{}, pullOf(r).comments...)
	})
	route("POST /issues/{number}/comments", func(r *http.Request) any {
		comment := githubComment{User: githubUser{"github-actions[bot]"}, CreatedAt: g.now()}
		_ = json.NewDecoder(r.Body).Decode(&comment)
		pullOf(r).comments = append(pullOf(r).comments, comment)
		return comment
	})
	route("GET /commits/{commit}/pulls", func(r *http.Request) any {
		isOther := func(pull *pullRequest) bool { return pull.Commit != r.PathValue("commit") }
		return slices.DeleteFunc(slices.Clone(g.pulls), isOther)
	})
	listener, err := net.Listen("unix", g.path("api.sock"))
	testbed.Must(g.t, err)
	api := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	api.Start()
	g.t.Cleanup(api.Close)
	g.write(".config/gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+g.path("api.sock"))
	g.env = append(g.env, "GH_HOST=github.localhost", "GH_TOKEN=t", "GH_REPO=team/infra", "GH_NO_UPDATE_NOTIFIER=1")
}

func (g *github) startJob(name, dir string, pull *pullRequest, env ...string) *process {
	if g.jobs[name].Concurrency != nil {
		g.t.Error("with concurrency, GitHub cancels a job that waits")
	}
	script := ""
	for _, step := range g.jobs[name].Steps {
		script += step.Run + "\n"
	}
	runner := &project{t: g.t, dir: g.path(dir)}
	runner.env = slices.Concat(g.env, env,
		[]string{fmt.Sprint("NUMBER=", pull.Number), "COMMIT=" + pull.Commit, "RUNNER_TEMP=" + g.dir})
	return runner.command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
}

// open makes a pull request that wants the file NAME to have some content.
func (g *github) open(name, content string) *pullRequest {
	g.mutex.Lock()
	pull := &pullRequest{Number: len(g.pulls) + 1, Title: "set $(" + name + ") 'now'"}
	g.pulls = append(g.pulls, pull)
	g.mutex.Unlock()
	g.shell(fmt.Sprintf(`git clone -q origin pull-%d; cd pull-%[1]d
		echo 'resources: {%s: {type: file, path: %s, content: %s}}' >%[2]s.yaml; git commit -qam edit`,
		pull.Number, name, g.path(name), content))
	return pull
}

func (g *github) plan(pull *pullRequest) *pullRequest {
	token := strings.TrimSpace(g.read("state.db.token"))
	g.startJob("plan", fmt.Sprint("pull-", pull.Number), pull, "STATE_SERVER="+g.server, "STATE_TOKEN="+token).ends(0)
	return pull
}

func (g *github) merge(pulls ...*pullRequest) {
	for _, pull := range pulls {
		commit := g.shell(fmt.Sprintf(
			"cd origin; git pull -q --no-rebase --no-ff --no-edit ../pull-%d main; git rev-parse HEAD", pull.Number))
		g.mutex.Lock()
		pull.Commit = commit
		pull.MergedAt = g.now()
		pull.MergedBy.Login = fmt.Sprint("merger", pull.Number)
		g.mutex.Unlock()
	}
}

func (g *github) apply(pull *pullRequest) *process { return g.startJob("apply", "infra", pull) }

func (g *github) wantApplies(want string) {
	g.t.Helper()
	const query = "select actor, reason from runs where reason is not null order by run"
	got := g.shell(`state -C infra query -o raw "` + query + `" 2>/dev/null | tr '\t\n' ' ;'`)
	if got != want {
		g.t.Errorf("the applies are\n%s\nwant\n%s", got, want)
	}
}

func TestThreeQuickMergesAreEachApplied(t *testing.T) {
	t.Parallel()
	g := newGitHub(t)
	a, b, c := g.plan(g.open("a", "one")), g.plan(g.open("b", "two")), g.plan(g.open("c", "three"))
	g.merge(a, b, c)
	// The last job starts first and beside the first. The second comes when the clone is past its commit.
	third, first := g.apply(c), g.apply(a)
	third.ends(0)
	first.ends(0)
	g.apply(b).ends(0)
	g.wantApplies("merger1 #1 set $(a) 'now';merger2 #2 set $(b) 'now';merger3 #3 set $(c) 'now';")
	g.wantFile("a", "one")
	g.wantFile("b", "two")
	g.wantFile("c", "three")
}

func TestAMergeThatNoOneReviewedIsNotApplied(t *testing.T) {
	t.Parallel()
	g := newGitHub(t)
	a, b := g.open("a", "one"), g.plan(g.open("b", "two"))
	g.merge(a)
	g.plan(a) // too late
	g.merge(b)
	g.apply(b).ends(1, "#1 was refused", "#2 isn't applied") // its plan now has a too
	g.apply(a).ends(1, "#1 isn't applied")
	g.apply(b).ends(1, "nothing was applied")
	g.wantFile("a", "(missing)")
	g.wantFile("b", "(missing)")

	c := g.plan(g.open("c", "three")) // shows all three
	g.merge(c)
	g.apply(c).ends(0)
	g.apply(a).ends(0)
	g.wantApplies("merger3 #3 set $(c) 'now';")
	g.wantFile("a", "one")
}
