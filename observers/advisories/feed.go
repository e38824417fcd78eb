package advisories

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/observers/advisories/internal/osv"
)

const maxRecordBytes = 64 << 20

// A reading is what one feed had.
type reading struct {
	keeps func(osv.Release) bool

	mu         sync.Mutex
	records    int
	advisories []*osv.Advisory
	fault      error // the first record that couldn't be read; the others still count
	newestFile time.Time
}

// readPath reads a record, a zip, or a folder of either.
func (r *reading) readPath(ctx context.Context, root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file != root && isHidden(entry.Name()) && entry.IsDir():
			return filepath.SkipDir
		case entry.IsDir(), file != root && !isRecord(entry.Name()) && filepath.Ext(file) != ".zip":
			return nil
		}
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		if info.ModTime().After(r.newestFile) {
			r.newestFile = info.ModTime()
		}
		if !isRecord(entry.Name()) {
			return r.readZip(ctx, file, &group)
		}
		group.Go(func() error { return r.add(entry.Name(), func() (io.ReadCloser, error) { return os.Open(file) }) })
		return ctx.Err()
	})
	if err := cmp.Or(err, group.Wait()); err != nil || r.records > 0 || r.fault != nil {
		return err
	}
	return errors.New("it has no OSV record")
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isRecord(name string) bool { return path.Ext(name) == ".json" && !isHidden(path.Base(name)) }

func (r *reading) readZip(ctx context.Context, file string, group *errgroup.Group) error {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("it is no zip, or is cut short")
	} else if err != nil {
		return err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		if isRecord(entry.Name) && ctx.Err() == nil {
			group.Go(func() error { return r.add(entry.Name, entry.Open) })
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// add returns no error, so that one bad record doesn't keep the others out.
func (r *reading) add(name string, open func() (io.ReadCloser, error)) error {
	advisory, err := r.parse(open)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.fault = cmp.Or(r.fault, fmt.Errorf("%s is no OSV record: %w", name, err))
		return nil
	}
	r.records++
	if advisory != nil {
		r.advisories = append(r.advisories, advisory)
	}
	return nil
}

func (r *reading) parse(open func() (io.ReadCloser, error)) (*osv.Advisory, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxRecordBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxRecordBytes {
		return nil, errors.New("it passes the limit of 64 MiB")
	}
	return osv.Parse(text, r.keeps)
}
