package db

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/state/state/db/internal/storefile"
)

// otherOwnerOf returns a path's owner, if we are root and that is someone else. What root makes for such a store is
// handed over, as SQLite does with root's WAL, so that it can't shut the owner out.
func otherOwnerOf(path string) (uid, gid int, ok bool) {
	var stat unix.Stat_t
	ok = os.Geteuid() == 0 && unix.Stat(path, &stat) == nil && stat.Uid != 0
	return int(stat.Uid), int(stat.Gid), ok
}

// IsAnothersForRoot reports whether we are root, and a path is someone else's.
func IsAnothersForRoot(path string) bool {
	_, _, ok := otherOwnerOf(path)
	return ok
}

func handToOwnerOf(owned string, paths ...string) {
	if uid, gid, ok := otherOwnerOf(owned); ok {
		for _, path := range paths {
			_ = os.Lchown(path, uid, gid)
		}
	}
}

// HandFileToOwnerOf gives a file that root has made to the owner of a store or of its folder.
func HandFileToOwnerOf(owned string, file *os.File) {
	if uid, gid, ok := otherOwnerOf(owned); ok {
		_ = file.Chown(uid, gid)
	}
}

// createForFolderOwner leaves any failure to the open that follows.
func createForFolderOwner(path string) {
	if storefile.CreateEmpty(path) == nil {
		handToOwnerOf(filepath.Dir(path), path)
	}
}
