package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// A replicated is a project whose store, state.db, Litestream copies with the config that we ship.
type replicated struct {
	*project
	litestream []string
}

func replicate(t *testing.T, p *project) (*replicated, *process) {
	config, err := filepath.Abs("../../examples/litestream/litestream.yml")
	testbed.Must(t, err)
	p.env = append(p.env, "STATE_DB="+p.path("state.db"), "STATE_REPLICA=file://"+p.path("replica"))
	r := &replicated{p, []string{testbed.Program(t, "litestream"), config}}
	return r, r.litestreamDoes("replicate")
}

func (r *replicated) litestreamDoes(verb string, args ...string) *process {
	return r.command(append([]string{r.litestream[0], verb, "-config", r.litestream[1]}, args...)...)
}

// restored asks a fresh copy, and gives nothing while there is no replica yet.
func (r *replicated) restored(query string) string {
	r.shell("rm -rf restored.db*")
	if r.litestreamDoes("restore", "-o", "restored.db", r.path("state.db")).Wait() != nil {
		return ""
	}
	if faults := r.shell(`sqlite3 restored.db 'pragma integrity_check' 'pragma foreign_key_check'`); faults != "ok" {
		r.t.Fatalf("the restored store isn't whole: %s", faults)
	}
	return r.shell("sqlite3 restored.db " + testbed.Quote(query) + " 2>&1 || :")
}

// awaitCopy waits until the replica has what the store has now.
func (r *replicated) awaitCopy(query string) {
	r.t.Helper()
	want := r.shell("sqlite3 -cmd '.timeout 60000' state.db " + testbed.Quote(query))
	testbed.Eventually(r.t, "the replica's "+query+" is "+want, func() bool { return r.restored(query) == want })
}

// addOldChanges makes the store and its log larger than the log is ever left.
func (p *project) addOldChanges(store string) {
	p.shell(`sqlite3 -cmd '.timeout 60000' ` + store + ` "
		INSERT INTO change (not_after, seen_at, kind, subject, detail)
		SELECT '2020-01-01T00:00:00Z', '2020-01-01T00:00:00Z', 'verdict', 'old', hex(randomblob(250))
		FROM generate_series(1, 40000)"`)
}

func TestLitestreamKeepsAWholeCopyThroughAllThatWeDo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	testbed.Run(t, "cp", "testdata/released/format-2/state.db", p.dir)
	p.shell("sqlite3 state.db 'pragma journal_mode = wal'")
	r, litestream := replicate(t, p)
	const format = "select max(version_id) from goose_db_version"
	r.awaitCopy(format)

	p.manifest("resources: {up: {type: task, completion_check: 'true'}}")
	p.run(0, "load --rename") // migrates it
	r.awaitCopy(format)

	serving, _ := p.serve("--interval", "50ms")
	const freePages = "select count(*), (select * from pragma_freelist_count) < 100 from change where subject = 'old'"
	for range 2 { // the first prune writes the whole file again, and the second moves pages
		p.addOldChanges("state.db")
		r.awaitCopy("select count(*) from change where subject = 'old'")
		p.run(0, "prune --older-than 2021-01-01 --changes", "40000 changes")
		p.want(freePages, "0|1")
		r.awaitCopy(freePages)
	}
	// A checkpoint that waited for Litestream would have kept every writer out for a minute.
	p.want(`select count(*) from (select unixepoch(started_at) - lag(unixepoch(started_at)) over (order by run) as gap
		from runs where kind = 'hosts' and actor <> 'example') where gap > 40`, "0")

	serving.signal(syscall.SIGKILL).ends(-1)
	const lastRun = "select max(key) from run"
	r.awaitCopy(lastRun)

	serving, _ = p.serve("--interval", "50ms")
	seen := p.rows(lastRun)
	testbed.Eventually(t, "the replica follows the new server", func() bool {
		return r.restored(fmt.Sprintf("select max(key) > %s + 5 from run", seen)) == "1"
	})
	litestream.signal(syscall.SIGKILL).ends(-1)
	serving.signal(syscall.SIGKILL).ends(-1)
	const lastStart = "select max(started_at) from run"
	stored, _ := time.Parse(time.RFC3339, p.rows(lastStart))
	copied, _ := time.Parse(time.RFC3339, r.restored(lastStart))
	if stored.Sub(copied) > 10*time.Second {
		t.Errorf("the store had got to %v, and its copy to %v", stored, copied)
	}
	p.run(0, "--db restored.db status", "1 current")
	p.start("query", "--across", "restored.db", "select site, id from units where verdict = 'pass'").ends(0, "restored")

	r.litestreamDoes("replicate")
	r.awaitCopy(lastRun)
	if output := litestream.output.String(); strings.Contains(output, "level=ERROR") {
		t.Errorf("Litestream has met with errors:\n%s", output)
	}
}

func TestLitestreamMayReachANewStoreFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, "resources: {up: {type: task, completion_check: 'true'}}")
	p.write("state.db", "")
	r, _ := replicate(t, p)
	testbed.Eventually(t, "it has made its tables", func() bool {
		return r.restored("select count(*) > 0 from sqlite_schema") == "1"
	})
	p.run(0, "observe")
	r.awaitCopy("select count(*) from units")
}
