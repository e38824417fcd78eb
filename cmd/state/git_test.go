package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// gitProject has a repository with three commits on main, of which the second is tagged v1.2.0.
func gitProject(t *testing.T) (p *project, commits []string) {
	t.Parallel()
	testbed.Program(t, "git")
	p = newProject(t, "")
	p.write(".gitconfig", fmt.Sprintf("[user]\nname = test\nemail = test@example.com\n[url %q]\ninsteadOf = https://git.example.com/\n", p.dir+"/"))
	return p, strings.Fields(p.shell(`git init -q -b main deploy.git; cd deploy.git
		for n in 1 2 3; do git commit -q --allow-empty -m $n; git rev-parse HEAD; done
		git tag v1.0.0 HEAD~2; git tag -a -m release v1.2.0 HEAD~; git tag v2.0.0`))
}

func TestGitShowsWhatCDHasNotNoticed(t *testing.T) {
	p, commits := gitProject(t)
	var apps []*testbed.App
	for name, spec := range map[string][2]string{
		"branch": {"", "main"}, "default": {"", ""}, "tag": {"", "v1.2.0"}, "range": {"", "1.*"}, "pinned": {"", commits[1]},
		"missing": {"https://git.example.com/none.git", "main"}, "local": {p.path("deploy.git"), "main"},
		"option": {"--upload-pack=touch " + p.path("ran"), "main"}, "helper": {"ext::touch " + p.path("ran"), "main"},
	} {
		app := testbed.NewApp(name).Deploy(commits[1])
		if apps, app.Target = append(apps, app), spec[1]; spec[0] != "" {
			app.Repo = spec[0]
		}
	}
	p.write("apps.json", testbed.Listing(apps...))
	p.env = append(p.env, "GIT_TRACE="+p.path("trace"))
	p.run(0, "observe cd --from apps.json --git", "can't ask https://git.example.com/none.git", "--git-local")
	p.want("select name, behind from applications where head_revision is not null order by name", "branch|1; default|1; pinned|0; range|0; tag|0")
	p.wantFile("ran", "(missing)")
	if asked := strings.Count(p.read("trace"), "git ls-remote"); asked != 2 {
		t.Errorf("git was asked %d times about two repositories", asked)
	}
	p.run(0, "observe cd --from apps.json --git-local")
	p.want("select head_revision from applications where name = 'local'", commits[2])

	// A look without git knows no head, and doesn't restart the clock of an app that is stuck.
	testbed.Run(t, "sqlite3", p.path(".local/state/state/state.db"), "update application set behind_since = '2026-01-01T00:00:00Z' where behind")
	p.run(0, "observe cd --from apps.json")
	p.want("select count(head_revision), sum(behind), count(behind_since) from applications", "0|0|0")
	p.run(0, "observe cd --from apps.json --git")
	p.want("select distinct behind_since from applications where behind", "2026-01-01T00:00:00Z")
}

func TestLanded(t *testing.T) {
	p, commits := gitProject(t)
	sick, twin := testbed.NewApp("sick").Deploy(commits[1]), testbed.NewApp("sick")
	sick.Health, twin.Namespace = "Degraded", "team"
	hydrated := testbed.NewApp("hydrated").Deploy(commitC)
	hydrated.MoreStatus = fmt.Sprintf(`"sourceHydrator": {"lastSuccessfulOperation": {"drySHA": %q, "hydratedSHA": %q}},`, commits[1], commitC)
	p.write("apps.json", testbed.Listing(
		testbed.NewApp("web").Deploy(commits[1]).Compare(commits[2], "OutOfSync"), testbed.NewApp("ahead").Deploy(commitA), sick, twin, hydrated))
	p.shell("git clone -q --depth 1 file://$PWD/deploy.git shallow")
	for _, c := range []struct {
		arguments string
		code      int
		says      string
	}{
		{commits[1][:7] + " web hydrated", 0, "live and Healthy"},
		{commits[2] + " web", 2, "known to CD or git"},
		{commits[0] + " web", 3, "give --repo"},
		{commits[1] + " web argocd/sick", 2, "Degraded"},
		{"v1.0.0 web hydrated --repo deploy.git", 0, "live within"},
		{"HEAD web --repo deploy.git", 2, "doesn't contain it"},
		{"HEAD hydrated --repo deploy.git", 2, "doesn't contain it"},
		{"HEAD web ahead --repo deploy.git", 3, "git fetch"},
		{"HEAD web --repo shallow", 3, "git fetch"},
		{"HEAD web", 1, "not a commit"},
		{"nonesuch web --repo deploy.git", 1, "not a commit of the checkout"},
		{commits[1] + " sick", 1, "ambiguous"},
		{commits[1] + " wbe", 1, "did you mean web?"},
	} {
		p.run(c.code, "landed --from apps.json "+c.arguments, c.says)
	}

	// It answers only for what it has just seen, and only once CD has assessed the new revision.
	p.run(1, "landed --from apps.json -n team "+commits[1]+" web", "no application")
	p.write("odd.json", strings.ReplaceAll(p.read("apps.json"), `"id": 0`, `"id": "0"`))
	p.run(3, "landed --from odd.json "+commits[1]+" web", "malformed")
	ahead := testbed.NewApp("ahead").Deploy(commitA)
	comparedAt := ahead.Now
	ahead.Deploy(commitB).Compare(commitA, "Synced").Now = comparedAt
	p.write("apps.json", testbed.Listing(ahead))
	p.run(2, "landed --from apps.json bbbbbbb ahead", "yet to assess")
}
