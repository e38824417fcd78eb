package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

const unit = "unit@m"

func manifest(edits ...string) string {
	return strings.NewReplacer(edits...).Replace(`
machines: {m: {addr: one}}
resources:
  conf: {type: task, machine: m, command: conf-1}
  unit: {type: task, machine: m, completion_check: check, command: unit-1, triggers: [conf]}`)
}

// begin reads the unit, as an observer does, and returns the function that stores its verdict.
func begin(t *testing.T, p *fixture.Project, id string) func(outcome, detail string) {
	units, err := db.Get(t.Context(), p.Store, func(tx *db.Tx) []*ledger.Unit {
		return ledger.UnitsByID(tx, []ledger.UnitID{ledger.UnitID(id)})
	})
	testbed.Must(t, err)
	return func(outcome, detail string) {
		judgement := resource.Judgement{Verdict: resource.Verdict(outcome), Detail: detail}
		testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
			ledger.StoreVerdicts(tx, 0, units, []resource.Judgement{judgement})
			return nil
		}))
	}
}

// An event is something that happens to a project.
type event func(*fixture.Project)

func recorded(outcome, target string) event {
	return func(p *fixture.Project) { p.Record(outcome, target) }
}

func loaded(text string) event { return func(p *fixture.Project) { p.Load(text) } }

func inTurn(events ...event) event {
	return func(p *fixture.Project) {
		for _, happen := range events {
			happen(p)
		}
	}
}

func TestWhatAVerdictDoesToACondition(t *testing.T) {
	deployed := recorded("deployed", "*")
	failed := recorded("failed", unit)
	triggered := recorded("deployed", "conf")
	checkFails := func(p *fixture.Project) { begin(t, p, unit)("fail", "") }
	edited := func(edits ...string) event { return inTurn(deployed, loaded(manifest(edits...))) }
	ignoredEdit := edited("unit-1", "unit-2, lifecycle: {ignore_drift: [command]}")
	for name, c := range map[string]struct {
		prepare            event
		before, pass, fail string
	}{
		"undeployed":          {inTurn(), "undeployed", "current", "undeployed"},
		"undeployed and owes": {triggered, "undeployed", "changed", "undeployed"},
		"current":             {deployed, "current", "current", "drifted"},
		"drifted":             {inTurn(deployed, checkFails), "drifted", "current", "drifted"},
		"failed":              {failed, "failed", "current", "failed"},
		"failed and owes":     {inTurn(failed, triggered), "failed", "changed", "failed"},
		"edited":              {edited("unit-1", "unit-2"), "changed", "current", "changed"},
		"rerun_on_change":     {edited("unit-1", "unit-2, rerun_on_change: true"), "changed", "changed", "changed"},
		"edit is ignored":     {ignoredEdit, "changed", "changed", "changed"},
		"inherits":            {edited("conf-1", "conf-2"), "changed", "changed", "changed"},
		"edited and inherits": {edited("conf-1", "conf-2", "unit-1", "unit-2"), "changed", "changed", "changed"},
		"owes":                {inTurn(deployed, triggered), "changed", "changed", "changed"},
	} {
		for verdict, want := range map[string]string{"pass": c.pass, "fail": c.fail, "unknown": c.before} {
			t.Run(name+"/"+verdict, func(t *testing.T) {
				p := fixture.New(t)
				p.Load(manifest())
				c.prepare(p)
				p.Want("select condition from units where id = 'unit@m'", c.before)
				begin(t, p, unit)(verdict, "")
				p.Want("select condition, verdict from units where id = 'unit@m'", want+"|"+verdict)
			})
		}
	}
}

func TestOverlappedCheckDoesNotCount(t *testing.T) {
	for name, meanwhile := range map[string]func(*fixture.Project){
		"spec":    func(p *fixture.Project) { p.Load(manifest("unit-1", "unit-2")) },
		"address": func(p *fixture.Project) { p.Load(manifest("one", "two")) },
		"record":  func(p *fixture.Project) { p.Record("failed", unit) },
		"dropped": inTurn(loaded("resources: {}"), loaded(manifest())),
	} {
		p := fixture.New(t)
		p.Load(manifest())
		finish := begin(t, p, unit)
		meanwhile(p)
		finish("pass", "")
		got := p.Rows("select condition, verdict from units where id = 'unit@m'")
		if strings.Contains(got, "current") || strings.Contains(got, "pass") {
			t.Errorf("after a new %s: %s", name, got)
		}
	}
}

func TestHistoryGrowsWithChangesNotPolls(t *testing.T) {
	p := fixture.New(t)
	p.Load(manifest())
	for i, verdict := range []string{"pass", "pass", "unknown", "fail", "fail", "unknown", "fail"} {
		begin(t, p, unit)(verdict, fmt.Sprint("exit 1: poll ", i))
		p.Later(time.Hour)
	}
	p.Want("select verdict, substr(detail, 9), substr(first_seen, 12, 2), substr(last_seen, 12, 2), observations "+
		"from check_history order by first_seen",
		"pass|poll 0|00|01|2; unknown|poll 2|02|02|1; fail|poll 3|03|04|2; unknown|poll 5|05|05|1; fail|poll 6|06|06|1")
	// The failure may have begun at any time since the last pass.
	p.Want("select substr(not_before, 12, 2), substr(seen_at, 12, 2) from changes where new = 'fail' limit 1", "01|03")
	p.Want("select origin, applied_at, substr(verdict_since, 12, 2) from units where id = 'unit@m'", "observed||03")

	p.Later(-48 * time.Hour)
	begin(t, p, unit)("pass", "")
	begin(t, p, unit)("pass", "")
	p.Want("select count(*) from check_history "+
		"where last_seen < first_seen or ended_at < last_seen or first_seen < '2026-02'", "0")
}

func TestAPassDoesNotAdoptAnEditThatDropsAPath(t *testing.T) {
	p := fixture.New(t)
	p.Load("resources: {f: {type: file, path: /ours}}")
	p.Record("deployed", "f")
	p.Load("resources: {f: {type: file, path: /ours, mode: 600}}")
	begin(t, p, "f@localhost")("pass", "")
	p.Want("select condition, origin from units", "current|recorded")
	p.Load("resources: {f: {type: file, path: /theirs}}")
	begin(t, p, "f@localhost")("pass", "")
	p.Want("select condition, origin from units", "changed|recorded")
	p.Want("select detail from changes where kind = 'adoption'", "edited: mode")
}

func TestApplicationConditions(t *testing.T) {
	p := fixture.New(t)
	a := testbed.Commit("a")
	b := testbed.Commit("b")
	p.Load("resources: {any: {type: application, name: web}, " +
		"pinned: {type: application, name: web, revision: bbbbbbb}}")
	const conditions = "select condition from units order by id"
	web := testbed.NewApp("web")
	for _, step := range []struct {
		move func()
		want string
	}{
		{func() { web.Compare(a, "OutOfSync") }, "undeployed; undeployed"},
		{func() { web.Deploy(a) }, "current; changed"},
		{func() { web.Compare(b, "OutOfSync") }, "changed; changed"},
		{func() { web.Attempt(b, "Failed", "no", "") }, "failed; failed"},
		{func() { web.Deploy(b).Health = "Progressing" }, "drifted; changed"},
		{func() { web.Health = "Degraded" }, "failed; failed"},
		{func() { web.Health = "Healthy" }, "current; current"},
		{func() { web.Deploy(testbed.Commit("c")) }, "current; current"},
	} {
		step.move()
		p.See("prod", web)
		p.Want(conditions, step.want)
	}
	p.See("prod")
	p.Want(conditions, "undeployed; undeployed")
}
