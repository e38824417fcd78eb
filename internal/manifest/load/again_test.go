package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

func execute(t *testing.T, p *fixture.Project, statements ...string) {
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		for _, statement := range statements {
			tx.Exec(statement)
		}
		return nil
	}))
}

func TestRandomEditsLoadAsIfNoDigestWereStored(t *testing.T) {
	t.Parallel()
	tables := []string{
		`select json_array(key, id, parent, host, depth, family, settle_ms, destroy, triggered, leftover)
		from instance`,
		"select * from dependency",
		"select instance, condition, wanted_spec, wanted_triggers from state",
		"select subject, old, new, detail from changes",
		"select path, hash <> '' from input where path like '%c_.yaml'",
	}
	for seed := range fixture.Seeds(8) {
		r := newRandomProject(seed)
		sparing, whole := fixture.New(t), fixture.New(t)
		for round := range 5 {
			r.load(t, sparing, "")
			execute(t, whole, "UPDATE instance SET digest = NULL")
			r.load(t, whole, fmt.Sprint("# ", round))
			for _, table := range tables {
				got := strings.ReplaceAll(sparing.Rows(table), sparing.Dir, whole.Dir)
				if got != whole.Rows(table) {
					t.Fatalf("seed %d, round %d: %s differs", seed, round, table)
				}
			}
			r.recordSome("deployed", 60, sparing, whole)
			r.edit()
		}
	}
}

// large is a file with a resource that makes twenty units.
func large(name, keys string) string {
	return fmt.Sprintf("resources:\n  %s: {%s, for_each: [%s]}\n", name, keys,
		"a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t")
}

func TestAnEditThatBearsOnOtherFilesReachesThem(t *testing.T) {
	const top = "includes: [a.yaml, b.yaml, values.yaml]\nresources: {}"
	const copies = "type: file, path: '{{params.dir}}/{{item}}', source: source.txt"
	p := fixture.New(t)
	p.Write("a.yaml", "resources: {first: {type: task, command: one}, shared: {type: task, command: x}}")
	p.Write("b.yaml", large("copy", copies+", triggers: [first]"))
	p.Write("values.yaml", "params: {dir: /one}")
	p.Write("source.txt", "one")
	p.Load(top)
	edit := func(name, text string, edited int) load.Result {
		t.Helper()
		p.Write(name, text)
		result := p.Load(top)
		if result.Edited != edited {
			t.Errorf("%s edited %d, want %d", name, result.Edited, edited)
		}
		return result
	}
	edit("values.yaml", "params: {dir: /two}", 20)
	edit("source.txt", "two", 20)

	p.Record("deployed", "*")
	edit("a.yaml", "resources: {first: {type: task, command: two}, shared: {type: task, command: x}}", 1)
	p.Want("select count(*) from units where condition = 'changed'", "21")
	p.Want("select cast(bytes as text) from source", "two")
	edit("source.txt", "three", 20)

	edit("b.yaml", large("copy", copies)+"  shared: {type: task, command: x}", 0)
	if result := edit("a.yaml", "resources: {}", 0); result.Ghosted != 1 {
		t.Errorf("what another file has too became a ghost: %+v", result)
	}

	edit("b.yaml", large("copy", copies+", depends_on: [first]")+"  first: {type: task, command: two}", 0)
	p.Write("a.yaml", "resources: {first: {type: task, command: other}}")
	_, err := load.Load(t.Context(), p.Store, p.Path("state.yaml"), load.Options{})
	if err == nil || !strings.Contains(err.Error(), `b.yaml:3:3: resource "first" has another value`) {
		t.Errorf("got %v", err)
	}

	edit("a.yaml", "resources: {new: {type: task, command: x}}", 0)
	p.Want("select count(*) from units where id like 'copy-%' and condition <> 'ghost'", "20")
}

func TestLongContentIsStoredOnce(t *testing.T) {
	p := fixture.New(t)
	text := strings.Repeat("line ", 2000)
	manifest := func(text string) string { return large("f", "type: file, path: 'f-{{item}}', content: "+text+"end") }
	p.Load(manifest(text))
	p.Want("select count(*), max(length(body)) < 200 from spec", "20|1")
	p.Write("f-a", text+"end")
	p.Observe()
	p.Want("select id from units where verdict = 'pass'", "f-a@localhost")
	p.Load(manifest(text + "second "))
	p.Load(manifest(text + "third "))
	p.Want("select substr(text, -9) from content order by 1", " line end; third end") // recorded, and wanted
}
