package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
	"lukechampine.com/blake3"
)

// ErrLocked is TryLock's error when another holds the lock.
var ErrLocked = errors.New("locked")

// A Lock is a name held among all that use one store. The kernel frees it when its process ends, however
// that happens.
type Lock struct{ file *os.File }

// TryLock takes the named lock, or returns ErrLocked at once.
func (s *Store) TryLock(name string) (*Lock, error) {
	dir := s.path + "-locks"
	sum := blake3.Sum256([]byte(name))
	path := filepath.Join(dir, fmt.Sprintf("%x", sum[:12]))
	for {
		file, err := openLockFile(path)
		if err != nil {
			return nil, fmt.Errorf("can't write beside the store: %w", err)
		}
		handToOwnerOf(s.path, dir)
		HandFileToOwnerOf(s.path, file)
		if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
			_ = file.Close()
			if errors.Is(err, unix.EWOULDBLOCK) {
				return nil, ErrLocked
			}
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		// Release unlinks the file, and a lock on an unlinked one excludes no one.
		held, _ := file.Stat()
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return &Lock{file}, nil
		}
		_ = file.Close()
	}
}

func openLockFile(path string) (*os.File, error) {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_RDWR|unix.O_NOFOLLOW, 0o600)
}

// Lock waits for the named lock.
func (s *Store) Lock(ctx context.Context, name string) (*Lock, error) {
	for {
		if lock, err := s.TryLock(name); !errors.Is(err, ErrLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Release frees the lock.
func (l *Lock) Release() {
	_ = os.Remove(l.file.Name())
	_ = l.file.Close()
}

func (s *Store) writable() bool {
	return unix.Access(s.path, unix.W_OK) == nil && unix.Access(filepath.Dir(s.path), unix.W_OK) == nil
}
