package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/state/state/internal/testbed"
)

const served = `
name: shop
resources:
  conf: {type: file, path: conf, source: conf.in}
  up: {type: task, completion_check: "echo no; false", depends_on: [conf]}
  old: {type: file, path: old, content: "x\n"}`

// servedProject returns a project with something of everything, and a laptop that has only its server.
func servedProject(t *testing.T) (p, laptop *project) {
	t.Parallel()
	p = newProject(t, served)
	p.write("conf.in", "a\nb\n")
	p.write("queries/mine.sql",
		"-- Mine.\n-- param n (int, default 2): N.\n-- param v (a|b, optional): V.\nselect :n, :v")
	p.run(1, "apply --yes")
	p.write("conf.in", "a\nc\n")
	p.shell("sed -i /old:/d state.yaml; state load")
	return p, p.serveTo(newProject(t, ""))
}

// serveTo starts a server, and returns the other project once it reads from that.
func (p *project) serveTo(laptop *project) *project {
	serving, _ := p.serve("--no-observe")
	laptop.env = append(laptop.env,
		"STATE_SERVER="+regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(serving.output.String())[1],
		"STATE_TOKEN="+p.read(".state/state.db.token"))
	return laptop
}

func TestAServerGivesWhatTheStoreDoes(t *testing.T) {
	p, laptop := servedProject(t)
	const odd = `select 1.0 a, 1 a, 9e999, x'00ff', cast(x'ff' as text), '', null, 9223372036854775807`
	ages := regexp.MustCompile(`\d+ ?s ago|just now|"now": ?"[^"]*"`)
	for _, line := range []string{
		"status", "status|--exit-code", "status|-o|json",
		"plan", "plan|--exit-code|--diff", "plan|-o|json|--diff", "plan|-o|markdown", "plan|--show-sql",
		"plan|preview|conf", "plan|destroy|conf|--no-cascade", "plan|nothing", "plan|--ghosts|only|--machine|localhost",
		"why|up", "why|conf|-o|json", "why|nothing", "graph", "graph|conf|--dependents|-o|dot", "graph|-o|json",
		"schema", "schema|units|-o|json", "schema|unit",
		"query|--list", "query|drift|--exit-code", "query|mine|-p|n=3", "query|mine|-p|v=c", "query|mine|--show-sql",
		"query|nothing", "query|select nothing from units", "query|delete from run", "query|select 1 where 0",
		"query|changes|-p|machine=localhost|-o|csv", "query|--at|now|select count(*) from packages",
		"query|" + odd, "query|-o|json|" + odd, "query|-o|raw|" + odd,
	} {
		words := strings.Split(line, "|")
		local := p.start(words...)
		code := exitCodeOf(local.Wait())
		got := ages.ReplaceAllString(laptop.start(words...).ends(code), "")
		if want := ages.ReplaceAllString(local.output.String(), ""); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", words, got, want)
		}
	}
	const many = "with n(i) as (select 1 union all select i+1 from n limit 10001) select i from n"
	if output := laptop.start("query", many).ends(1, "limit of 10,000 rows"); strings.Count(output, "\n") > 1 {
		t.Errorf("a cut result was shown: %.200s", output)
	}
	laptop.run(1, "apply --yes", "only read")
	laptop.run(1, "plan --refresh", "doesn't go with --server")

	p.manifest("resources: [")
	testbed.Eventually(t, "plan fails as it would there", func() bool { return laptop.start("plan").Wait() != nil })
}

func TestAReviewedPlanIsAppliedOrNothingIs(t *testing.T) {
	p, ci := servedProject(t)
	proposed := strings.NewReplacer("echo no; false", "true", `"x\n"`, `"y\n"`).Replace(served)
	ci.manifest(proposed)
	ci.write("conf.in", "a\nreviewed\n")
	const dump = "sqlite3 .state/state.db .dump | cksum"
	testbed.Program(t, "sqlite3")
	before := p.shell(dump)
	comment := ci.start("plan", "--scratch", "-o", "markdown").ends(0, "-b\n+reviewed\n", "-x\n+y\n")
	digest := regexp.MustCompile("Digest: `(\\w+)`").FindStringSubmatch(comment)[1]
	ci.shell("STATE_SERVER= state plan --scratch --diff --db " + p.path(".state/state.db") + " | grep " + digest)
	if left := ci.shell("ls -A"); p.shell(dump) != before || left != "conf.in\nstate.yaml" {
		t.Errorf("a scratch plan changed the store, or left files: %s", left)
	}

	p.manifest(proposed)
	p.write("conf.in", "a\nslipped in\n")
	p.run(1, "apply --yes --no-refresh --expect "+digest, "nothing was applied")
	p.wantFile("conf", "a\nb\n")
	p.write("conf.in", "a\nreviewed\n")
	p.run(0, "apply --yes --expect "+digest)
	p.wantFile("conf", "a\nreviewed\n")
}

func TestDriftThatNobodyReviewedIsNotApplied(t *testing.T) {
	t.Parallel()
	const manifest = "resources: {a: {type: file, path: a, content: a}, b: {type: file, path: b, content: %s}}"
	p := newProject(t, fmt.Sprintf(manifest, "one"))
	p.run(0, "apply --yes")
	p.manifest(fmt.Sprintf(manifest, "two"))
	digest := p.shell(`state plan --diff 2>/dev/null | grep -Eo '[0-9a-f]{64}'`)
	p.write("a", "by hand")
	p.run(1, "apply --yes --expect "+digest, "more to do", "a@localhost")
	p.wantFile("a", "by hand")
	p.wantFile("b", "one")
}

func TestTheTokenGoesNowhereElse(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Store(true)
		_, _ = w.Write([]byte("{}"))
	}))
	defer elsewhere.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirecting.Close()
	p := newProject(t, "")
	p.run(1, "status --server "+elsewhere.URL, "needs its token")
	p.write("token", "\uFEFFsecret\r\n")
	p.run(1, "status --token-file token --server "+redirecting.URL, "the token doesn't follow")
	p.run(1, "status --token-file token --server http://state.invalid", "in the clear")
	if asked.Load() {
		t.Error("the redirect was followed")
	}
	for _, command := range []string{"status --exit-code", "plan --exit-code", "query select(1)", "plan --scratch"} {
		p.manifest("resources: {}")
		p.run(1, command+" --token-file token --server "+elsewhere.URL, "isn't that of state serve")
	}
}
