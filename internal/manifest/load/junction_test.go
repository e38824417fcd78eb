package load_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

// expandJunctions replaces each junction with an edge for each pair of units.
var expandJunctions = []string{`
	INSERT OR REPLACE INTO dependency (unit, needs, triggers, opens, opens_back)
	SELECT u.key, n.key, e.kind = 'triggers',
	       iif(instr(u.id, np.id || '/') = 1, NULL, np.key), iif(instr(n.id, up.id || '/') = 1, NULL, up.key)
	FROM edges e
	JOIN instance u ON u.id = e.id
	JOIN instance n ON n.id = e.needs
	LEFT JOIN instance up ON up.key = u.parent
	LEFT JOIN instance np ON np.key = n.parent`,
	`DELETE FROM instance WHERE key < 0`,
}

// answers are to all the questions that follow edges.
func answers(t *testing.T, p *fixture.Project, targets []string) (all []string) {
	all = append(all,
		p.Rows("select * from edges order by 1, 2"),
		p.Rows("select subject, kind, caused_by from problems order by 1, 2"),
		p.Rows(`select i.id from instance i where is_unit and depth <> coalesce((
			select max(n.depth) + 1 from edges e join instance n on n.id = e.needs where e.id = i.id), 0)`))
	options := []planner.Options{{}, {Machines: []string{"m0"}}}
	for _, id := range targets {
		all = append(all, p.Rows("blast-radius", "id="+id))
		options = append(options,
			planner.Options{Targets: []string{id}},
			planner.Options{Targets: []string{id}, Dependencies: "all", Children: "all"},
			planner.Options{Targets: []string{id}, Dependencies: "all", Children: "partial"},
			planner.Options{Targets: []string{id}, Operation: planner.Destroy},
			planner.Options{Targets: []string{id}, Operation: planner.Destroy, NoCascade: true})
	}
	for _, o := range options {
		plan, err := p.Plan(o)
		testbed.Must(t, err)
		text, _ := json.Marshal(plan)
		all = append(all, string(text))
		for _, phase := range plan.Phases {
			first, middle := phase.Steps[0], phase.Steps[len(phase.Steps)/2]
			all = append(all, why(t, p, first.ID.String(), o), why(t, p, middle.ID.String(), o))
		}
	}
	return all
}

func why(t *testing.T, p *fixture.Project, id string, options planner.Options) string {
	var chain []planner.Link
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) (err error) {
		chain, err = planner.Why(tx, id, options)
		return err
	}))
	text, _ := json.Marshal(chain)
	return string(text)
}

func TestRandomJunctionsAnswerAsTheirEdgesDo(t *testing.T) {
	t.Parallel()
	withJunctions := 0
	for seed := range fixture.Seeds(8) {
		r := newRandomProject(seed)
		p := fixture.New(t)
		r.load(t, p, "")
		r.recordSome("deployed", 80, p)
		r.recordSome("failed", 5, p)
		r.edit()
		r.edit()
		r.load(t, p, "")
		if p.Rows("select count(*) from instance where key < 0") != "0" {
			withJunctions++
		}
		ids := strings.Split(p.Rows("select id from units order by id"), "; ")
		targets := []string{ids[r.IntN(len(ids))], ids[r.IntN(len(ids))]}
		got := answers(t, p, targets)
		execute(t, p, expandJunctions...)
		for i, want := range answers(t, p, targets) {
			if got[i] != want || got[2] != "" {
				t.Fatalf("seed %d, answer %d; wrong depths: %s\n got: %.900s\nwant: %.900s",
					seed, i, got[2], got[i], want)
			}
		}
	}
	if withJunctions < 4 {
		t.Errorf("only %d graphs had a junction", withJunctions)
	}
}

func TestDenseReferencesCostRowsByTheUnitAndGhostsKeepThem(t *testing.T) {
	p := fixture.New(t)
	db := large("db", "type: task, command: 'echo {{item}}', machine: [m0, m1]")
	web := strings.TrimPrefix(large("web", "type: task, command: x, machine: all, triggers: [db]"), "resources:\n")
	const fleet = "machines: {m0: &m {exec: [env]}, m1: *m, m2: *m, m3: *m}\n"
	const edges = "select count(*), sum(id like 'web-a@m0'), sum(id like 'web-a@m2') from edges"
	p.Load(fleet + db + web)
	p.Want(edges, fmt.Sprint(2*20*20+2*20*40, "|20|40")) // its own machine's, or else all
	p.Want("select count(*) from dependency", "160")
	p.Want("select count(*) from instance where id glob '*' and key < 0", "3")

	p.Record("deployed", "*")
	p.Record("deployed", "db-a@m0")
	p.Want("select machine, count(*) from units where owes_run group by 1", "m0|20; m2|20; m3|20")

	p.Load(fleet + strings.Replace(db, "[a, ", "[new, ", 1))
	p.Want(edges, "2400|20|40")
	p.Want("select count(*) from edges where needs like 'db-new@%'", "0")
	p.Record("destroyed", "web")
	p.Want("select count(*) from instance where key < 0", "0")
}
