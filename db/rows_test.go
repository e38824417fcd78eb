package db_test

import (
	"errors"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
)

const (
	oneToThree = "VALUES (1), (2), (3)"
	noRows     = "SELECT 1 WHERE 0"
)

func tryRows[T any](t *testing.T, query string, args ...any) ([]T, error) {
	t.Helper()
	return db.Get(t.Context(), newStore(t, db.Options{}), func(tx *db.Tx) []T {
		return db.All[T](tx.Query(query, args...))
	})
}

func rowsOf[T any](t *testing.T, query string, args ...any) []T {
	t.Helper()
	rows, err := tryRows[T](t, query, args...)
	testbed.Must(t, err)
	return rows
}

func wantRefused[T any](t *testing.T, query, says string) {
	t.Helper()
	_, err := tryRows[T](t, query)
	wantError(t, err, says)
}

func TestColumnsGoByNameNotByPosition(t *testing.T) {
	type unit struct {
		ID        string
		CheckedAt string
		Wave      int
		Unasked   string
	}
	got := rowsOf[unit](t, "SELECT 2 AS WAVE, 'noon' AS checked_at, 'web' AS id")
	want(t, got, []unit{{ID: "web", CheckedAt: "noon", Wave: 2}})
}

func TestNestedStructsTakeDottedNames(t *testing.T) {
	type spec struct{ Hash, Type string }
	type record struct {
		Origin       string
		Spec, Former spec
	}
	type unit struct {
		Origin string
		Record record
	}
	got := rowsOf[unit](t, `SELECT 'outer' AS origin, 'inner' AS "record.origin",
		'h' AS "record.spec.hash", 't' AS "record.spec.type", 'f' AS "record.former.hash"`)
	inner := record{Origin: "inner", Spec: spec{Hash: "h", Type: "t"}, Former: spec{Hash: "f"}}
	want(t, got, []unit{{Origin: "outer", Record: inner}})
}

func TestEmbeddedStructsLendTheirFields(t *testing.T) {
	type Step struct{ ID, Phase string }
	type place struct{ Machine string }
	type row struct {
		Step
		place
		Phase string
	}
	got := rowsOf[row](t, `SELECT 'web' AS id, 'm1' AS machine, 'outer' AS phase, 'inner' AS "step.phase"`)
	want(t, got, []row{{Step: Step{ID: "web", Phase: "inner"}, place: place{Machine: "m1"}, Phase: "outer"}})
}

func TestNamedTypesAreReadAsWhatTheyAreMadeOf(t *testing.T) {
	type verdict string
	type key int64
	type flag bool
	type row struct {
		Verdict verdict
		Key     key
		Flag    flag
		Maybe   *verdict
		History []verdict
	}
	got := rowsOf[row](t, `SELECT 'pass' AS verdict, 7 AS key, 2 AS flag, 'fail' AS maybe, '["pass"]' AS history`)
	want(t, got, []row{{Verdict: "pass", Key: 7, Flag: true, Maybe: new(verdict("fail")), History: []verdict{"pass"}}})
	want(t, rowsOf[verdict](t, "SELECT 'unknown'"), []verdict{"unknown"})
}

func TestNULLIsTheZeroValueEvenAfterAFullRow(t *testing.T) {
	type row struct {
		Text    string
		Number  int
		Flag    bool
		Pointer *string
		List    []string
		Bytes   []byte
	}
	got := rowsOf[row](t, `
		SELECT 'a' AS text, 1 AS number, 1 AS flag, 'b' AS pointer, '["c"]' AS list, x'00ff' AS bytes
		UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL`)
	full := row{Text: "a", Number: 1, Flag: true, Pointer: new("b"), List: []string{"c"}, Bytes: []byte{0, 0xff}}
	want(t, got, []row{full, {}})
}

func TestRowsShareNoMemory(t *testing.T) {
	type row struct {
		Pointer *string
		List    []int
		Bytes   []byte
	}
	got := rowsOf[row](t, "SELECT 'a' AS pointer, '[1, 2]' AS list, x'01' AS bytes UNION ALL SELECT 'b', '[3]', x'02'")
	want(t, got, []row{
		{Pointer: new("a"), List: []int{1, 2}, Bytes: []byte{1}},
		{Pointer: new("b"), List: []int{3}, Bytes: []byte{2}},
	})
	want(t, rowsOf[*int](t, "VALUES (1), (NULL), (0)"), []*int{new(1), nil, new(0)})
}

func TestListsAreReadFromJSON(t *testing.T) {
	got := rowsOf[[]string](t, `VALUES (json_array('a', 'b"')), ('[]'), (NULL)`)
	want(t, got, [][]string{{"a", `b"`}, nil, nil})
	wantRefused[[]string](t, "SELECT '[broken'", "invalid character")
	wantRefused[[]string](t, "SELECT '[1]'", "cannot unmarshal number")
}

func TestAColumnWithoutAFieldIsAnError(t *testing.T) {
	type unit struct{ ID, hidden string }
	wantRefused[unit](t, "SELECT 'a' AS id, 'b' AS machine", "unit has no field for the column machine")
	wantRefused[unit](t, "SELECT 'a' AS machine WHERE 0", "no field for the column machine")
	wantRefused[unit](t, "SELECT 'a' AS hidden", "no field for the column hidden")
	wantRefused[string](t, "SELECT 'a', 'b'", "expected 2 destination arguments")
	want(t, rowsOf[unit](t, "SELECT 'a' AS id"), []unit{{ID: "a", hidden: ""}})
}

func TestAWrongTypeIsAnErrorThatNamesTheColumn(t *testing.T) {
	type row struct {
		Text   string
		Number int
		Flag   bool
	}
	wantRefused[row](t, "SELECT 1 AS text", `"text": the store has a int64 where a string belongs`)
	wantRefused[row](t, "SELECT '1' AS number", `"number": the store has a string where a int64 belongs`)
	wantRefused[row](t, "SELECT 1.5 AS number", `"number": the store has a float64`)
	wantRefused[row](t, "SELECT 'true' AS flag", `"flag": the store has a string`)
}

func TestAnErrorInALaterRowIsNotTakenForTheEnd(t *testing.T) {
	wantRefused[string](t, "SELECT json(column1) FROM (VALUES ('1'), ('{'))", "malformed JSON")
}

func TestFirstOneAndExists(t *testing.T) {
	write(t, newStore(t, db.Options{}), func(tx *db.Tx) {
		first, found := db.First[int](tx.Query(oneToThree))
		want(t, first, 1)
		want(t, found, true)
		want(t, db.One[int](tx.Query(oneToThree)), 1)
		want(t, tx.Query(oneToThree).Exists(), true)

		_, found = db.First[int](tx.Query(noRows))
		want(t, found, false)
		want(t, db.One[int](tx.Query(noRows)), 0)
		want(t, tx.Query(noRows).Exists(), false)
		want(t, db.All[int](tx.Query(noRows)), []int{})
	})
}

func TestAnEarlyBreakLetsGoOfTheStatement(t *testing.T) {
	write(t, newStore(t, db.Options{}), func(tx *db.Tx) {
		tx.Exec("INSERT INTO note VALUES ('a'), ('b'), ('c')")
		var seen []string
		for body := range db.Rows[string](tx.Query(listNotes)) {
			seen = append(seen, body)
			if body == "b" {
				break
			}
		}
		want(t, seen, []string{"a", "b"})
		tx.Exec("DROP TABLE note") // SQLite refuses this while any read is open
	})
}

func TestAStatementStartsAnewAfterAnEarlyBreak(t *testing.T) {
	write(t, newStore(t, db.Options{}), func(tx *db.Tx) {
		want(t, db.One[int](tx.Query(oneToThree)), 1)
		want(t, db.All[int](tx.Query(oneToThree)), []int{1, 2, 3})
	})
}

func TestAFailureInTheLoopEndsTheRows(t *testing.T) {
	var seen []int
	err := newStore(t, db.Options{}).Read(t.Context(), func(tx *db.Tx) error {
		for number := range db.Rows[int](tx.Query(oneToThree)) {
			seen = append(seen, number)
			tx.Fail(errGaveUp)
		}
		return nil
	})
	want(t, errors.Is(err, errGaveUp), true)
	want(t, seen, []int{1})
}
