package gate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

// A fleet has the machines a and b, each with a check and packages, and the cluster prod. Any of them can be down.
type fleet struct {
	*fixture.Project
	t    *testing.T
	apps []*testbed.App
}

func newFleet(t *testing.T, moreKeys string) *fleet {
	f := &fleet{Project: fixture.New(t), t: t, apps: []*testbed.App{testbed.NewApp("web").Deploy("1")}}
	var machines []string
	for _, name := range []string{"a", "b"} {
		unlessDown := fmt.Sprintf(`exec: [sh, -c, '[ ! -e %s ] && exec "$@"', sh, `, f.Path("down-"+name))
		machines = append(machines, strings.Replace(f.DebianMachine(name, "roles: [web]"), "exec: [", unlessDown, 1))
		f.Install(name, map[string]string{"ssl": "2.0"})
	}
	f.Load(fmt.Sprintf(`
journal: false
machines: {%s}
%s
resources: {up: {type: task, machine: all, completion_check: 'test ! -e %s{{machine.name}}'}}`,
		strings.Join(machines, ", "), moreKeys, f.Path("broken-")))
	return f
}

const withFacts = "facts: {kinds: [packages]}"

var subjects = []string{"a", "b", "prod"}

func (f *fleet) mark(name string, isSo bool) {
	if isSo {
		f.Write(name, "")
	} else {
		_ = os.Remove(f.Path(name))
	}
}

func (f *fleet) look(subjects ...string) {
	var machines []string
	for _, subject := range subjects {
		if subject == "prod" {
			f.lookAtCluster()
		} else {
			machines = append(machines, subject)
		}
	}
	if len(machines) > 0 {
		_, err := poll.Now(f.t.Context(), f.Store, observers.Request{HasManifest: true},
			host.Observer{Machines: machines}, facts.Observer{Machines: machines, Again: true})
		testbed.Must(f.t, err)
	}
}

func (f *fleet) lookAtCluster() {
	f.Write("prod.json", testbed.Listing(f.apps...))
	if f.Read("down-prod") == "" {
		f.mark("prod.json", false)
	}
	_, err := cd.Observe(f.t.Context(), f.Store,
		cd.Cluster{Name: "prod", From: f.Path("prod.json"), StaleAfter: new(time.Duration(0))})
	testbed.Must(f.t, err)
}

func (f *fleet) prune(ago time.Duration, isThorough bool) {
	options := upkeep.PruneOptions{Before: f.Now.Add(-ago).Format(time.RFC3339),
		Deploys: isThorough, Changes: isThorough}
	_, err := upkeep.Prune(f.t.Context(), f.Store, poll.Observers(), options)
	testbed.Must(f.t, err)
}

// ask takes SQL, or a saved query's name with NAME=VALUE words after it.
func (f *fleet) ask(text string) (rows reader.TextRows, found gate.Findings, err error) {
	given := map[string]string{}
	if !strings.HasPrefix(text, "select") {
		words := strings.Fields(text)
		text = words[0]
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			given[name] = value
		}
	}
	query, err := queries.Choose(text, "")
	testbed.Must(f.t, err)
	values, err := query.Bind(given, f.Now)
	if err != nil {
		return nil, found, err
	}
	conn, err := reader.Open(f.t.Context(), f.Store.Path(), nil)
	testbed.Must(f.t, err)
	defer conn.Close()
	found, err = gate.Ask(f.t.Context(), conn, gate.Question{Query: query, Values: values}, &rows)
	return rows, found, err
}

// wantGaps takes "SUBJECT REASON" for each.
func (f *fleet) wantGaps(text string, want ...string) {
	f.t.Helper()
	_, found, err := f.ask(text)
	testbed.Must(f.t, err)
	var got []string
	for _, gap := range found.Gaps {
		got = append(got, gap.Subject+" "+gap.Reason)
	}
	if strings.Join(got, "; ") != strings.Join(want, "; ") {
		f.t.Errorf("%s\n got: %q\nwant: %q", text, got, want)
	}
}

func TestAnAnswerHasOnlyTheGapsThatBearOnIt(t *testing.T) {
	f := newFleet(t, withFacts)
	f.look(subjects...)
	f.Later(time.Hour)
	f.mark("down-b", true)
	f.look(subjects...)
	f.wantGaps("drift", "b unreachable")
	f.wantGaps("drift machine=a")
	f.wantGaps("drift machine=[ab]", "b unreachable")
	f.wantGaps("package", "b/packages unreachable")
	f.wantGaps("outliers machine=a", "b/packages unreachable")
	f.wantGaps("exposed-ports machine=a", "a/listeners not yet observed")
	f.wantGaps("unhealthy-apps")
	f.wantGaps("problems cluster=prod")
	f.wantGaps("changes since=30m kind=apply")
	f.wantGaps("select id from units")
	f.wantGaps("select * from coverage")
	f.wantGaps("select * from (with units as (select 1 as verdict) select verdict from units)")
	f.wantGaps("select id from units where verdict = 'fail'", "b unreachable")
	f.wantGaps("select verdict from units where id = 'up@a'")
	f.wantGaps("problems kind=drift", "b unreachable")
	f.wantGaps("problems subject=*@a")
	for filter, isNarrowed := range map[string]bool{
		"machine = 'a'": true,
		"(name = 'x' or name = 'y') and ('a' = p.machine and arch between 'a' and 'b')":   true,
		"machine = 'a' and not exists (select 1 from packages where machine = p.machine)": true,
		"machine = 'a' and machine in (select name from machines) order by 1":             true,
		"machine = 'unheard-of'":                                                              false,
		"not machine = 'a'":                                                                   false,
		"machine = 'a' or name = 'x'":                                                         false,
		"name = 'y' or name = 'x' and machine = 'a'":                                          false,
		"case when name = 'x' and machine = 'a' and 1 then 1 else 1 end":                      false,
		"name not in (select name from packages where machine = 'a')":                         false,
		"machine = 'a' union select name from packages":                                       false,
		"machine = 'a' and exists (select 1 from packages o, packages where o.machine = 'a')": false,
	} {
		gaps := map[bool][]string{false: {"b/packages unreachable"}}
		f.wantGaps("select name from packages p where "+filter, gaps[isNarrowed]...)
	}

	f.Later(time.Hour)
	f.mark("down-b", false)
	f.look(subjects...)
	f.Later(time.Hour)
	f.wantGaps("drift")
	f.wantGaps("flapping since=30m")
	f.wantGaps("flapping since=90m", "b unreachable")
	f.wantGaps("as-of at=90m", "b unreachable")
	f.wantGaps("failed-syncs")
	f.wantGaps("failed-syncs since=1d", "prod not yet observed")
	f.wantGaps("select * from check_history where ended_at > '2026-02-01T02:30:00Z'")
	f.wantGaps("select * from check_history", "b unreachable")
	f.wantGaps("select * from check_history where ended_at is null")
	for _, filter := range []string{"not ended_at > $T", "ended_at > $T or 1",
		"id in (select subject from changes where seen_at > $T)"} {
		filter = strings.ReplaceAll(filter, "$T", "'2026-02-01T02:30:00Z'")
		if _, found, _ := f.ask("select * from check_history where " + filter); len(found.Gaps) == 0 {
			t.Errorf("%s hides the outage", filter)
		}
	}

	f.Later(48 * time.Hour)
	f.wantGaps("unhealthy-apps", "prod quiet")
	f.wantGaps("drift machine=a", "a quiet")
}

func TestCoverageGrowsWithOutagesAndNotWithPolls(t *testing.T) {
	f := newFleet(t, withFacts)
	for hour := range 6 {
		f.mark("down-a", hour == 2 || hour == 3)
		f.look("a")
		f.Later(time.Hour)
	}
	f.Later(48 * time.Hour)
	const stretches = `
		select substr(since, 10, 4), substr(until, 10, 4), reason from coverage where subject = 'a' order by since`
	f.Want(stretches, "1T00|1T02|; 1T02|1T04|unreachable; 1T04|1T05|; 1T05||quiet")
	f.look("a")
	f.Want(stretches, "1T00|1T02|; 1T02|1T04|unreachable; 1T04|1T05|; 1T05|3T06|quiet; 3T06||")
	f.prune(51*time.Hour, false)
	f.Want(stretches, "1T00|1T03|pruned; 1T03|1T04|unreachable; 1T04|1T05|; 1T05|3T06|quiet; 3T06||")
}

func TestAMachineWithoutFactsIsAGapUnlessItIsLeftOutOnPurpose(t *testing.T) {
	f := newFleet(t, "")
	f.wantGaps("package", "a/packages not yet observed", "b/packages not yet observed")

	f = newFleet(t, "facts: {machine: a, kinds: [packages]}")
	f.look("a")
	f.wantGaps("package")
	f.wantGaps("package machine=b", "b/packages not yet observed")
	if _, found, _ := f.ask("package"); !strings.Contains(strings.Join(found.Warnings(), ""), "leaves out 1 ") {
		t.Errorf("the warnings are %q", found.Warnings())
	}
}

func TestDeploysAreKnownAcrossAnOutageUnlessCDDroppedThem(t *testing.T) {
	f := newFleet(t, "")
	web := f.apps[0]
	for _, isDown := range []bool{false, true, false} {
		f.mark("down-prod", isDown)
		f.look("prod")
		web.Deploy("2")
		f.Later(time.Hour)
	}
	f.wantGaps("manual-deploys")
	web.History = nil
	web.Deploy("3")
	f.look("prod")
	f.wantGaps("manual-deploys", "prod/argocd/web dropped")

	late := newFleet(t, "")
	late.apps = f.apps
	late.look("prod")
	late.wantGaps("manual-deploys", "prod/argocd/web dropped")
	late.wantGaps("manual-deploys since=1h")
}

func TestAQuestionThatCannotBeRightIsRefused(t *testing.T) {
	f := newFleet(t, withFacts)
	f.Install("a", map[string]string{"ssl": "1:1.0"})
	f.look(subjects...)
	const since = "select * from changes where seen_at > "
	for text, want := range map[string]string{
		"drift machine=c*":            `no machine "c*"`,
		"unhealthy-apps cluster=prd":  "did you mean prod?",
		"unhealthy-apps project=none": "no project",
		"app name=wbe":                "did you mean web?",
		"outliers role=db":            "no role",
		"problems kind=packages":      "no kind",
		"changes kind=drift":          "no kind",
		"blast-radius id=down":        "no unit",
		"package below=latest":        "not a version",
		since + "datetime('now')":     "another form",
		since + "(select datetime())": "another form",
		since + "unixepoch() - 60":    "another form",
		since + "'1h'":                "another form",
		since + "'2026-01-01 10:00'":  "another form",

		"select * from changes where seen_at between '2026' and current_timestamp":        "another form",
		"select * from changes, (select datetime('now') t) where changes.seen_at > t":     "another form",
		"select * from (select seen_at t from changes) where t > datetime('now')":         "another form",
		"select * from changes where datetime(seen_at) > '2026-01-01T10:00:00Z'":          "another form",
		"select * from changes where seen_at > strftime('%Y-%m-%d %H:%M', 'now')":         "another form",
		"select * from changes where datetime(seen_at) > datetime('now') -- seen_at > 1":  "",
		"select * from (select unixepoch(seen_at) as since from changes) where since > 1": "",

		since + "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 hour')": "",
		since + "date('now')":         "",
		"problems kind=fail*":         "",
		"failed-syncs name=argocd/w*": "",
	} {
		if _, _, err := f.ask(text); (err == nil) != (want == "") ||
			err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	f.Want("select count(*) from runs where started_at > :since and kind = 'cd'", "1", "since=1h")
	if rows, _, _ := f.ask("package below=1.5"); len(rows) != 1 {
		t.Errorf("below 1.5, whatever the epoch, are %v", rows)
	}
	if rows, _, _ := f.ask("package below=0:1.5"); len(rows) != 0 {
		t.Errorf("below 0:1.5 are %v", rows)
	}
}
