package db_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
)

const (
	insertNote = "INSERT INTO note (body) VALUES (?)"
	listNotes  = "SELECT body FROM note ORDER BY body"
)

var errGaveUp = errors.New("the work gave up")

// newStore has one more table, note, whose bodies are unique.
func newStore(t *testing.T, options db.Options) *db.Store {
	t.Helper()
	options.Create = true
	store, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "state.db"), options)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	write(t, store, func(tx *db.Tx) { tx.Exec("CREATE TABLE note (body TEXT UNIQUE)") })
	return store
}

func write(t *testing.T, store *db.Store, work func(*db.Tx)) {
	t.Helper()
	testbed.Must(t, store.Write(t.Context(), func(tx *db.Tx) error {
		work(tx)
		return nil
	}))
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("\n got: %#v\nwant: %#v", got, wanted)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantNotes(t *testing.T, store *db.Store, bodies string) {
	t.Helper()
	notes, err := db.Get(t.Context(), store, func(tx *db.Tx) []string {
		return db.All[string](tx.Query(listNotes))
	})
	testbed.Must(t, err)
	want(t, strings.Join(notes, " "), bodies)
}

func TestWriteCommitsAndCountsChangedRows(t *testing.T) {
	store := newStore(t, db.Options{})
	write(t, store, func(tx *db.Tx) {
		want(t, tx.Exec(insertNote, "a"), 1)
		want(t, tx.Exec(insertNote, "b"), 1)
		want(t, tx.Exec("UPDATE note SET body = upper(body)"), 2)
		want(t, tx.Exec("DELETE FROM note WHERE body = 'none'"), 0)
	})
	wantNotes(t, store, "A B")
}

func TestWriteRollsBackWhenTheWorkReturnsAnError(t *testing.T) {
	store := newStore(t, db.Options{})
	err := store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(insertNote, "a")
		return errGaveUp
	})
	want(t, errors.Is(err, errGaveUp), true)
	wantNotes(t, store, "")
}

func TestWriteRollsBackOnAFailureThatTheWorkIgnores(t *testing.T) {
	for says, fail := range map[string]func(*db.Tx){
		"gave up":       func(tx *db.Tx) { tx.Fail(errGaveUp) },
		"UNIQUE":        func(tx *db.Tx) { tx.Exec(insertNote, "a") },
		"no such table": func(tx *db.Tx) { tx.Query("SELECT 1 FROM nowhere").Exists() },
	} {
		t.Run(says, func(t *testing.T) {
			store := newStore(t, db.Options{})
			err := store.Write(t.Context(), func(tx *db.Tx) error {
				tx.Exec(insertNote, "a")
				fail(tx)
				return nil
			})
			wantError(t, err, says)
			wantNotes(t, store, "")
		})
	}
}

func TestTheFirstErrorSticks(t *testing.T) {
	store := newStore(t, db.Options{})
	err := store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(insertNote, "a")
		tx.Fail(nil)
		testbed.Must(t, tx.Err())

		want(t, tx.Exec(insertNote, "a"), 0)
		wantError(t, tx.Err(), "UNIQUE")

		want(t, tx.Exec(insertNote, "b"), 0)
		want(t, db.All[string](tx.Query(listNotes)), []string{})
		tx.Exec("not even SQL")
		tx.Fail(errors.New("a later error"))
		tx.Fail(nil)

		return errGaveUp
	})
	wantError(t, err, "UNIQUE")
}

func TestRehearseSeesItsOwnWritesAndKeepsNone(t *testing.T) {
	store := newStore(t, db.Options{})
	var seen []string
	err := store.Rehearse(t.Context(), func(tx *db.Tx) error {
		tx.Exec(insertNote, "a")
		seen = db.All[string](tx.Query(listNotes))
		return nil
	})
	testbed.Must(t, err)
	want(t, seen, []string{"a"})
	wantNotes(t, store, "")
}

func TestRehearseFailsAsWriteWould(t *testing.T) {
	store := newStore(t, db.Options{})
	err := store.Rehearse(t.Context(), func(*db.Tx) error { return errGaveUp })
	want(t, errors.Is(err, errGaveUp), true)

	err = store.Rehearse(t.Context(), func(tx *db.Tx) error {
		tx.Exec(insertNote, "a")
		tx.Exec(insertNote, "a")
		return nil
	})
	wantError(t, err, "UNIQUE")
	wantNotes(t, store, "")
}

func TestNowIsFixedForATransactionAndTheActorIsTheStores(t *testing.T) {
	now := time.Date(2026, 2, 1, 12, 0, 0, 500, time.FixedZone("east", 2*60*60))
	store := newStore(t, db.Options{Actor: "alice", Clock: func() time.Time { return now }})
	write(t, store, func(tx *db.Tx) {
		now = now.Add(time.Hour)
		want(t, tx.Now, "2026-02-01T10:00:00Z")
		want(t, tx.Actor, "alice")
	})
	later, err := db.Get(t.Context(), store, func(tx *db.Tx) string { return tx.Now })
	testbed.Must(t, err)
	want(t, later, "2026-02-01T11:00:00Z")
}

func TestNullIsNULLOnlyForTheZeroValue(t *testing.T) {
	const types = "SELECT typeof(?) UNION ALL SELECT typeof(?) UNION ALL SELECT typeof(?) UNION ALL SELECT typeof(?)"
	got := rowsOf[string](t, types, db.Null(""), db.Null(int64(0)), db.Null("a"), db.Null(int64(1)))
	want(t, got, []string{"null", "null", "text", "integer"})
}

func TestJSONCarriesAListIntoSQL(t *testing.T) {
	const each = "SELECT value FROM json_each(?)"
	odd := []string{`"quoted"`, `back\slash`, "<é>\n", ""}
	want(t, rowsOf[string](t, each, db.JSON(odd)), odd)
	want(t, rowsOf[int64](t, each, db.JSON([]int64{1, 1 << 62})), []int64{1, 1 << 62})
	want(t, db.JSON([]string(nil)), "[]")
}

// All of SQLite's memory counts against the cap on a user's query.
func TestTheCachesOfABusyStoreStaySmall(t *testing.T) {
	store := newStore(t, db.Options{})
	var read func(depth int) (kib int)
	read = func(depth int) (kib int) {
		testbed.Must(t, store.Read(t.Context(), func(tx *db.Tx) error {
			if kib = -db.One[int](tx.Query(`PRAGMA cache_size`)); depth > 1 {
				kib += read(depth - 1) // on another connection
			}
			return nil
		}))
		return kib
	}
	if kib := read(8); kib > 128<<10 || kib < 64<<10 {
		t.Errorf("they may take %d KiB", kib)
	}
}
