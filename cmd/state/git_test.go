package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// gitProject has a repository with three commits on main, of which the second is tagged v1.2.0.
func gitProject(t *testing.T) (p *project, commits []string) {
	t.Parallel()
	testbed.Program(t, "git")
	p = newProject(t, "")
	p.write(".gitconfig", fmt.Sprintf(`[user]
name = test
email = test@example.com
[url %q]
insteadOf = https://git.example.com/
`, p.dir+"/"))
	hashes := p.shell(`
		git init -q -b main deploy.git
		cd deploy.git
		for n in 1 2 3; do
			git commit -q --allow-empty -m $n
			git rev-parse HEAD
		done
		git tag v1.0.0 HEAD~2
		git tag -a -m release v1.2.0 HEAD~
		git tag v2.0.0`)
	return p, strings.Fields(hashes)
}

func TestGitShowsWhatCDHasNotNoticed(t *testing.T) {
	p, commits := gitProject(t)
	var apps []*testbed.App
	for name, source := range map[string]struct{ repo, target string }{
		"branch":  {target: "main"},
		"default": {},
		"tag":     {target: "v1.2.0"},
		"range":   {target: "1.*"},
		"pinned":  {target: commits[1]},
		"missing": {repo: "https://git.example.com/none.git", target: "main"},
		"local":   {repo: p.path("deploy.git"), target: "main"},
		"option":  {repo: "--upload-pack=touch " + p.path("ran"), target: "main"},
		"helper":  {repo: "ext::touch " + p.path("ran"), target: "main"},
	} {
		app := testbed.NewApp(name).Deploy(commits[1])
		app.Repo = cmp.Or(source.repo, app.Repo)
		app.Target = source.target
		apps = append(apps, app)
	}
	p.write("apps.json", testbed.Listing(apps...))
	p.env = append(p.env, "GIT_TRACE="+p.path("trace"))
	p.run(0, "observe cd --from apps.json --git", "can't ask https://git.example.com/none.git", "--git-local")
	p.want("select name, behind from applications where head_revision is not null order by name",
		"branch|1; default|1; pinned|0; range|0; tag|0")
	p.want("select subject from problems where kind = 'unreadable' order by 1",
		"file/argocd/helper; file/argocd/local; file/argocd/missing; file/argocd/option")
	p.wantFile("ran", "(missing)")
	if asked := strings.Count(p.read("trace"), "git ls-remote"); asked != 2 {
		t.Errorf("git was asked %d times about two repositories", asked)
	}
	p.run(0, "observe cd --from apps.json --git-local")
	p.want("select head_revision from applications where name = 'local'", commits[2])
	p.want("select count(*) from problems where kind = 'unreadable'", "3")

	// An observation without git knows no head, and doesn't restart the clock of an app that is stuck.
	testbed.Run(t, "sqlite3", p.path(".local/state/state/state.db"),
		"update application set behind_since = '2026-01-01T00:00:00Z' where behind")
	p.run(0, "observe cd --from apps.json")
	p.want("select count(head_revision), sum(behind), count(behind_since) from applications", "0|0|0")
	p.run(0, "observe cd --from apps.json --git")
	p.want("select distinct behind_since from applications where behind", "2026-01-01T00:00:00Z")
}

func TestGitResolvesARevisionAsCDDoes(t *testing.T) {
	p, commits := gitProject(t)
	tagObject := strings.TrimSpace(p.shell(`
		cd deploy.git
		git tag web/v1.5.0 HEAD
		git branch 1.x HEAD
		git rev-parse v1.2.0`))
	var apps []*testbed.App
	for name, source := range map[string]struct{ target, live string }{
		"annotated": {"v1.2.0", tagObject},
		"prefixed":  {"PREFIXED", commits[1]},
		"range":     {"1.x", commits[1]}, // and not the branch of that name
		"short":     {commits[1][:8], commits[1]},
	} {
		app := testbed.NewApp(name).Deploy(source.live)
		app.Target = source.target
		apps = append(apps, app)
	}
	p.write("apps.json", strings.ReplaceAll(testbed.Listing(apps...), `"PREFIXED"`, `"1.*", "tagPrefix": "web/"`))
	p.run(0, "observe cd --from apps.json --git")
	p.want("select name, head_revision, behind from applications order by name",
		fmt.Sprintf("annotated|%s|0; prefixed|%s|1; range|%[1]s|0; short|%[1]s|0", commits[1], commits[2]))
	p.want("select subject, author from commits order by subject", "1|test; 2|test; 3|test")
}

func TestLandedChoosesAppsAndDoesNotWaitInVain(t *testing.T) {
	p := newProject(t, "")
	failed := testbed.NewApp("search").Deploy(commitA).Attempt(commitB, "Failed", "the hook failed", "")
	listing := testbed.Listing(
		testbed.NewApp("shop-api").Deploy(commitB), testbed.NewApp("shop-web").Deploy(commitB),
		failed.Compare(commitB, "OutOfSync"))
	p.write("apps.json", strings.Replace(listing, `"team": "shop"`, `"team": "shop", "tier": "api"`, 1))
	const landed = "landed --stale-after 0 --from apps.json bbbbbbb "
	p.run(0, landed+"shop-*", "shop-api", "shop-web")
	p.run(0, landed+"-l tier=api", "shop-api")
	p.run(2, landed+"-l team=shop,tier!=api", "shop-web", "the hook failed")
	p.run(2, landed+"search --wait 1h", "the hook failed")
	p.run(3, "landed --stale-after 0 --from apps.json ccccccc shop-api --wait 1ms", "gave up after waiting for 1ms")
	p.run(1, landed+"shop-* cart-*", "cart-*")
	p.run(1, landed+"-l tier=db", "tier=db")
	p.run(1, landed+"-l ==", "not a label selector")
}

func TestLandedNeverAnswersFromALaterListingThanItWasGiven(t *testing.T) {
	p := newProject(t, "")
	web := testbed.NewApp("web").Deploy(commitA)
	p.write("before.json", testbed.Listing(web))
	p.write("after.json", testbed.Listing(web.Deploy(commitB)))
	p.write("empty.json", testbed.Listing())
	p.run(0, "landed --stale-after 0 --from after.json bbbbbbb web")
	p.run(3, "landed --stale-after 0 --from before.json bbbbbbb web", "older than what is stored", "--db")
	p.run(0, "landed --stale-after 0 --from after.json bbbbbbb web")
	p.run(3, "landed --stale-after 0 --from empty.json bbbbbbb web", "no apps")
	p.run(1, "landed --stale-after 0 --from empty.json --no-require-apps bbbbbbb web", "nor any other")
}

func TestLanded(t *testing.T) {
	p, commits := gitProject(t)
	web := testbed.NewApp("web").Deploy(commits[1]).Compare(commits[2], "OutOfSync")
	ahead := testbed.NewApp("ahead").Deploy(commitA)
	sick := testbed.NewApp("sick").Deploy(commits[1])
	sick.Health = "Degraded"
	twin := testbed.NewApp("sick")
	twin.Namespace = "team"
	hydrated := testbed.NewApp("hydrated").Deploy(commitC)
	hydrated.MoreStatus = fmt.Sprintf(
		`"sourceHydrator": {"lastSuccessfulOperation": {"drySHA": %q, "hydratedSHA": %q}},`, commits[1], commitC)
	p.write("apps.json", testbed.Listing(web, ahead, sick, twin, hydrated))
	p.shell("git clone -q --depth 1 file://$PWD/deploy.git shallow")
	landed := func(code int, arguments, says string) {
		t.Helper()
		p.run(code, "landed --stale-after 0 --from apps.json "+arguments, says)
	}
	landed(0, commits[1][:7]+" web hydrated", "live and Healthy")
	landed(2, commits[2]+" web", "is live instead")
	landed(3, commits[0]+" web", "give --repo")
	landed(2, commits[1]+" web argocd/sick", "Degraded")
	landed(0, "v1.0.0 web hydrated --repo deploy.git", "live within")
	landed(2, "HEAD web --repo deploy.git", "doesn't contain it")
	landed(2, "HEAD hydrated --repo deploy.git", "doesn't contain it")
	landed(3, "HEAD web ahead --repo deploy.git", "git fetch")
	landed(3, "HEAD web --repo shallow", "git fetch --unshallow")
	landed(1, "HEAD web", `"HEAD" is not a commit`)
	landed(1, "nonesuch web --repo deploy.git", "not a commit of the checkout")
	landed(1, commits[1]+" sick", "ambiguous")
	landed(1, commits[1]+" wbe", "did you mean web?")

	// It answers only for what it has just seen, and only once CD has assessed the new revision.
	p.run(1, "landed --stale-after 0 --from apps.json -n team "+commits[1]+" web", "no application")
	p.write("odd.json", strings.ReplaceAll(p.read("apps.json"), `"id": 0`, `"id": "0"`))
	p.run(3, "landed --stale-after 0 --from odd.json "+commits[1]+" web", "malformed")
	comparedAt := ahead.Now
	ahead.Deploy(commitB).Compare(commitA, "Synced")
	ahead.Now = comparedAt
	p.write("apps.json", testbed.Listing(ahead))
	p.run(2, "landed --stale-after 0 --from apps.json bbbbbbb ahead", "yet to assess")
}

func TestLandedFetchesWhatItsCheckoutLacks(t *testing.T) {
	p, _ := gitProject(t)
	later := p.shell(`git clone -q deploy.git job; cd deploy.git; git commit -q --allow-empty -m 4; git rev-parse HEAD`)
	p.write("apps.json", testbed.Listing(testbed.NewApp("web").Deploy(strings.TrimSpace(later))))
	const landed = "landed --stale-after 0 --from apps.json HEAD web --repo job"
	p.run(3, landed, "git fetch")
	p.run(0, landed+" --wait 1m", "live within")
}

func TestLandedAsksAServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, "clusters: {prod: {from: apps.json, stale_after: 0}}\nresources: {}")
	failed := testbed.NewApp("search").Deploy(commitA).Attempt(commitB, "Failed", "the hook failed", "")
	p.write("apps.json", testbed.Listing(testbed.NewApp("web").Deploy(commitB), failed.Compare(commitB, "OutOfSync")))
	p.run(0, "observe --quiet")
	job := p.serveTo(newProject(t, ""))
	job.run(0, "landed bbbbbbb web", "live and Healthy")
	job.run(2, "landed bbbbbbb -l team=shop --wait 1h", "the hook failed")
	job.run(1, "landed bbbbbbb wbe", "did you mean web?")
}

func TestLeadTimeCountsOnlyAnAppsOwnCommits(t *testing.T) {
	p, _ := gitProject(t)
	web := testbed.NewApp("web")
	commit := func(app string, minutesAgo time.Duration) string {
		// A deploy ends two minutes after the app's clock.
		at := web.Now.Add((2 - minutesAgo) * time.Minute).Format(time.RFC3339)
		return strings.TrimSpace(p.shell(fmt.Sprintf(`
			cd deploy.git; mkdir -p apps/%s; echo %s > apps/%[1]s/file; git add .
			GIT_COMMITTER_DATE=%[2]s git commit -q -m %[1]s; git rev-parse HEAD`, app, at)))
	}
	observe := func(revision string) {
		p.write("apps.json", testbed.Listing(web.Deploy(revision)))
		p.run(0, "observe cd --from apps.json --git --stale-after 0")
	}
	observe(commit("web", 10))
	for _, other := range []string{"api", "web-docs", "db"} {
		commit(other, 9999)
	}
	observe(commit("web", 10))
	p.start("query", "dora", "-o", "json").ends(0, `"lead_time_minutes":10`)
}
