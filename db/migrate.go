package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"

	"github.com/state/state/migrations"
)

// applicationID is "stat" in ASCII.
const applicationID = 0x73746174

var errOutdated = errors.New("the store needs migrating")

// Format is the version of the store that this release writes.
func Format() int { return formatOf(migrations.Files) }

func formatOf(schema fs.FS) int {
	files, _ := fs.Glob(schema, "*.sql")
	return len(files)
}

// A header is what tells whose file this is, and how old.
type header struct {
	application, tables, version int
	journal                      string
}

// readHeader asks for the version itself: goose would try to create its table.
func readHeader(ctx context.Context, conn *sql.Conn, schemaName string) (h header, err error) {
	ctx = context.WithoutCancel(ctx)
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return h, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	var versioned bool
	get := func(format string, into ...any) {
		if err == nil {
			err = tx.QueryRowContext(ctx, fmt.Sprintf(format, schemaName)).Scan(into...)
		}
	}
	get(`SELECT count(*), coalesce(max(name = 'goose_db_version'), 0) FROM "%s".sqlite_schema`, &h.tables, &versioned)
	get(`PRAGMA "%s".application_id`, &h.application)
	get(`PRAGMA "%s".journal_mode`, &h.journal)
	if versioned && h.application == applicationID {
		get(`SELECT coalesce(max(version_id), 0) FROM "%s".goose_db_version`, &h.version)
	}
	return h, err
}

// admit refuses a file that isn't ours or is too new, and returns errOutdated for one that is too old.
func (h header) admit(path string, format int) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	// SQLite takes a file of one byte for an empty database.
	case h.application != applicationID && (h.application != 0 || h.tables > 0 || info.Size() == 1):
		return fmt.Errorf("%s is not a store of state, and was left untouched: name another file with --db", path)
	case h.version > format:
		return fmt.Errorf("%s is from a newer release of state (format %d, and this one knows %d), and was left untouched: upgrade state", path, h.version, format)
	case h.version < format:
		return errOutdated
	}
	return nil
}

func (s *Store) inspect(ctx context.Context, format int) (header, error) {
	conn, err := s.pool.Conn(context.WithoutCancel(ctx))
	if err != nil {
		return header{}, err
	}
	defer conn.Close()
	h, err := readHeader(ctx, conn, "main")
	if err != nil {
		return h, err
	}
	return h, h.admit(s.path, format)
}

func (s *Store) prepare(ctx context.Context, schema fs.FS) error {
	format := formatOf(schema)
	h, err := s.inspect(ctx, format)
	// A backup isn't in WAL mode, and may be read where it can't be switched.
	if !errors.Is(err, errOutdated) && (err != nil || h.journal == "wal" || !s.writable()) {
		return err
	}
	// goose has no lock for SQLite, and two switches to WAL race.
	lock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer lock.Release()
	if h, err = s.inspect(ctx, format); err != nil && !errors.Is(err, errOutdated) {
		return err
	}
	// With tables of ours but no project, it is only a first start that was cut short.
	if h.version > 0 && h.version < format && s.holdsData(ctx) {
		if err := s.Backup(ctx, fmt.Sprintf("%s.format-%d.bak", s.path, h.version), true); err != nil {
			return fmt.Errorf("backing up before a migration: %w", err)
		}
	}
	if _, err := s.pool.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = WAL", applicationID)); err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.pool, schema)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func (s *Store) holdsData(ctx context.Context) bool {
	var empty bool
	err := s.pool.QueryRowContext(ctx, `SELECT manifest IS NULL AND NOT EXISTS (SELECT 1 FROM run) FROM project`).Scan(&empty)
	return err != nil || !empty
}

// abandon closes a file that was refused without the checkpoint that would write to it.
func (s *Store) abandon(ctx context.Context) {
	if conn, err := s.pool.Conn(ctx); err == nil {
		_ = conn.Raw(func(driverConn any) error {
			handleOf(driverConn).skipCheckpointOnClose()
			return nil
		})
		_ = conn.Close()
	}
	_ = s.pool.Close()
}
