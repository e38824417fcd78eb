package migrations_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/migrations"
)

func TestChangesKeepTheirKeysAndNeverReuseOne(t *testing.T) {
	store, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "state.db"))
	testbed.Must(t, err)
	defer store.Close()
	exec := func(statement string) {
		t.Helper()
		_, err := store.Exec(statement)
		testbed.Must(t, err)
	}
	want := func(query, want string) {
		t.Helper()
		var got string
		testbed.Must(t, store.QueryRow(query).Scan(&got))
		if got != want {
			t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
		}
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, store, migrations.Files)
	testbed.Must(t, err)

	_, err = provider.UpTo(t.Context(), 2)
	testbed.Must(t, err)
	exec(`INSERT INTO change VALUES
		(7, 'before', 'after', 'seen', 'check', 'a', 'pass', 'fail', 'why', 'ann', 3),
		(40, NULL, 'after', 'seen', 'check', 'b', NULL, NULL, NULL, NULL, NULL)`)
	_, err = provider.UpTo(t.Context(), 10)
	testbed.Must(t, err)

	want(`SELECT group_concat(key || subject) FROM change`, "7a,40b")
	want(`SELECT concat_ws(' ', not_before, not_after, seen_at, kind, old, new, detail, actor, run)
		FROM changes WHERE subject = 'a'`, "before after seen check pass fail why ann 3")
	want(`SELECT tbl_name FROM sqlite_schema WHERE name = 'change_by_time'`, "change")

	exec(`DELETE FROM change`)
	exec(`INSERT INTO change (not_after, seen_at, kind, subject) VALUES ('after', 'seen', 'check', 'c')`)
	want(`SELECT key FROM change`, "41")
}
