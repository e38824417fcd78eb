package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/state/state/db/internal/storefile"
)

// Backup writes a consistent copy of the store while others go on writing. The copy appears whole or not at all.
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := s.checkBackupTarget(path, overwrite); err != nil {
		return err
	}
	stage, err := newStage(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("can't write the backup: %w", err)
	}
	defer stage.remove()
	staged, err := s.copyInto(ctx, stage.Name())
	if err != nil {
		return fmt.Errorf("can't write the backup %s: %w", path, err)
	}
	if !overwrite { // claim the name, in case it was taken meanwhile
		if err := storefile.CreateEmpty(path); err != nil {
			return err
		}
	}
	return os.Rename(staged, path)
}

func (s *Store) copyInto(ctx context.Context, dir string) (path string, err error) {
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return "", err
	}
	_, err = s.pool.ExecContext(ctx, "VACUUM INTO ?", file.Name())
	if err == nil {
		err = file.Sync()
	}
	return file.Name(), errors.Join(err, file.Close(), ctx.Err())
}

func (s *Store) checkBackupTarget(path string, overwrite bool) error {
	if existing, err := os.Stat(path); err == nil {
		switch {
		case existing.IsDir():
			return fmt.Errorf("%s is a folder: name a file", path)
		case s.isOwnFile(existing):
			return fmt.Errorf("%s is the store itself", path)
		case !overwrite:
			return fmt.Errorf("%s: %w", path, os.ErrExist)
		}
	}
	// SQLite would play another database's log into the copy.
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		return fmt.Errorf("%s has a -wal file, so it is a database in use: choose another name", path)
	}
	return nil
}

func (s *Store) isOwnFile(file os.FileInfo) bool {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if own, err := os.Stat(s.path + suffix); err == nil && os.SameFile(file, own) {
			return true
		}
	}
	return false
}
