package reader

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/db/internal/storefile"
	"github.com/state/state/internal/testbed"
)

func newStore(t *testing.T, path string, statements ...string) *db.Store {
	t.Helper()
	store, err := db.Open(t.Context(), path, db.Options{Create: true})
	testbed.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	testbed.Must(t, store.Write(t.Context(), func(tx *db.Tx) error {
		for _, statement := range statements {
			tx.Exec(statement)
		}
		return nil
	}))
	return store
}

func TestMain(m *testing.M) {
	LimitMemory(64 << 20)
	m.Run()
}

func newReader(t *testing.T, path string, attach map[string]string) *Reader {
	t.Helper()
	reader, err := Open(t.Context(), path, attach)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader
}

type firstCells struct {
	cells []Value
	onRow func()
}

func (*firstCells) Columns([]string) error { return nil }

func (f *firstCells) Row(values []Value) error {
	values[0].Bytes = slices.Clone(values[0].Bytes)
	f.cells = append(f.cells, values[0])
	if f.onRow != nil {
		f.onRow()
	}
	return nil
}

func TestOddPathIsThatFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a b?mode=ro#c%41.db")
	newStore(t, path, "UPDATE project SET name = 'here'")
	var got firstCells
	testbed.Must(t, newReader(t, path, nil).Query(t.Context(), "select name from project", nil, &got))
	info, err := os.Stat(path)
	testbed.Must(t, err)
	if string(got.cells[0].Bytes) != "here" || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("read %q from a file of mode %v and size %d", got.cells[0].Bytes, info.Mode(), info.Size())
	}
}

func TestOthersFilesAreRefusedUntouched(t *testing.T) {
	foreign := func(statements string) func(string) {
		return func(path string) {
			other, err := sql.Open("sqlite", path)
			testbed.Must(t, err)
			_, err = other.Exec(statements)
			testbed.Must(t, errors.Join(err, other.Close()))
		}
	}
	text := func(content string) func(string) {
		return func(path string) { testbed.Write(t, path, content, 0o644) }
	}
	for name, c := range map[string]struct {
		make func(path string)
		want string
	}{
		"text":       {text(strings.Repeat("notes\n", 100)), "not a store"},
		"one byte":   {text("\n"), "not a store"},
		"database":   {foreign("CREATE TABLE mine (x)"), "not a store"},
		"uses goose": {foreign("PRAGMA journal_mode = WAL; CREATE TABLE goose_db_version (version_id)"), "not a store"},
		"newer": {func(path string) {
			store := newStore(t, path, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, 1)")
			testbed.Must(t, store.Close())
		}, "newer release"},
	} {
		path := filepath.Join(t.TempDir(), "file")
		c.make(path)
		before, _ := os.ReadFile(path)
		_, writeErr := db.Open(t.Context(), path, db.Options{Create: true})
		_, readErr := Open(t.Context(), path, nil)
		for _, err := range []error{writeErr, readErr} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestReaderChangesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state.db")
	other := filepath.Join(dir, "other.db")
	made := filepath.Join(dir, "made.db")
	store := newStore(t, path)
	newStore(t, other)
	reader := newReader(t, path, map[string]string{"other": other})
	refused := []string{
		"update project set name = 'x'",
		"update other.project set name = 'x'",
		"with t as (select 1) delete from project returning key",
		"pragma query_only = 0",
		"pragma writable_schema = 1",
		"pragma journal_mode = delete",
		"pragma user_version = 3",
		"pragma wal_checkpoint",
		"pragma hard_heap_limit = 0",
		"pragma temp_store = file",
		"select * from pragma_optimize",
		"attach '" + made + "' as made",
		"attach 'file:" + path + "?mode=rw' as again",
		"detach other",
		"vacuum",
		"vacuum into '" + made + "'",
		"create temp table t (x)",
		"create temp view v as select 1",
		"create virtual table temp.f using fts5(x)",
		"begin immediate",
		"savepoint s",
		"analyze",
		"reindex instance",
		"select load_extension('x')",
		"select 1; update project set name = 'x'",
		"select 1; select 2",
		`select "typo" from project`,
		"select zeroblob(1000000000)",
		"select 1\x00; select 2",
		"-- nothing",
	}
	for _, query := range refused {
		if err := reader.Query(t.Context(), query, nil, &firstCells{}); err == nil {
			t.Errorf("%q ran", query)
		}
	}
	name, err := db.Get(t.Context(), store, func(tx *db.Tx) *string {
		return db.One[*string](tx.Query("SELECT name FROM project"))
	})
	testbed.Must(t, err)
	if _, err := os.Stat(made); name != nil || err == nil {
		t.Errorf("something was written: name %v, file %v", name, err)
	}
	admitted := []string{
		"with recursive n(i) as (values (1) union all select i + 1 from n where i < 3) select i from n",
		"explain select * from units",
		"explain query plan select * from units",
		"select name from pragma_table_info('units')",
		"pragma table_info(units)",
		"select value from json_each('[1]')",
		"select count(*) from other.units",
		"select ';'; -- done\n;",
	}
	for _, query := range admitted {
		var got firstCells
		if err := reader.Query(t.Context(), query, nil, &got); err != nil || len(got.cells) == 0 {
			t.Errorf("%q: %d rows, %v", query, len(got.cells), err)
		}
	}
}

func TestRunawayQueriesStop(t *testing.T) {
	path := newStore(t, filepath.Join(t.TempDir(), "state.db")).Path()
	reader := newReader(t, path, nil)
	const endless = "with recursive n(i) as (values (1) union all select i + 1 from n) "

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	betweenRows := &firstCells{onRow: func() { time.AfterFunc(10*time.Millisecond, cancel) }}
	err := reader.Query(ctx, endless+"select i from n where i = 1", nil, betweenRows)
	if !errors.Is(err, context.Canceled) || len(betweenRows.cells) != 1 {
		t.Errorf("between rows: %v after %d rows", err, len(betweenRows.cells))
	}
	err = reader.Query(t.Context(), endless+"select zeroblob(100000) || i from n order by 1", nil, &firstCells{})
	if !errors.Is(err, errMemory) {
		t.Errorf("a sort without end: %v", err)
	}
	testbed.Must(t, reader.Query(t.Context(), "select 1", nil, &firstCells{}))
}

func TestReaderRecoversFromAFirstStartThatWasKilled(t *testing.T) {
	dir := t.TempDir()
	pool, err := sql.Open("sqlite", storefile.DSN(dir+"/first.db", nil))
	testbed.Must(t, err)
	defer pool.Close()
	// A transaction that outgrows its cache writes the file, so a copy of both has a journal to roll back.
	pool.SetMaxOpenConns(1)
	_, err = pool.Exec("PRAGMA application_id = 0x73746174; PRAGMA cache_size = 1; " +
		"BEGIN; CREATE TABLE half AS SELECT zeroblob(1 << 20)")
	testbed.Must(t, err)
	testbed.Run(t, "cp", dir+"/first.db", dir+"/killed.db")
	testbed.Run(t, "cp", dir+"/first.db-journal", dir+"/killed.db-journal")
	reader := newReader(t, dir+"/killed.db", nil)
	testbed.Must(t, reader.Query(t.Context(), "select count(*) from units", nil, &firstCells{}))
}
