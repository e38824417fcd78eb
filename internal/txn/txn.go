// Package txn is how the rest of state talks SQL. As with a bufio.Writer, the first error sticks:
// later statements do nothing, and the transaction ends with that error.
package txn

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/state/state/db"
)

// A Tx is one transaction.
type Tx struct {
	Now string // fixed for the transaction

	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

// Write runs work in a write transaction, and commits unless it or a statement failed.
func Write(ctx context.Context, store *db.Store, work func(*Tx) error) error {
	return store.Write(ctx, func(tx *sql.Tx) error { return run(tx, store.Now(), work) })
}

// Read runs work on one snapshot.
func Read(ctx context.Context, store *db.Store, work func(*Tx) error) error {
	return store.Read(ctx, func(tx *sql.Tx) error { return run(tx, store.Now(), work) })
}

// Within runs work in a transaction that someone else began.
func Within(tx *sql.Tx, work func(*Tx) error) error { return run(tx, "", work) }

func run(sqlTx *sql.Tx, now string, work func(*Tx) error) error {
	tx := &Tx{Now: now, tx: sqlTx, statements: map[string]*sql.Stmt{}}
	err := work(tx)
	if tx.err != nil { // whatever work concluded after that, it concluded from missing rows
		return tx.err
	}
	return err
}

// SQL is the transaction beneath, for packages whose API can't name ours.
func (tx *Tx) SQL() *sql.Tx { return tx.tx }

// Fail ends the transaction with err, unless that is nil or it has failed already.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Err is the first error.
func (tx *Tx) Err() error { return tx.err }

func (tx *Tx) prepare(query string) *sql.Stmt {
	if tx.err != nil {
		return nil
	}
	statement := tx.statements[query]
	if statement == nil {
		// The driver keeps a statement compiled only if nothing follows it.
		statement, tx.err = tx.tx.Prepare(strings.TrimSpace(query))
		tx.statements[query] = statement
	}
	return statement
}

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) int64 {
	statement := tx.prepare(query)
	if statement == nil {
		return 0
	}
	result, err := statement.Exec(args...)
	if tx.Fail(err); err != nil {
		return 0
	}
	changed, _ := result.RowsAffected()
	return changed
}

// A Query is a statement whose rows are yet to be read.
type Query struct {
	tx   *Tx
	text string
	args []any
}

// Query names a statement that returns rows.
func (tx *Tx) Query(query string, args ...any) Query { return Query{tx, query, args} }

// Each scans each row into the same variables. NULL is the zero value, or nil behind a second pointer.
func (q Query) Each(into ...any) func(yield func() bool) {
	return func(yield func() bool) {
		statement := q.tx.prepare(q.text)
		if statement == nil {
			return
		}
		rows, err := statement.Query(q.args...)
		if q.tx.Fail(err); err != nil {
			return
		}
		defer rows.Close()
		targets := make([]any, len(into))
		for i, target := range into {
			targets[i] = zeroOnNull(target)
		}
		for rows.Next() {
			if q.tx.Fail(rows.Scan(targets...)); q.tx.err != nil || !yield() {
				return
			}
		}
		q.tx.Fail(rows.Err())
	}
}

// First scans the first row, and reports whether there was one.
func (q Query) First(into ...any) bool {
	for range q.Each(into...) {
		return true
	}
	return false
}

// Column returns the only column of every row, and never nil.
func Column[T any](q Query) []T {
	var value T
	values := []T{}
	for range q.Each(&value) {
		values = append(values, value)
	}
	return values
}

// Null is NULL for the zero value.
func Null[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// JSON spells a list for json_each or a JSON column.
func JSON[T string | int64](list []T) string {
	if len(list) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(list)
	return string(text)
}
