package storefile

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Explain says what a fault of the file means, and what to do. Other errors pass as they are.
func Explain(path string, err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	return ExplainCode(path, failure.Code(), err)
}

// ExplainCode is Explain for a result code that was read without the driver.
func ExplainCode(path string, code int, err error) error {
	switch PrimaryCode(code) {
	case sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%s (%w)", notAStore(path), err)
	case sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("the store %s is corrupt: move it away and restore a backup (%w)", path, err)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("the disk with the store %s is full, and what was stored before is intact: "+
			"free some space and run this again (%w)", path, err)
	case sqlite3.SQLITE_IOERR:
		return fmt.Errorf("can't read or write the store %s: check its disk, which may be full (%w)", path, err)
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM:
		return fmt.Errorf("can't write the store %s: it or its folder is read-only for this user (%w)", path, err)
	case sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("can't open the store %s: "+
			"this user must be able to read it and its -wal and -shm files, or to write its folder (%w)", path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("another process has held the store %s for a minute: "+
			"look for an open transaction (%w)", path, err)
	}
	return err
}

// PrimaryCode drops the detail from one of SQLite's extended result codes.
func PrimaryCode(code int) int { return code & 0xff }

func notAStore(path string) string {
	return path + " is not a store of state, and was left untouched: name another file with --db"
}
