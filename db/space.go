package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/state/state/db/internal/storefile"
)

// Space is the room around a store, in bytes.
type Space struct {
	Free int64 // on its disk

	// ToCompact is what Compact needs. It is 0 but for a store of format 2 that was never compacted since: that has
	// to be written again, once to a temporary file and once to the log.
	ToCompact int64

	unusedPages, pageSize int64
}

// Space measures that.
func (s *Store) Space(ctx context.Context) (space Space, err error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(s.path), &disk); err != nil {
		return space, err
	}
	space.Free = int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // their types differ between systems
	err = s.pool.QueryRowContext(ctx, `
		SELECT iif(auto_vacuum, 0, 2 * (page_count - freelist_count) * page_size), freelist_count, page_size
		FROM pragma_auto_vacuum, pragma_page_count, pragma_freelist_count, pragma_page_size`,
	).Scan(&space.ToCompact, &space.unusedPages, &space.pageSize)
	return space, storefile.Explain(s.path, err)
}

// IsFull reports whether the store's disk has no room left. A volume that is read-only has none, and needs none.
func (s *Store) IsFull() bool {
	folder := filepath.Dir(s.path)
	var disk unix.Statfs_t
	if unix.Statfs(folder, &disk) != nil || errors.Is(unix.Access(folder, unix.W_OK), unix.EROFS) {
		return false
	}
	return disk.Blocks > 0 && disk.Bavail == 0
}

// Compact gives the space of deleted rows back to the file system. It does nothing where Space says that it can't.
func (s *Store) Compact(ctx context.Context) error {
	space, err := s.Space(ctx)
	if err != nil {
		return err
	}
	if space.ToCompact > 0 && space.ToCompact < space.Free {
		s.writing.Lock()
		_, err = s.pool.ExecContext(ctx, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
		s.writing.Unlock()
	}
	if err != nil {
		return storefile.Explain(s.path, err)
	}
	return s.Shrink(ctx)
}

// Shrink is the part of Compact that needs next to no room: it moves pages from the file's end, some at a time.
func (s *Store) Shrink(ctx context.Context) error {
	const logPerPage = 8 // a page that moves, those that point to it, and a margin
	for {
		if err := s.emptyLog(ctx); err != nil {
			return err
		}
		space, err := s.Space(ctx)
		if err != nil || space.ToCompact > 0 || space.unusedPages == 0 {
			return err
		}
		pages := min(max(4, space.Free/space.pageSize/logPerPage), 20_000)
		err = s.Write(ctx, func(tx *Tx) error {
			tx.Exec(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", pages))
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// TrimLog empties the write-ahead log if it has grown large. SQLite starts the log again only at a
// moment with no reader, which a busy server may never have; this waits for one.
func (s *Store) TrimLog(ctx context.Context) error {
	if log, err := os.Stat(s.path + "-wal"); err != nil || log.Size() <= 16<<20 {
		return nil //nolint:nilerr // without a log there is nothing to trim
	}
	return s.emptyLog(ctx)
}

// emptyLog keeps writers out while it waits for readers. Litestream always reads, so beside that it doesn't wait.
func (s *Store) emptyLog(ctx context.Context) error {
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return storefile.Explain(s.path, err)
	}
	defer conn.Close()
	var isReplicated bool
	err = conn.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = '_litestream_seq'`).
		Scan(&isReplicated)
	if err == nil && isReplicated {
		_, err = conn.ExecContext(ctx, "PRAGMA busy_timeout = 20")
		defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA "+storefile.BusyTimeout) }()
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return storefile.Explain(s.path, err)
}
