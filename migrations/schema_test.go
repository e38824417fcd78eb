package migrations_test

import (
	"path/filepath"
	"strings"
	"testing"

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

// schemaOf has each table with its indexes, and then the views.
func schemaOf(t *testing.T, store *db.Store) string {
	t.Helper()
	statements, err := db.Get(t.Context(), store, func(tx *db.Tx) []string {
		return db.All[string](tx.Query(`
			SELECT sql FROM sqlite_schema
			WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name <> 'goose_db_version'
			ORDER BY type = 'view', tbl_name, type = 'index', name`))
	})
	testbed.Must(t, err)
	return strings.Join(statements, ";\n\n") + ";\n"
}

func TestSchemaFileIsWhatANewStoreHas(t *testing.T) {
	const heading = "-- The whole schema, as a new store has it. " +
		"Edit a view in views/, and a table in a new migration.\n" +
		"-- Then write this file again with: UPDATE_GOLDEN=1 go test ./migrations\n\n"
	testbed.Golden(t, "schema.sql", heading+schemaOf(t, newStore(t, filepath.Join(t.TempDir(), "state.db"))))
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
