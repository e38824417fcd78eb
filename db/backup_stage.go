package db

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const stagePrefix = ".state-backup-"

// A stage is the folder in which a backup is written. Its lock tells it from one that a killed backup has left.
type stage struct{ *os.File }

func newStage(dir string) (stage, error) {
	removeAbandonedStages(dir)
	for {
		path, err := os.MkdirTemp(dir, stagePrefix)
		if err != nil {
			return stage{}, err
		}
		s, err := lockStage(path)
		if _, lost := os.Stat(path); errors.Is(err, unix.EWOULDBLOCK) || errors.Is(lost, fs.ErrNotExist) {
			_ = s.Close() // another backup took it for abandoned, before it was locked
			continue
		}
		if s.File != nil { // on a file system without locks, no one else can take it either
			return s, nil
		}
		return s, errors.Join(err, os.Remove(path))
	}
}

// lockStage also returns the stage where only locking it fails.
func lockStage(path string) (stage, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return stage{}, err
	}
	return stage{file}, unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
}

func (s stage) remove() {
	_ = os.RemoveAll(s.Name())
	_ = s.Close()
}

// removeAbandonedStages also takes the files that format 2 staged under such names.
func removeAbandonedStages(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, hasPrefix := strings.CutPrefix(strings.TrimSuffix(entry.Name(), "-journal"), stagePrefix)
		if _, err := strconv.ParseUint(number, 10, 32); !hasPrefix || err != nil {
			continue
		}
		if s, err := lockStage(filepath.Join(dir, entry.Name())); err == nil {
			s.remove()
		} else {
			_ = s.Close()
		}
	}
}
