// Package reader runs users' SQL, on one store as it is or as it was, or on several as one. It can change nothing.
package reader

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/state/state/db"
	"github.com/state/state/db/internal/storefile"
)

const maxValue = 64 << 20

// A Reader is a connection for users' SQL. Read-only mode alone would still let them attach the
// store again for writing, or create files, so an authorizer admits only reads. It runs one query at a time.
type Reader struct {
	path   string
	pool   *sql.DB
	conn   *sql.Conn
	handle storefile.Handle
	tls    *libc.TLS

	isFrozen bool // see the function of that name
	isUnion  bool // and so no store

	outline *Reader // set for a reader of the past
	usage   *Usage  // set while one is being gathered
}

var attachName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]*$`) })

// Open opens the store at path, and other stores under the names in attach.
func Open(ctx context.Context, path string, attach map[string]string) (*Reader, error) {
	return openCurrent(ctx, path, func(ctx context.Context, r *Reader) error {
		for _, name := range slices.Sorted(maps.Keys(attach)) {
			if err := r.attach(ctx, name, attach[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

// A setUp is what is done to a connection before it is guarded.
type setUp func(context.Context, *Reader) error

// openCurrent first migrates the store if it has to.
func openCurrent(ctx context.Context, path string, setUp setUp) (*Reader, error) {
	r, err := openReader(ctx, path, setUp)
	if !needsWriter(err) {
		return r, err
	}
	store, err := db.Open(ctx, path, db.Options{})
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return openReader(ctx, path, setUp)
}

// needsWriter reports whether a reader failed for what only a writer can do: migrate, or undo a first start that was
// killed before it had switched to WAL.
func needsWriter(err error) bool {
	if errors.Is(err, storefile.ErrOutdated) {
		return true
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_READONLY_ROLLBACK
}

func openReader(ctx context.Context, path string, setUp setUp) (*Reader, error) {
	path, err := storefile.Locate(path, false)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, tls: libc.NewTLS()}
	if err := r.connect(context.WithoutCancel(ctx), setUp); err != nil {
		_ = r.Close()
		return nil, storefile.Explain(path, err)
	}
	return r, nil
}

func (r *Reader) connect(ctx context.Context, setUp setUp) (err error) {
	parameters := readOnly(r.isFrozen, storefile.BusyTimeout, "query_only(1)",
		"temp_store(MEMORY)", "trusted_schema(1)")
	parameters.Set("_dqs", "0")
	parameters.Set("_defensive", "1")
	r.pool, err = sql.Open(readerDriver(), storefile.DSN(r.path, parameters))
	if err != nil {
		return err
	}
	r.conn, err = r.pool.Conn(ctx)
	if err != nil {
		return err
	}
	if err := r.admit(ctx, "main", r.path); err != nil && !r.isUnion {
		return err
	}
	if err := setUp(ctx, r); err != nil {
		return err
	}
	return r.guard()
}

func (r *Reader) admit(ctx context.Context, name, path string) error {
	h, err := storefile.ReadHeader(ctx, r.conn, name)
	if err != nil {
		return err
	}
	return h.Admit(path, db.Format())
}

func (r *Reader) attach(ctx context.Context, name, path string) error {
	if !attachName().MatchString(name) {
		return fmt.Errorf("can't attach under the name %q: use letters, digits and _", name)
	}
	path, err := storefile.Locate(path, false)
	if err != nil {
		return err
	}
	_, err = r.conn.ExecContext(ctx, "ATTACH ? AS ?", storefile.DSN(path, url.Values{"mode": {"ro"}}), name)
	if err == nil {
		err = r.admit(ctx, name, path)
	}
	// An older store is read as it is: attaching never writes.
	if err != nil && !errors.Is(err, storefile.ErrOutdated) {
		return fmt.Errorf("attaching %s: %s", name, storefile.Explain(path, err).Error())
	}
	return nil
}

func (r *Reader) guard() error {
	if _, err := sqlite.Limit(r.conn, sqlite3.SQLITE_LIMIT_ATTACHED, 0); err != nil {
		return err
	}
	if _, err := sqlite.Limit(r.conn, sqlite3.SQLITE_LIMIT_LENGTH, maxValue); err != nil {
		return err
	}
	return r.conn.Raw(func(driverConn any) error {
		r.handle = storefile.HandleOf(driverConn)
		return driverConn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(r.authorize)
	})
}

var (
	// These only describe, whatever their argument.
	describingPragmas = []string{
		"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list",
		"database_list", "function_list", "integrity_check", "quick_check", "foreign_key_check",
	}
	// These would write if they were given a value.
	settingPragmas = []string{
		"application_id", "user_version", "page_count", "page_size", "freelist_count", "journal_mode",
	}
)

func (r *Reader) authorize(
	action sqlite.AuthorizerActionCode, first, second, database, within string,
) sqlite.AuthorizerReturnCode {
	switch action {
	case sqlite.AuthRead:
		if r.usage != nil {
			r.usage.Reads = append(r.usage.Reads,
				Read{Table: first, Column: second, Database: database, Within: within})
		}
		return sqlite.AuthorizerOK
	case sqlite.AuthSelect, sqlite.AuthRecursive:
		return sqlite.AuthorizerOK
	case sqlite.AuthFunction:
		if !strings.EqualFold(second, "load_extension") {
			return sqlite.AuthorizerOK
		}
	case sqlite.AuthPragma:
		name := strings.ToLower(first)
		if slices.Contains(describingPragmas, name) || second == "" && slices.Contains(settingPragmas, name) {
			return sqlite.AuthorizerOK
		}
	}
	return sqlite.AuthorizerDeny
}

// Close closes the connection.
func (r *Reader) Close() error {
	defer r.tls.Close()
	if r.outline != nil {
		_ = r.outline.Close()
	}
	if r.conn != nil {
		_ = r.conn.Close()
	}
	if r.pool == nil {
		return nil
	}
	return r.pool.Close()
}
