package db

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/migrations"
)

func newStore(t *testing.T, path string, statements ...string) *Store {
	t.Helper()
	store, err := Open(t.Context(), path, Options{Create: true})
	testbed.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	for _, statement := range statements {
		_, err := store.pool.Exec(statement)
		testbed.Must(t, err)
	}
	return store
}

// withMigrations is the schema of a later release.
func withMigrations(statements ...string) fs.FS {
	schema := fstest.MapFS{}
	names, _ := fs.Glob(migrations.Files, "*.sql")
	for _, name := range names {
		data, _ := migrations.Files.ReadFile(name)
		schema[name] = &fstest.MapFile{Data: data}
	}
	for i, statement := range statements {
		name := fmt.Sprintf("%05d_next.sql", len(names)+i+1)
		schema[name] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";\n")}
	}
	return schema
}

func TestAFailedMigrationNamesTheFirstBackup(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	testbed.Must(t, newStore(t, path, "UPDATE project SET name = 'old', manifest = '/state.yaml'").Close())
	const first = "UPDATE project SET name = 'half'"
	backup := fmt.Sprintf("%s.format-%d.bak", path, Format())
	for range 2 {
		_, err := open(t.Context(), path, Options{}, withMigrations(first, "DROP TABLE missing"))
		if err == nil || !strings.Contains(err.Error(), "copy "+backup+" over "+path) {
			t.Fatalf("the error doesn't say how to go back: %v", err)
		}
	}
	store, err := open(t.Context(), path, Options{}, withMigrations(first, "SELECT 1"))
	testbed.Must(t, err)
	testbed.Must(t, store.Close())
	backups, _ := filepath.Glob(path + ".format-*.bak")
	if _, err := os.Stat(path + ".migrating"); err == nil || !slices.Equal(backups, []string{backup}) {
		t.Errorf("backups: %v; the marker: %v", backups, err)
	}
	var saved string
	testbed.Must(t, newStore(t, backup).pool.QueryRow("SELECT name FROM project").Scan(&saved))
	if saved != "old" {
		t.Errorf("the backup says %q", saved)
	}
}

func TestMigrationIsBackedUpFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	testbed.Must(t, newStore(t, path, "UPDATE project SET name = 'old', manifest = '/state.yaml'").Close())
	next := withMigrations("UPDATE project SET name = 'new'")
	store, err := open(t.Context(), path, Options{}, next)
	testbed.Must(t, err)
	defer store.Close()
	backups, _ := filepath.Glob(path + ".format-*.bak")
	if len(backups) != 1 {
		t.Fatalf("backups: %v", backups)
	}
	var migrated, saved string
	testbed.Must(t, store.pool.QueryRow("SELECT name FROM project").Scan(&migrated))
	testbed.Must(t, newStore(t, backups[0]).pool.QueryRow("SELECT name FROM project").Scan(&saved))
	if migrated != "new" || saved != "old" {
		t.Errorf("the store says %q and its backup %q", migrated, saved)
	}
}

func TestLockExcludesUntilReleased(t *testing.T) {
	store := newStore(t, filepath.Join(t.TempDir(), "state.db"))
	lock, err := store.TryLock("a")
	testbed.Must(t, err)
	if _, err := store.TryLock("a"); !errors.Is(err, ErrLocked) {
		t.Errorf("a held lock: %v", err)
	}
	lock.Release()
	lock, err = store.TryLock("a")
	testbed.Must(t, err)
	lock.Release()
}

// SQLite must be able to undo one statement by itself, so it keeps each page that the statement changes.
func TestAStatementMayChangeManyPages(t *testing.T) {
	store := newStore(t, filepath.Join(t.TempDir(), "state.db"), `
		CREATE TABLE wide (n INTEGER PRIMARY KEY, body BLOB NOT NULL);
		WITH RECURSIVE row (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM row WHERE n < 4000)
		INSERT INTO wide SELECT n, zeroblob(3000) FROM row`)
	testbed.Must(t, store.Write(t.Context(), func(tx *Tx) error {
		tx.Exec("UPDATE wide SET body = nullif(randomblob(3000), body)")
		return nil
	}))
}
