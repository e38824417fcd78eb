package migrations_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/migrations"
)

// The rows are by hand, since today's product can't write them.
const receiversOfFormat10 = `
	INSERT INTO receiver (key, name, settings) VALUES
	  ('0123456789abcdef-1', 'a', '{"webhook":"https://h/T0PSECRET","for":5}'),
	  ('1123456789abcdef-1', 'b', '{"webhook":"{{secrets.hook}}"}'),
	  ('2123456789abcdef-1', 'c', '{"webhook":"{{secrets.base}}/T0PSECRET"}'),
	  ('3123456789abcdef-1', 'd', '{"command":"curl https://h/T0PSECRET"}'),
	  ('former', 'e', replace(hex(zeroblob(20000)), '00', 'T0PSECRET'));
	INSERT INTO notice VALUES ('0123456789abcdef-1', 'empty-listing cluster prod',
	  '{"kind":"empty-listing","subject":"prod","subject_type":"cluster"}', 1, 'then', 1, 1),
	  ('0123456789abcdef-1', 'unhealthy application prod/a/b',
	  '{"kind":"unhealthy","subject":"prod/a/b","subject_type":"application","detail":"Degraded: x"}', 1, 'then', 1, 1);
	INSERT INTO outbox VALUES (7, '0123456789abcdef-1', 'drift unit a', 'began', '{"subject":"a"}');
	INSERT INTO cluster (name, emptied_at) VALUES ('prod', 'then');
	DELETE FROM receiver WHERE key = 'former'`

func TestAnUpgradeRemovesURLsAndKeepsCursorsAndProblems(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	store, err := sql.Open("sqlite", path+"?_pragma=foreign_keys(1)")
	testbed.Must(t, err)
	defer store.Close()
	provider, err := goose.NewProvider(goose.DialectSQLite3, store, migrations.Files)
	testbed.Must(t, err)
	_, err = provider.UpTo(t.Context(), 10)
	testbed.Must(t, err)
	var dropViews string
	const dropViewsSQL = `SELECT group_concat('DROP VIEW ' || name, ';') FROM sqlite_schema WHERE type = 'view'`
	testbed.Must(t, store.QueryRow(dropViewsSQL).Scan(&dropViews))
	_, err = store.Exec(dropViews + ";" + receiversOfFormat10)
	testbed.Must(t, err)
	_, err = provider.Up(t.Context())
	testbed.Must(t, err)

	for query, want := range map[string]string{
		`SELECT settings FROM receiver WHERE name = 'a'`:          `{"for":5,"withheld":"0123456789abcdef"}`,
		`SELECT settings FROM receiver WHERE name = 'b'`:          `{"webhook":"{{secrets.hook}}"}`,
		`SELECT group_concat(kind || ':' || state) FROM notice`:   "unhealthy:Degraded,cluster:",
		`SELECT key FROM outbox`:                                  "7",
		`SELECT failed_at FROM cluster WHERE failure IS NOT NULL`: "then",
	} {
		var got string
		testbed.Must(t, store.QueryRow(query).Scan(&got))
		if got != want {
			t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
		}
	}
	file, err := os.ReadFile(path)
	testbed.Must(t, err)
	if bytes.Contains(file, []byte("T0PSECRET")) {
		t.Error("the file still has a URL")
	}
}
