package migrations_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/migrations"
)

func newStore(t *testing.T, path string) *db.Store {
	t.Helper()
	store, err := db.Open(t.Context(), path, db.Options{Create: true})
	testbed.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// schemaOf has each table with its indexes, and then the views. Indexes keep their order, by which SQLite chooses
// between two that seem equally good.
func schemaOf(t *testing.T, store *db.Store) string {
	t.Helper()
	statements, err := db.Get(t.Context(), store, func(tx *db.Tx) []string {
		return db.All[string](tx.Query(`
			SELECT sql FROM sqlite_schema
			WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name <> 'goose_db_version'
			ORDER BY type = 'view', tbl_name, type = 'index', iif(type = 'index', rowid, name)`))
	})
	testbed.Must(t, err)
	return strings.Join(statements, ";\n\n") + ";\n"
}

// migratedStore is an empty store that has come through every migration, where a new one starts from schema.sql.
func migratedStore(t *testing.T) *db.Store {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.db")
	first, err := sql.Open("sqlite", path+"?_pragma=application_id(0x73746174)")
	testbed.Must(t, err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, first, migrations.Files)
	testbed.Must(t, err)
	_, err = provider.UpTo(t.Context(), 1)
	testbed.Must(t, errors.Join(err, first.Close()))
	return newStore(t, path)
}

func TestSchemaFileIsWhatTheMigrationsLeave(t *testing.T) {
	const heading = "-- The whole schema. A new store's tables are made from this file. " +
		"Edit a view in views/, and a table in a new migration.\n" +
		"-- Then write this file again with: UPDATE_GOLDEN=1 go test ./migrations\n\n"
	testbed.Golden(t, "schema.sql", heading+schemaOf(t, migratedStore(t)))
}

// rowsOf has a random key only as its length, and leaves out times.
func rowsOf(t *testing.T, store *db.Store) (rows []string) {
	t.Helper()
	testbed.Must(t, store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(`UPDATE project SET store_id = length(store_id), settings_key = length(settings_key)`)
		tx.Exec(`UPDATE goose_db_version SET tstamp = NULL`)
		const columnsSQL = `SELECT group_concat('"' || name || '"') FROM pragma_table_info(?)`
		const tables = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name`
		for _, table := range db.All[string](tx.Query(tables)) {
			columns := db.One[string](tx.Query(columnsSQL, table))
			query := fmt.Sprintf(`SELECT json_array(?, %s) FROM %q`, columns, table)
			rows = append(rows, db.All[string](tx.Query(query, table))...)
		}
		return nil
	}))
	return rows
}

func TestANewStoreIsLikeOneThatWasMigrated(t *testing.T) {
	created, migrated := newStore(t, filepath.Join(t.TempDir(), "state.db")), migratedStore(t)
	if schemaOf(t, created) != schemaOf(t, migrated) {
		t.Error("their schemas differ: write schema.sql again")
	}
	if got, want := rowsOf(t, created), rowsOf(t, migrated); !slices.Equal(got, want) {
		t.Errorf("a new store has the rows\n%q\nand a migrated one\n%q", got, want)
	}
}

func TestEveryViewIsNamedAfterItsFileAndCanBeRead(t *testing.T) {
	store := newStore(t, filepath.Join(t.TempDir(), "state.db"))
	for _, view := range migrations.Views() {
		_, err := db.Get(t.Context(), store, func(tx *db.Tx) int {
			return db.One[int](tx.Query("SELECT count(*) FROM " + view.Name))
		})
		if err != nil {
			t.Errorf("%s: %v", view.Name, err)
		}
	}
}

func TestOtherViewsAreMadeAgainAndAUsersOwnStay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	store := newStore(t, path)
	execute := func(statements ...string) {
		testbed.Must(t, store.Write(t.Context(), func(tx *db.Tx) error {
			for _, statement := range statements {
				tx.Exec(statement)
			}
			return nil
		}))
	}
	execute("CREATE VIEW mine AS SELECT kind FROM problems")
	want := schemaOf(t, store)

	execute("DROP VIEW problems", "CREATE VIEW problems AS SELECT 'old' AS kind",
		"CREATE VIEW internal_gone AS SELECT 1", "PRAGMA user_version = 1")
	if got := schemaOf(t, newStore(t, path)); got != want {
		t.Errorf("the schema is now:\n%s", got)
	}
}
