// Package db opens the store: one SQLite file in WAL mode. A Store writes and migrates it, in transactions.
// Users' SQL goes through the package reader, which can change nothing.
package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/state/state/db/internal/storefile"
	"github.com/state/state/migrations"
)

// IsMissing reports whether an error is that of a store which doesn't exist and isn't to be created.
func IsMissing(err error) bool { return errors.Is(err, storefile.ErrMissing) }

// Options say how to open a store.
type Options struct {
	Create  bool             // make it if it is missing
	Durable bool             // sync each commit, so that a power cut loses none
	Clock   func() time.Time // time.Now when nil
	Actor   string           // who runs and changes are put down to
	IsCopy  bool             // so a migration needs no backup

	// ForFolderOwner has root make the store for the owner of its folder, such as a service's user.
	ForFolderOwner bool
}

// A Store is an open, migrated store. It is safe for concurrent use.
type Store struct {
	path    string
	pool    *sql.DB
	clock   func() time.Time
	actor   string
	isCopy  bool
	writing sync.Mutex // waiting here is fairer than SQLite's busy handler
}

// Open opens the store at path, and migrates it if it is from an earlier release. It refuses,
// untouched, a file that is someone else's or from a later release.
func Open(ctx context.Context, path string, options Options) (*Store, error) {
	return open(ctx, path, options, migrations.Files)
}

func open(ctx context.Context, path string, options Options, schema fs.FS) (*Store, error) {
	if options.Create && options.ForFolderOwner {
		createForFolderOwner(path)
	}
	path, err := storefile.Locate(path, options.Create)
	if err != nil {
		return nil, err
	}
	synchronous := "synchronous(NORMAL)"
	if options.Durable {
		synchronous = "synchronous(FULL)"
	}
	connector, err := sqlite.NewConnector(storefile.DSN(path, url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {storefile.BusyTimeout, "foreign_keys(1)", "journal_size_limit(16777216)", synchronous},
	}))
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(walKeeper{connector, new(atomic.Int32)})
	s := &Store{path: path, pool: pool, clock: options.Clock, isCopy: options.IsCopy}
	if s.clock == nil {
		s.clock = time.Now
	}
	s.actor = options.Actor
	// A new connection compiles the schema and its statements again, so a busy server keeps them all.
	const connections = 8
	s.pool.SetMaxOpenConns(connections)
	s.pool.SetMaxIdleConns(connections)
	s.pool.SetConnMaxIdleTime(time.Minute)
	if err := s.prepare(ctx, schema); err != nil {
		s.abandon(ctx)
		return nil, storefile.Explain(path, err)
	}
	return s, nil
}

// walKeeper leaves the -wal and -shm files in place, which a reader that can't write the folder needs.
type walKeeper struct {
	driver.Connector
	open *atomic.Int32 // connections
}

func (k walKeeper) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	kept := &keepingConn{conn.(driverConn), map[string]driverStmt{}, k.open}
	if _, err := kept.ExecContext(ctx, cachePragma(k.open.Add(1)), nil); err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	return kept, nil
}

// cachePragma gives a command's one connection a large cache. A server's further ones get small ones, since all of
// SQLite's memory counts against the cap on a user's query.
func cachePragma(openConnections int32) string {
	if openConnections == 1 {
		return "PRAGMA cache_size = -65536"
	}
	return "PRAGMA cache_size = -8192"
}

// Path is the store's absolute path.
func (s *Store) Path() string { return s.path }

// Now is the time by the store's clock, as the store formats it: UTC RFC 3339 in whole seconds.
func (s *Store) Now() string { return s.clock().UTC().Format(time.RFC3339) }

// Actor is who runs and changes are put down to.
func (s *Store) Actor() string { return s.actor }

// Close closes the store.
func (s *Store) Close() error { return storefile.Explain(s.path, s.pool.Close()) }
