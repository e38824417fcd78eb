package db

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/state/state/db/internal/storefile"
)

// A Tx is one transaction. As with a bufio.Writer, the first error sticks: later statements do nothing, and the
// transaction ends with that error.
type Tx struct {
	Now   string // fixed for the transaction
	Actor string // who runs and changes are put down to

	tx         *sql.Tx
	statements map[string]*sql.Stmt
	batches    []*batch
	err        error
}

// Write runs work in a transaction that holds the write lock from its start, and commits unless something failed.
func (s *Store) Write(ctx context.Context, work func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.transact(ctx, nil, work)
}

// Rehearse is Write for a dry run: it rolls back all that work wrote.
func (s *Store) Rehearse(ctx context.Context, work func(*Tx) error) error {
	rollBack := errors.New("dry run")
	err := s.Write(ctx, func(tx *Tx) error { return cmp.Or(work(tx), rollBack) })
	if errors.Is(err, rollBack) {
		return nil
	}
	return err
}

// Read runs work on one snapshot of the store.
func (s *Store) Read(ctx context.Context, work func(*Tx) error) error {
	return s.transact(ctx, &sql.TxOptions{ReadOnly: true}, work)
}

// transact finishes whatever it has begun, so that what an interrupted run has learnt is stored.
func (s *Store) transact(ctx context.Context, options *sql.TxOptions, work func(*Tx) error) error {
	sqlTx, err := s.pool.BeginTx(context.WithoutCancel(ctx), options)
	if err != nil {
		return storefile.Explain(s.path, err)
	}
	defer sqlTx.Rollback() //nolint:errcheck // it does nothing after a commit

	tx := &Tx{Now: s.Now(), Actor: s.actor, tx: sqlTx, statements: map[string]*sql.Stmt{}}
	err = work(tx)
	// A failed statement outranks the work's own error, which was concluded from missing rows.
	if err := cmp.Or(tx.Err(), err); err != nil {
		return storefile.Explain(s.path, err)
	}
	return storefile.Explain(s.path, sqlTx.Commit())
}

// IsBusy reports whether a transaction failed only because another process held the store for too long.
func IsBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && storefile.PrimaryCode(failure.Code()) == sqlite3.SQLITE_BUSY
}

// IsFailure reports whether an error is that of the store's file or its disk, and not of the work.
func IsFailure(err error) bool {
	_, isSQLite := errors.AsType[*sqlite.Error](err)
	return isSQLite || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EDQUOT)
}

// Get returns what read finds on one snapshot.
func Get[T any](ctx context.Context, store *Store, read func(*Tx) T) (T, error) {
	var found T
	err := store.Read(ctx, func(tx *Tx) error {
		found = read(tx)
		return nil
	})
	return found, err
}

// Fail ends the transaction with err, unless that is nil or it has failed already.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Err is the first error.
func (tx *Tx) Err() error {
	tx.flush()
	return tx.err
}

func (tx *Tx) prepare(query string) *sql.Stmt {
	tx.flush()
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
	if err != nil {
		tx.Fail(err)
		return 0
	}
	changed, _ := result.RowsAffected()
	return changed
}

// DeleteSome deletes at most so many of the rows that meet a condition, or all for 0, and returns how many.
func (tx *Tx) DeleteSome(limit int64, table, condition string, args ...any) int64 {
	if limit > 0 {
		condition = fmt.Sprintf("rowid IN (SELECT rowid FROM %s WHERE %s LIMIT %d)", table, condition, limit)
	}
	return tx.Exec("DELETE FROM "+table+" WHERE "+condition, args...)
}

// Null is NULL for the zero value.
func Null[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// JSON encodes a list for json_each or a JSON column.
func JSON[T ~string | ~int64](list []T) string {
	if len(list) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(list)
	return string(text)
}
