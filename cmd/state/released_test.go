package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// A query warns of what was never seen, or long ago.
var warningLine = regexp.MustCompile(`(?m)^warning: .*\n`)

// Each folder of testdata/released holds a store as that release made it, and the manifest that it was made from.
func TestReleasedStoresOpenWhole(t *testing.T) {
	folders, _ := filepath.Glob("testdata/released/format-*")
	if len(folders) == 0 {
		t.Fatal("there is no released store")
	}
	for _, folder := range folders {
		p := newProject(t, "")
		testbed.Run(t, "cp", "-R", folder+"/.", p.dir)
		p.shell("cp state.db as-released.db")
		p.env = append(p.env, "STATE_DB=state.db")
		released := func(query string) []string {
			output := testbed.Run(t, "sqlite3", "-readonly", p.path("as-released.db"), query)
			return strings.Split(strings.TrimSpace(output), "\n")
		}
		wantAsReleased := func(query string) {
			output := p.start("query", "-o", "raw", query).ends(0)
			got := strings.TrimSpace(warningLine.ReplaceAllString(output, ""))
			if want := strings.Join(released(query), "\n"); got != want {
				t.Errorf("%s: %s\n got: %s\nwant: %s", folder, query, got, want)
			}
		}
		for _, table := range released("select name from sqlite_schema where type = 'table'") {
			if released("select count(*) from " + table)[0] == "0" {
				t.Errorf("%s has no row in %s", folder, table)
			}
		}
		p.run(0, "status") // migrates it
		const public = "select name from sqlite_schema where type = 'view' and name not glob 'internal_*'"
		for _, view := range released(public) {
			columns := released(fmt.Sprintf("select group_concat(name) from pragma_table_info('%s')", view))[0]
			query := fmt.Sprintf("select json_array(%s) from %s order by 1", columns, view)
			if view == "application_history" { // it has gained fields
				const former = " where field in ('sync', 'health', 'live_revision') order by"
				query = strings.Replace(query, " order by", former, 1)
			}
			wantAsReleased(query)
		}
		const conditions = "select json_array(id, condition, spec_hash) from units order by id"
		p.run(0, "load", "0 added, 0 edited, 0 moved, 0 now ghosts, 0 dropped")
		wantAsReleased(conditions)
	}
}

// Its one flag was also set for what state only changed, so it proves nothing of a file.
func TestCleanUpForgetsWhatFormat2CannotProve(t *testing.T) {
	p := newProject(t, "")
	testbed.Run(t, "cp", "-R", "testdata/released/format-2/.", p.dir)
	p.env = append(p.env, "STATE_DB=state.db")
	p.run(0, "load")
	p.run(0, "plan --ghosts only", "forget   old@localhost", "run `state apply destroy old@localhost` first")
	p.run(0, "plan destroy old", "DESTROY  old@localhost")
	p.want("select id, standing from ownership order by id", "broken@localhost|made; edge/run@localhost|made")
}

func TestAnUpgradedStoreKnowsItsProblemsAndWhereItsChangesWere(t *testing.T) {
	p := newProject(t, "")
	testbed.Run(t, "cp", "-R", "testdata/released/format-2/.", p.dir)
	p.env = append(p.env, "STATE_DB=state.db")
	p.run(3, "status --exit-code")
	p.want("select subject, detail from problems where kind = 'failed-apply'", "broken@localhost|exit 1: no")
	p.want("select distinct machine, cluster from changes where kind = 'deploy' order by 2", "|hydrated; |prod")
	p.want("select distinct machine, cluster from changes where kind = 'apply'", "localhost|")
}

// More of each app is read now, so the first observation writes them all again. That must be no news.
func TestAnUpgradeMakesNoAppLookChanged(t *testing.T) {
	p := newProject(t, "")
	testbed.Run(t, "cp", "testdata/released/format-2/state.db", p.dir)
	testbed.Run(t, "cp", "../../observers/cd/testdata/hydrator/poll-2.json", p.dir)
	p.env = append(p.env, "STATE_DB=state.db")
	p.run(0, "observe cd --from poll-2.json --cluster hydrated --stale-after 0", "0 new deploys")
	p.want(`select count(*) from change
		where run = (select max(run) from runs) and kind not in ('problem', 'reachability')`, "0")
	p.want("select destination_namespace is not null from applications where cluster = 'hydrated'", "1")
}

func TestAnUpgradeKeepsAUsersOwnViews(t *testing.T) {
	p := newProject(t, "")
	testbed.Run(t, "cp", "testdata/released/format-10/state.db", p.dir)
	p.env = append(p.env, "STATE_DB=state.db")
	sqlite := func(sql string) string { return strings.TrimSpace(testbed.Run(t, "sqlite3", p.path("state.db"), sql)) }
	claims := sqlite("create view mine as select * from holding; create view claim as select 1; " +
		"select count(*) from mine")

	p.run(1, "status", "claim")
	if got := sqlite("select count(*) from mine where exists (select 1 from units); drop view claim"); got != claims {
		t.Errorf("a migration that failed left %s of %s rows", got, claims)
	}
	p.want("select count(*) from mine", claims)
}

func TestAReleasedJournalKeepsATaskFromRunningAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
name: released
resources:
  edge:
    type: composite
    resources:
      site: {type: file, path: site.conf, source: source.txt, mode: "0644"}
      run: {type: task, command: echo restarted, triggers: [site]}`)
	p.shell("mkdir -p .local/state/state")
	testbed.Run(t, "cp", "-R", "testdata/released/format-19/journal", p.path(".local/state/state"))
	testbed.Run(t, "cp", "testdata/released/format-19/source.txt", p.dir)
	p.run(0, "observe")
	p.want("select origin from units where id = 'edge/run@localhost'", "applied")
	p.want("select standing from ownership where id = 'edge/site@localhost'", "made")
}
