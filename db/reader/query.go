package reader

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/state/state/db/internal/storefile"
)

// A SQLError is a fault of the query itself.
type SQLError struct {
	Message string
	Offset  int // in bytes from the start of the query; -1 where SQLite names no place
}

func (e *SQLError) Error() string { return e.Message }

// queryError is a fault of the query that has no place in it.
func queryError(format string, args ...any) error {
	return &SQLError{Message: fmt.Sprintf(format, args...), Offset: -1}
}

// Query runs one statement that only reads. parameters are by name, without the leading :, @ or $;
// each must be used. It stops, between rows too, when ctx ends.
func (r *Reader) Query(ctx context.Context, query string, parameters map[string]Value, sink Sink) error {
	return r.QueryChecked(ctx, query, parameters, sink, func(Usage) error { return nil })
}

// QueryChecked is Query, but calls check before the statement runs. That may run others, and change the parameters.
func (r *Reader) QueryChecked(
	ctx context.Context, query string, parameters map[string]Value, sink Sink, check func(Usage) error,
) error {
	ctx, stop := r.watch(ctx)
	defer stop()
	err := r.run(ctx, query, parameters, sink, check)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *Reader) run(
	ctx context.Context, query string, parameters map[string]Value, sink Sink, check func(Usage) error,
) error {
	statement, usage, err := r.prepareWithUsage(query)
	if err != nil {
		return err
	}
	defer sqlite3.Xsqlite3_finalize(r.tls, statement)
	if err := check(usage); err != nil {
		return err
	}
	if err := r.bind(statement, parameters); err != nil {
		return err
	}
	for name := range parameters {
		if !slices.Contains(usage.Parameters, name) {
			return queryError("the query has no parameter :%s", name)
		}
	}
	return r.stream(ctx, statement, sink)
}

// QueryOwn is for a statement of ours. It may read the present beside the past, and leave parameters unused.
func (r *Reader) QueryOwn(ctx context.Context, query string, parameters map[string]Value, sink Sink) error {
	statement, _, err := r.prepare(query)
	if err != nil {
		return err
	}
	defer sqlite3.Xsqlite3_finalize(r.tls, statement)
	if err := r.bind(statement, parameters); err != nil {
		return err
	}
	return r.stream(ctx, statement, sink)
}

// Snapshot has all the statements that read runs see the store as it is when it begins.
func (r *Reader) Snapshot(ctx context.Context, read func() error) error {
	var failure error
	// A statement that is under way keeps its transaction open.
	err := r.QueryOwn(ctx, "SELECT 1 FROM main.sqlite_schema LIMIT 1", nil, duringRow(func() { failure = read() }))
	return cmp.Or(failure, err)
}

type duringRow func()

func (duringRow) Columns([]string) error { return nil }

func (do duringRow) Row([]Value) error {
	do()
	return nil
}

var errMemory = queryError("the query passed its memory cap: add a LIMIT or a filter")

// watch interrupts the connection once ctx ends or memory runs over, and then again and again,
// since an interrupt that comes between two statements is forgotten.
func (r *Reader) watch(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	finished := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.NewTicker(20 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-finished:
				return
			case <-tick.C:
			}
			if overMemoryCap() {
				cancel(errMemory)
			}
			if ctx.Err() != nil {
				r.handle.Interrupt()
			}
		}
	}()
	return ctx, func() {
		close(finished)
		<-stopped
		cancel(nil)
	}
}

// prepare compiles the first statement of query, which is 0 if there are only comments, and returns its length.
func (r *Reader) prepare(query string) (statement uintptr, length int, err error) {
	text, err := libc.CString(query)
	if err != nil {
		return 0, 0, err
	}
	defer libc.Xfree(r.tls, text)
	statementOut := r.tls.Alloc(2 * pointerSize)
	defer r.tls.Free(2 * pointerSize)
	restOut := statementOut + pointerSize
	code := sqlite3.Xsqlite3_prepare_v2(r.tls, uintptr(r.handle), text, -1, statementOut, restOut)
	if code != sqlite3.SQLITE_OK {
		return 0, 0, r.failure(code)
	}
	return loadPointer(statementOut), int(loadPointer(restOut) - text), nil
}

func (r *Reader) prepareOne(query string) (uintptr, error) {
	if at := strings.IndexByte(query, 0); at >= 0 {
		return 0, &SQLError{"the SQL holds a NUL", at}
	}
	if err := r.refuseWithoutHistory(query); err != nil {
		return 0, err
	}
	statement, length, err := r.prepare(query)
	if err != nil {
		return 0, err
	}
	if statement == 0 {
		return 0, queryError("there is no SQL to run")
	}
	second, _, err := r.prepare(query[length:])
	if second != 0 || err != nil {
		sqlite3.Xsqlite3_finalize(r.tls, second)
		sqlite3.Xsqlite3_finalize(r.tls, statement)
		at := len(query) - len(strings.TrimLeft(query[length:], " \t\r\n;"))
		return 0, &SQLError{"a second statement starts here, and a query is one statement", at}
	}
	return statement, nil
}

func (r *Reader) failure(code int32) error {
	err := &SQLError{
		Message: libc.GoString(sqlite3.Xsqlite3_errmsg(r.tls, uintptr(r.handle))),
		Offset:  int(sqlite3.Xsqlite3_error_offset(r.tls, uintptr(r.handle))),
	}
	primary := storefile.PrimaryCode(int(code))
	wouldWrite := primary == sqlite3.SQLITE_AUTH || primary == sqlite3.SQLITE_READONLY ||
		strings.HasPrefix(err.Message, "cannot modify")
	switch {
	case primary == sqlite3.SQLITE_NOMEM:
		return errMemory
	case strings.HasSuffix(err.Message, "nested too deep"):
		err.Message += ": SQLite allows 1,000 tables, and each mention of problems or coverage takes about 250"
		return err
	case wouldWrite:
		err.Message = "a query is read-only, and this would write or change a setting (" + err.Message + ")"
		return err
	}
	return storefile.ExplainCode(r.path, int(code), err)
}

func (r *Reader) bind(statement uintptr, parameters map[string]Value) error {
	for i := int32(1); i <= sqlite3.Xsqlite3_bind_parameter_count(r.tls, statement); i++ {
		name := r.parameterName(statement, i)
		value, given := parameters[name]
		if !given {
			return queryError("the parameter %s has no value: give it one, as in -p %[1]s=VALUE", name)
		}
		if err := r.bindValue(statement, i, value); err != nil {
			return err
		}
	}
	return nil
}

// parameterName is the name without its :, @ or $. A bare ? goes by its number.
func (r *Reader) parameterName(statement uintptr, i int32) string {
	written := libc.GoString(sqlite3.Xsqlite3_bind_parameter_name(r.tls, statement, i))
	if written == "" {
		return fmt.Sprint(i)
	}
	return written[1:]
}

func (r *Reader) bindValue(statement uintptr, i int32, value Value) error {
	const copyIt = ^uintptr(0) // SQLITE_TRANSIENT
	var code int32
	switch value.Kind {
	case Integer:
		code = sqlite3.Xsqlite3_bind_int64(r.tls, statement, i, value.Int)
	case Real:
		code = sqlite3.Xsqlite3_bind_double(r.tls, statement, i, value.Float)
	case Text, Blob:
		bytes, err := libc.CString(string(value.Bytes))
		if err != nil {
			return err
		}
		defer libc.Xfree(r.tls, bytes)
		bindBytes := sqlite3.Xsqlite3_bind_text
		if value.Kind == Blob {
			bindBytes = sqlite3.Xsqlite3_bind_blob
		}
		code = bindBytes(r.tls, statement, i, bytes, int32(len(value.Bytes)), copyIt)
	case Null: // as a parameter is until it is bound
	}
	if code != sqlite3.SQLITE_OK {
		return r.failure(code)
	}
	return nil
}

func (r *Reader) stream(ctx context.Context, statement uintptr, sink Sink) error {
	// The first step comes before the header, so that a query that fails at once prints nothing.
	code := sqlite3.Xsqlite3_step(r.tls, statement)
	if code != sqlite3.SQLITE_ROW && code != sqlite3.SQLITE_DONE {
		return r.failure(code)
	}
	names := make([]string, sqlite3.Xsqlite3_column_count(r.tls, statement))
	for i := range names {
		names[i] = libc.GoString(sqlite3.Xsqlite3_column_name(r.tls, statement, int32(i)))
	}
	if err := sink.Columns(names); err != nil {
		return err
	}
	row := make([]Value, len(names))
	for ; code == sqlite3.SQLITE_ROW; code = sqlite3.Xsqlite3_step(r.tls, statement) {
		for i := range row {
			// Through sqlite3_value, a cell takes the connection's mutex once and not three times.
			r.read(&row[i], sqlite3.Xsqlite3_column_value(r.tls, statement, int32(i)))
		}
		if err := errors.Join(sink.Row(row), ctx.Err()); err != nil {
			return err
		}
	}
	if code != sqlite3.SQLITE_DONE {
		return r.failure(code)
	}
	return nil
}

func (r *Reader) read(into *Value, cell uintptr) {
	into.Kind = Kind(sqlite3.Xsqlite3_value_type(r.tls, cell))
	into.Bytes = nil
	switch into.Kind {
	case Integer:
		into.Int = sqlite3.Xsqlite3_value_int64(r.tls, cell)
	case Real:
		into.Float = sqlite3.Xsqlite3_value_double(r.tls, cell)
	case Text, Blob:
		if bytes := sqlite3.Xsqlite3_value_blob(r.tls, cell); bytes != 0 {
			into.Bytes = libc.GoBytes(bytes, int(sqlite3.Xsqlite3_value_bytes(r.tls, cell)))
		}
	case Null:
	}
}

// IsComplete reports whether SQL ends with a semicolon that ends a statement.
func IsComplete(query string) bool {
	text, err := libc.CString(query)
	if err != nil {
		return false
	}
	tls := libc.NewTLS()
	defer tls.Close()
	defer libc.Xfree(tls, text)
	return sqlite3.Xsqlite3_complete(tls, text) != 0
}

const pointerSize = 8

func loadPointer(address uintptr) uintptr {
	return uintptr(binary.NativeEndian.Uint64(libc.GoBytes(address, pointerSize)))
}
