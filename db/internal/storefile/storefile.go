// Package storefile is what the store and the reader both know of the file: where it is, whose it is, and what its
// errors mean.
package storefile

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// BusyTimeout is the pragma that every connection has.
const BusyTimeout = "busy_timeout(60000)"

// Locate returns the file's real path, so that every form of it shares one set of locks.
func Locate(path string, create bool) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a store: it isn't a file", path)
	case errors.Is(err, fs.ErrPermission), err == nil && errors.Is(unix.Access(path, unix.R_OK), fs.ErrPermission):
		return "", fmt.Errorf("this user may not read the store %s (%w): run this as its owner, or give --server",
			path, fs.ErrPermission)
	case errors.Is(err, fs.ErrNotExist) && !create:
		return "", fmt.Errorf("%w at %s yet: `state observe` or `state load` makes one. "+
			"For another project's, give its folder, as in -C /etc/state", ErrMissing, path)
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = CreateEmpty(path)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("can't open the store: %w", err)
	}
	return filepath.EvalSymlinks(path)
}

// CreateEmpty makes the file ours alone, since a store holds commands that observers run.
func CreateEmpty(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// DSN escapes the path, in which ?, # and % would otherwise name another file.
func DSN(path string, parameters url.Values) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: parameters.Encode()}).String()
}

// ErrMissing is the error for a store that doesn't exist and isn't to be created.
var ErrMissing = errors.New("there is no store")
