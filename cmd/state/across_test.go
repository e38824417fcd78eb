package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/queries"
)

// newSites has the stores sites/eu.db and us.db, each with a unit and a cluster, and old.db of format 2.
func newSites(t *testing.T) *project {
	p := newProject(t, "")
	for site, commit := range map[string]string{"eu": "a", "us": "b"} {
		p.write(site+".yaml", "resources: {"+site+"-up: {type: task, completion_check: test "+site+" = eu}}")
		p.write("apps.json", testbed.Listing(testbed.NewApp("web").Deploy(testbed.Commit(commit))))
		p.run(0, fmt.Sprintf("-f %s.yaml --db sites/%[1]s.db observe", site))
		p.run(0, fmt.Sprintf("--db sites/%s.db observe cd --from apps.json --cluster %[1]s-1 --stale-after 0", site))
	}
	testbed.Run(t, "cp", "testdata/released/format-2/state.db", p.path("sites/old.db"))
	return p
}

func (p *project) across(args ...string) *process {
	return p.start(append([]string{"query", "-o", "csv", "--across", "sites/*.db"}, args...)...)
}

func TestAcrossShowsEachViewAsTheUnionOfTheSites(t *testing.T) {
	t.Parallel()
	p := newSites(t)
	before := p.shell("sha256sum sites/*.db; ls")
	p.across("select site, id, verdict from units where id like '%-up@%' order by 1").
		ends(0, "site,id,verdict\neu,eu-up@localhost,pass\nus,us-up@localhost,fail\n")
	p.across("select count(distinct site), count(*) > 3 from problems").ends(0, "\n2,1\n")
	p.across("select count(*) from edges").ends(0, "\n1\n")
	const joined = "select count(*) from units join check_history using (site, id, verdict) where site <> 'old'"
	p.across(joined).ends(0, "\n2\n")
	p.across("select site from machines where reachable = '0'").ends(0, "site\nold\n")
	p.across("--at", "now", "select * from units where site = 'us'").ends(0, "us,us-up@localhost,localhost,fail")
	p.across("select * from packages").ends(0, "site,machine,", "the packages of localhost at eu: not gathered yet")
	for _, view := range queries.Views() {
		p.across("select * from "+view.Name+" limit 0").ends(0, "site,"+view.Columns[0].Name+",")
	}
	p.across("select * from unist").ends(1, "no such table", "units")
	p.across("delete from units").ends(1, "read-only")
	if after := p.shell("sha256sum sites/*.db; ls"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAcrossRunsEverySavedQuery(t *testing.T) {
	t.Parallel()
	p := newSites(t)
	for _, query := range queries.Catalogue("") {
		args := []string{query.Name}
		for _, parameter := range query.Parameters {
			switch {
			case parameter.Required && parameter.Type == "time":
				args = append(args, "-p", parameter.Name+"=now")
			case parameter.Of == queries.OfSubject:
				args = append(args, "-p", parameter.Name+"=web")
			case parameter.Required:
				args = append(args, "-p", parameter.Name+"=*")
			}
		}
		if output := p.across(args...).ends(0); !regexp.MustCompile(`(?m)^site,`).MatchString(output) {
			t.Errorf("%s has no column site:\n%s", query.Name, output)
		}
	}
	p.across("drift", "--exit-code").ends(3, "\nus,us-up@localhost,", "\nold,", "at old")
	p.across("cluster-skew", "-p", "a=eu-1", "-p", "b=us-1").ends(0, "\n,web,eu-1,"+testbed.Commit("a")+",us-1,")
	p.across("blast-radius", "-p", "id=edge/site").ends(0, "\nold,edge/run@localhost,")
	p.across("blast-radius", "-p", "id=nowhere").ends(1, "knows no unit")

	p.manifest("resources: {}")
	p.write("queries/sizes.sql", "-- Units by site.\nselect site, count(*) from units where site > 'p' group by site")
	p.across("sizes").ends(0, "\nus,1\n")
}

func TestAcrossNamesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	p := newSites(t)
	p.write("sites/blank.db", "")
	p.write("sites/text.db", strings.Repeat("no store\n", 100))
	p.shell(`head -c 20000 sites/eu.db >sites/cut.db; cp sites/eu.db sites/newer.db
		sqlite3 sites/newer.db 'insert into goose_db_version (version_id, is_applied) values (99, 1)'`)
	named := []string{"site blank can't", "site text can't", "site cut can't", "site newer can't", "site lost can't"}
	p.across("--across", "lost.db", "select count(distinct site) from units").ends(3, append(named, "\n3\n")...)
	p.across("--across", "lost.db", "--exit-code", "--quiet", "drift").ends(3, append(named, "us-up")...)
	p.run(3, "query --across sites/text.db drift", "no site can be read", "text.db is not a store")
	p.run(3, "query --across nowhere/*.db drift", "matches no file")
}

func TestAcrossAHundredSitesThatAreNamedByTheirFolders(t *testing.T) {
	t.Parallel()
	p := newProject(t, assertions(2, 0))
	p.run(0, "observe")
	p.shell("for n in $(seq 100); do mkdir -p all/s$n/data; cp .state/state.db all/s$n/data; done")
	p.shell("chmod 555 all/s1/data")
	p.start("query", "-o", "raw", "--across", "all/*/data/*", "select count(*), min(site), max(site) from units").
		ends(0, "200\ts1\ts99\n")
	p.shell("chmod 755 all/s1/data")
}

func TestServeAcrossAnswersQueriesAndNothingElse(t *testing.T) {
	t.Parallel()
	p := newSites(t)
	p.run(1, "serve --across sites/*.db", "--no-observe")
	serving, get := p.serve("--no-observe", "--across", "sites/*.db")
	wantIn := func(path, text string) {
		t.Helper()
		if body := get(path); !strings.Contains(body, text) {
			t.Errorf("%s lacks %s:\n%s", path, text, body)
		}
	}
	wantIn("/v1/queries/drift", `"site":"us"`)
	wantIn("/", "us-up@localhost")
	wantIn("/v1/plan", "only answers queries")

	p.write("sites/new.db", "no store")
	wantIn("/v1/query?sql=select+count(*)+from+machines", `"unread_sites":[{"site":"new"`)
	wantIn("/sql?name=drift", "the site new can")
	wantIn("/sql/download?format=csv&name=drift", "the site new can")
	address := regexp.MustCompile(`url=(\S+) token_file=(\S+)`).FindStringSubmatch(serving.output.String())
	p.run(3, "query drift --server "+address[1]+" --token-file "+address[2], "us-up", "the site new can")
}
