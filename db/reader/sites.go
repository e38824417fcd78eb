package reader

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/state/state/db"
	"github.com/state/state/db/internal/storefile"
)

// A Site is one of several stores that are read as one.
type Site struct {
	Name, Path string
}

// A SiteReader opens sites, and never writes to one. A site of an older format is read through a migrated copy, which
// it keeps until that site changes. It is safe for concurrent use.
type SiteReader struct {
	mutex  sync.Mutex
	dir    string // for its files; made when the first is needed
	copies map[string]siteCopy
}

type siteCopy struct{ stamp, path string }

// Close removes its files.
func (s *SiteReader) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return os.RemoveAll(s.dir)
}

// Open opens one site as it is, or as it was at a time.
func (s *SiteReader) Open(ctx context.Context, site Site, at *time.Time) (*Reader, error) {
	return s.open(ctx, site, at, func(context.Context, *Reader) error { return nil })
}

func (s *SiteReader) open(ctx context.Context, site Site, at *time.Time, then setUp) (*Reader, error) {
	setUp := func(ctx context.Context, r *Reader) error {
		if at != nil {
			if err := r.goBackTo(ctx, *at); err != nil {
				return err
			}
		}
		return then(ctx, r)
	}
	if _, err := os.Stat(site.Path); err != nil {
		return nil, err
	}
	r, err := openSite(ctx, site.Path, setUp)
	if !errors.Is(err, storefile.ErrOutdated) {
		return r, err
	}
	path, err := s.migratedCopy(ctx, site.Path)
	if err != nil {
		return nil, err
	}
	return openReader(ctx, path, setUp)
}

func openSite(ctx context.Context, path string, setUp setUp) (*Reader, error) {
	r := &Reader{path: path, tls: libc.NewTLS(), isFrozen: isFrozen(path)}
	if err := r.connect(context.WithoutCancel(ctx), setUp); err != nil {
		_ = r.Close()
		return nil, storefile.Explain(path, err)
	}
	return r, nil
}

// isFrozen reports whether a file has no log, and none could be made for it, as on a volume that is mounted read-only.
func isFrozen(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err != nil && unix.Access(filepath.Dir(path), unix.W_OK) != nil
}

func (s *SiteReader) newFile() (string, error) {
	var err error
	if s.dir == "" {
		s.dir, err = os.MkdirTemp("", "state-sites-")
	}
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.dir, "")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

func removeDatabase(path string) {
	for _, suffix := range []string{"", "-wal", "-shm", "-locks"} {
		_ = os.RemoveAll(path + suffix)
	}
}

func stampOf(path string) (stamp string) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(path + suffix); err == nil && info.Size() > 0 {
			stamp += fmt.Sprint(info.Size(), info.ModTime().UnixNano(), " ")
		}
	}
	return stamp
}

func (s *SiteReader) migratedCopy(ctx context.Context, path string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	stamp := stampOf(path)
	former, isKnown := s.copies[path]
	if isKnown && former.stamp == stamp {
		return former.path, nil
	}
	copied, err := s.newFile()
	if err != nil {
		return "", err
	}
	if err := copyAndMigrate(ctx, path, copied); err != nil {
		removeDatabase(copied)
		return "", err
	}
	if isKnown {
		removeDatabase(former.path)
	}
	if s.copies == nil {
		s.copies = map[string]siteCopy{}
	}
	s.copies[path] = siteCopy{stamp, copied}
	return copied, nil
}

func copyAndMigrate(ctx context.Context, path, copied string) error {
	original, err := sql.Open(readerDriver(), storefile.DSN(path, readOnly(isFrozen(path), storefile.BusyTimeout)))
	if err != nil {
		return err
	}
	defer original.Close()
	if err := original.QueryRowContext(ctx, "SELECT 1 FROM project").Scan(new(int)); err != nil {
		return errors.New(path + " is empty, or was cut short")
	}
	if _, err := original.ExecContext(ctx, "VACUUM INTO ?", copied); err != nil {
		return storefile.Explain(path, err)
	}
	store, err := db.Open(ctx, copied, db.Options{IsCopy: true})
	if err != nil {
		return err
	}
	return store.Close()
}

func readOnly(isFrozen bool, pragmas ...string) url.Values {
	parameters := url.Values{"mode": {"ro"}, "_pragma": pragmas}
	if isFrozen {
		parameters.Set("immutable", "1")
	}
	return parameters
}

func isFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && storefile.PrimaryCode(failure.Code()) == sqlite3.SQLITE_FULL
}
