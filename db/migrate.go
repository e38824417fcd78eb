package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"github.com/state/state/db/internal/storefile"
	"github.com/state/state/migrations"
)

// Format is the version of the store that this release writes.
func Format() int { return formatOf(migrations.Files) }

func formatOf(schema fs.FS) int {
	files, _ := fs.Glob(schema, "*.sql")
	return len(files)
}

func (s *Store) inspect(ctx context.Context, format int) (storefile.Header, error) {
	conn, err := s.pool.Conn(context.WithoutCancel(ctx))
	if err != nil {
		return storefile.Header{}, err
	}
	defer conn.Close()
	h, err := storefile.ReadHeader(ctx, conn, "main")
	if err != nil {
		return h, err
	}
	return h, h.Admit(s.path, format)
}

// prepare brings the file to the schema's format, and into WAL mode.
func (s *Store) prepare(ctx context.Context, schema fs.FS) error {
	h, err := s.inspect(ctx, formatOf(schema))
	switch {
	case errors.Is(err, storefile.ErrOutdated):
		return s.migrate(ctx, schema)
	case err != nil:
		return err
	// A backup isn't in WAL mode, and may be read where it can't be switched.
	case h.JournalMode != "wal" && s.writable():
		return s.migrate(ctx, schema)
	}
	return nil
}

func (s *Store) migrate(ctx context.Context, schema fs.FS) error {
	// goose has no lock for SQLite, and two switches to WAL race.
	lock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer lock.Release()
	format := formatOf(schema)
	h, err := s.inspect(ctx, format) // again, since another may have migrated it meanwhile
	if err != nil && !errors.Is(err, storefile.ErrOutdated) {
		return err
	}
	backup, err := s.backUpOnce(ctx, h.Version, format)
	if err != nil {
		return fmt.Errorf("backing up before a migration: %w", err)
	}
	err = s.runMigrations(ctx, schema)
	switch {
	case backup == "":
		return err
	case err != nil:
		return fmt.Errorf("migrating the store: %w. Run this again once that is cured. "+
			"Or to go back, stop whatever uses the store, delete %[2]s-wal and %[2]s-shm, "+
			"copy %[3]s over %[2]s, and use the release that you had", err, s.path, backup)
	}
	return os.Remove(s.migrationMarker())
}

// migrationMarker is there until a migration ends well, and holds the formats that it goes from and to.
func (s *Store) migrationMarker() string { return s.path + ".migrating" }

func (s *Store) backupOf(format int) string { return fmt.Sprintf("%s.format-%d.bak", s.path, format) }

// backUpOnce returns the backup from before the first attempt to migrate, or nothing if the store needs none.
// A half-migrated store is no use to any release.
func (s *Store) backUpOnce(ctx context.Context, version, format int) (string, error) {
	marker, _ := os.ReadFile(s.migrationMarker())
	var first, last int
	if _, err := fmt.Sscan(string(marker), &first, &last); err == nil && first < version && last == format {
		if _, err := os.Stat(s.backupOf(first)); err == nil {
			return s.backupOf(first), nil
		}
	}
	// With tables of ours but no project, it is only a first start that was cut short.
	if version == 0 || version >= format || s.isCopy || !s.holdsData(ctx) {
		return "", nil
	}
	if err := s.Backup(ctx, s.backupOf(version), true); err != nil {
		return "", err
	}
	err := os.WriteFile(s.migrationMarker(), fmt.Append(nil, version, format), 0o600)
	handToOwnerOf(s.path, s.backupOf(version), s.migrationMarker())
	return s.backupOf(version), err
}

func (s *Store) runMigrations(ctx context.Context, schema fs.FS) error {
	claim := fmt.Sprintf("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = %d; PRAGMA journal_mode = WAL",
		storefile.ApplicationID)
	if _, err := s.pool.ExecContext(ctx, claim); err != nil {
		return err
	}
	if err := s.Write(ctx, createIfEmpty); err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.pool, schema)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	if err := s.Write(ctx, remakeViews); err != nil {
		return err
	}
	return s.emptyLog(ctx) // until then the file still has what a migration has erased
}

// createIfEmpty makes today's tables at once, and notes each migration as done.
func createIfEmpty(tx *Tx) error {
	if tx.Query(`SELECT 1 FROM sqlite_schema WHERE name = ?`, goose.DefaultTablename).Exists() {
		return nil
	}
	versions, err := database.NewStore(database.DialectSQLite3, goose.DefaultTablename)
	if err != nil {
		return err
	}
	ctx := context.Background() // a transaction finishes what it has begun
	tx.Exec(migrations.NewStoreSQL())
	tx.Fail(versions.CreateVersionTable(ctx, tx.tx))
	for version := range int64(Format() + 1) {
		tx.Fail(versions.Insert(ctx, tx.tx, database.InsertRequest{Version: version}))
	}
	return nil
}

// dropViews leaves alone any view that a user has added.
func dropViews(tx *Tx) {
	const internal = `SELECT name FROM sqlite_schema WHERE type = 'view' AND name GLOB 'internal_*'`
	for _, name := range All[string](tx.Query(internal)) {
		tx.Exec(fmt.Sprintf("DROP VIEW %q", name))
	}
	for _, view := range migrations.Views() {
		tx.Exec("DROP VIEW IF EXISTS " + view.Name)
	}
}

func remakeViews(tx *Tx) error {
	dropViews(tx)
	for _, view := range migrations.Views() {
		tx.Exec("CREATE VIEW " + view.Name + " AS\n" + view.SQL)
	}
	tx.Exec(fmt.Sprint("PRAGMA user_version = ", migrations.ViewsChecksum()))
	return nil
}

func (s *Store) holdsData(ctx context.Context) bool {
	const isEmptySQL = `SELECT manifest IS NULL AND NOT EXISTS (SELECT 1 FROM run) FROM project`
	var empty bool
	err := s.pool.QueryRowContext(ctx, isEmptySQL).Scan(&empty)
	return err != nil || !empty
}

// abandon closes a file that was refused without the checkpoint that would write to it.
func (s *Store) abandon(ctx context.Context) {
	if conn, err := s.pool.Conn(ctx); err == nil {
		_ = conn.Raw(func(raw any) error {
			storefile.HandleOf(raw.(*keepingConn).driverConn).SkipCheckpointOnClose()
			return nil
		})
		_ = conn.Close()
	}
	_ = s.pool.Close()
}
