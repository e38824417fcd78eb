package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func TestAUnitShowsItsEditsAndWhatItInherits(t *testing.T) {
	p := newFleet(t)
	p.Record("deployed", "*")
	p.Load(strings.Replace(fleetManifest, "content: a", "content: b", 1))
	inSnapshot(t, p, func(tx *db.Tx) {
		site, err := report.ReadUnit(tx, "edge/site@web1")
		testbed.Must(t, err)
		wantPrinted(t, "the file", []any{site.Type, site.Condition, *site.Origin}, "[file changed recorded]")
		edits := pluck(site.Edits, func(e report.Edit) []string { return []string{e.Key, *e.Recorded, *e.Wanted} })
		wantPrinted(t, "its edits", edits, "[[content a b]]")

		run, err := report.ReadUnit(tx, "edge/run@web1")
		testbed.Must(t, err)
		wantPrinted(t, "the service", []any{run.Edits, run.TriggersChanged, run.Triggers}, "[[] true [edge/site@web1]]")

		_, err = report.ReadUnit(tx, "edge/run")
		wantRefusal(t, err, refusal.NotFound, "there is no unit edge/run")
	})
}

func TestExplainTakesExactlyOneUnit(t *testing.T) {
	inSnapshot(t, newFleet(t), func(tx *db.Tx) {
		plan := planner.Options{Operation: planner.Update, Targets: []string{"edge/site@web1"}}
		why, err := report.Explain(tx, "schema", plan)
		testbed.Must(t, err)
		chain := pluck(why.Chain, func(link planner.Link) string { return link.ID + " " + link.Reason })
		wantPrinted(t, "needed", []any{why.Selected, chain}, "[true [edge/site@web1 requested schema@db1 dependency]]")

		why, err = report.Explain(tx, "edge/run@web2", plan)
		testbed.Must(t, err)
		wantPrinted(t, "left out", []any{why.Selected, why.Chain}, "[false []]")

		_, err = report.Explain(tx, "edge", plan)
		wantRefusal(t, err, refusal.Invalid, "is a composite")
		_, err = report.Explain(tx, "edge/run", plan)
		wantRefusal(t, err, refusal.Invalid, "names 2 units: give one, such as edge/run@web1 or edge/run@web2")
	})
}

func TestUnitsAreFilteredAndPaged(t *testing.T) {
	p := newFleet(t)
	p.Record("deployed", "schema")
	all := report.Range{Size: 5}
	cases := []struct {
		filter report.UnitFilter
		within report.Range
		want   string
	}{
		{filter: report.UnitFilter{IDHolds: "run"}, within: all, want: "[[edge/run@web1 edge/run@web2] false]"},
		{filter: report.UnitFilter{IDHolds: "%"}, within: all, want: "[[] false]"},
		{filter: report.UnitFilter{Condition: "current"}, within: all, want: "[[schema@db1] false]"},
		{filter: report.UnitFilter{Verdict: "pass"}, within: all, want: "[[] false]"},
		{filter: report.UnitFilter{Machine: " WEB2 "}, within: all, want: "[[edge/run@web2 edge/site@web2] false]"},
		{within: report.Range{Offset: 1, Size: 2}, want: "[[edge/run@web2 edge/site@web1] true]"},
		{within: report.Range{Offset: 3, Size: 2}, want: "[[edge/site@web2 schema@db1] false]"},
		{within: report.Range{Offset: 9, Size: 2}, want: "[[] false]"},
	}
	inSnapshot(t, p, func(tx *db.Tx) {
		for _, c := range cases {
			page, err := boardOf(tx).ListUnits(c.filter, c.within)
			testbed.Must(t, err)
			ids := pluck(page.Rows, func(u *report.ListedUnit) string { return u.ID.String() })
			wantPrinted(t, "the list", []any{ids, page.More}, c.want)
		}
	})
}

func boardOf(tx *db.Tx) *report.Board {
	problems := report.ReadProblems(tx)
	return report.ReadBoard(tx, report.ReadStatus(tx, nil, problems, 1), problems)
}

func TestTheBoardPutsWhatIsUnseenFirstAndFoldsWhatIsRight(t *testing.T) {
	p := fixture.New(t)
	p.Later(time.Since(p.Now))
	p.Load(`
machines:
  a: {transport: local, roles: [web]}
  b: {transport: local, roles: [web]}
  c: {exec: [sh, -c, 'test ! -e down && exec "$@"', sh], roles: [web]}
  d: {transport: local, roles: [db]}
resources:
  base: {type: composite, machine: all, resources: {up: {type: task, completion_check: "true"}}}
  edge: {type: composite, machine: role:web,
         resources: {up: {type: task, completion_check: "test {{machine.name}} != b"}}}`)
	p.Observe()
	p.Write("down", "")
	p.Observe()
	inSnapshot(t, p, func(tx *db.Tx) {
		board := boardOf(tx)
		wantPrinted(t, "machines", board.MachineTally.Shares(), "[{unseen 1} {wrong 1} {right 2}]")
		wantPrinted(t, "units", board.UnitTally.Shares(), "[{unseen 2} {wrong 1} {right 4}]")
		web, db := board.Groups[0], board.Groups[1]
		wantPrinted(t, "web",
			[]any{web.Hidden[0].Name, len(web.Troubled), web.Troubled[0].Troubled[0].ID, web.Folded[0].Name},
			"[c 1 edge/up@b base]")
		wantPrinted(t, "db", []any{db.Name, db.Machines.Worst(), len(db.Troubled)}, "[db right 0]")
	})
}

// newFlippedCheck has a check that failed once, and then passed twice, an hour apart.
func newFlippedCheck(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(`
resources:
  flag: {type: task, completion_check: "test -e flag"}
  after: {type: task, command: x, triggers: [flag]}`)
	p.Observe()
	p.Write("flag", "")
	for range 2 {
		p.Later(time.Hour)
		p.Observe()
	}
	return p
}

func TestAUnitsHistoryStartsAtItsFirstVerdict(t *testing.T) {
	inSnapshot(t, newFlippedCheck(t), func(tx *db.Tx) {
		all := report.Range{Size: 9}
		ranges := report.UnitRanges{Needs: all, NeededBy: all, Spans: all, Applies: all}
		history, err := report.ReadUnitHistory(tx, "flag@localhost", "", ranges)
		testbed.Must(t, err)
		spans := pluck(history.Spans.Rows, func(s report.VerdictSpan) []any {
			return []any{s.Verdict, s.FirstSeen, s.Observations}
		})
		wantPrinted(t, "spans", spans, "[[pass 2026-02-01T01:00:00Z 2] [fail 2026-02-01T00:00:00Z 1]]")
		wantPrinted(t, "needs", history.Needs.Rows, "[]")
		wantPrinted(t, "needed by", history.NeededBy, "{[{after@localhost triggers}] false 1}")

		starts := map[string]string{"": "00:00:00", "30m": "01:30:00", "now": "01:59:00"}
		for since, start := range starts {
			history, err = report.ReadUnitHistory(tx, "flag@localhost", since, ranges)
			testbed.Must(t, err)
			wantPrinted(t, "since "+since, history.Window, "{2026-02-01T"+start+"Z 2026-02-01T02:00:00Z}")
		}
		_, err = report.ReadUnitHistory(tx, "flag@localhost", "soon", ranges)
		wantRefusal(t, err, refusal.Invalid, "not a time")
	})
}

func TestChangesAreListedNewestFirst(t *testing.T) {
	inSnapshot(t, newFlippedCheck(t), func(tx *db.Tx) {
		first := report.ChangeRanges{Changes: report.Range{Size: 1}}
		filter := report.ChangeFilter{SubjectHolds: " FLAG", Kind: "verdict"}
		list, err := report.ListChanges(tx, filter, first)
		testbed.Must(t, err)
		page := list.Changes
		changes := pluck(page.Rows, func(c report.Change) []string { return []string{*c.Old, *c.New, c.NotAfter} })
		wantPrinted(t, "the latest", changes, "[[fail pass 2026-02-01T01:00:00Z]]")

		list, err = report.ListChanges(tx, report.ChangeFilter{SubjectHolds: "after", Kind: "verdict"}, first)
		testbed.Must(t, err)
		wantPrinted(t, "never checked", list.Changes, "{[] false 0}")
	})
}
