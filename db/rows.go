package db

import (
	"iter"
	"reflect"
	"slices"
)

// A Query is a statement whose rows are yet to be read.
type Query struct {
	tx   *Tx
	text string
	args []any
}

// Query names a statement that returns rows.
func (tx *Tx) Query(query string, args ...any) Query { return Query{tx, query, args} }

// Rows yields each row as a T.
//
// A struct is filled by column name, whatever the case and the underscores: checked_at goes into CheckedAt, and
// "record.origin" into the Origin of a struct called Record. A column without an exported field is an error.
// Any other T takes the only column.
//
// NULL is the zero value, or nil for a pointer. A slice is read from a JSON array.
func Rows[T any](q Query) iter.Seq[T] {
	return func(yield func(T) bool) {
		var row T
		err := q.scan(reflect.ValueOf(&row).Elem(), func() bool { return yield(row) })
		q.tx.Fail(err)
	}
}

// scan puts one row after another into the same value, until next says that it has enough.
func (q Query) scan(row reflect.Value, next func() bool) error {
	statement := q.tx.prepare(q.text)
	if statement == nil {
		return nil
	}
	// Running a statement again would start its rows again, so one that is being read is lent to no one else.
	delete(q.tx.statements, q.text)
	defer func() { q.tx.statements[q.text] = statement }()
	rows, err := statement.Query(q.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	targets, err := targetsOf(row, columns)
	if err != nil {
		return err
	}
	for q.tx.err == nil && rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if !next() {
			return nil
		}
	}
	return rows.Err()
}

// All returns every row, as Rows reads it, and never nil.
func All[T any](q Query) []T { return slices.AppendSeq([]T{}, Rows[T](q)) }

// First returns the first row, and whether there was one.
func First[T any](q Query) (row T, found bool) {
	for row := range Rows[T](q) {
		return row, true
	}
	return row, false
}

// One returns the first row, or the zero value if there is none.
func One[T any](q Query) T {
	row, _ := First[T](q)
	return row
}

// Exists reports whether a SELECT 1 has a row.
func (q Query) Exists() bool {
	_, found := First[int](q)
	return found
}
