package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/internal/load"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/txn"
)

var errNoManifest = errors.New("there is no state.yaml here or in a folder above: run `state init`, or name one with -f")

// paths are where the manifest, if there is one, and the store are.
type paths struct{ manifest, store string }

func (g globals) locate() (p paths, err error) {
	if p.manifest = g.Manifest; p.manifest == "" {
		if p.manifest, err = manifest.Find(); err != nil {
			return p, err
		}
	}
	if p.manifest != "" {
		// The folder's real path, so that one checkout has one name however it is reached.
		if p.manifest, err = filepath.Abs(p.manifest); err != nil {
			return p, err
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(p.manifest)); err == nil {
			p.manifest = filepath.Join(dir, filepath.Base(p.manifest))
		}
	}
	switch {
	case g.DB != "":
		p.store = g.DB
	case p.manifest != "":
		p.store = filepath.Join(filepath.Dir(p.manifest), ".state", "state.db")
	default:
		p.store, err = userFile("state.db")
	}
	return p, err
}

// queriesDir holds the user's own saved queries.
func (p paths) queriesDir() string {
	if p.manifest == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(p.manifest), "queries")
}

func userFile(name string) (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "state", name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w, so name a store with --db", err)
	}
	return filepath.Join(home, ".local", "state", "state", name), nil
}

// openStore opens the store as it is, without looking at the manifest.
func (e *env) openStore() error {
	p, err := e.locate()
	if err == nil {
		e.store, err = db.Open(e.ctx, p.store, db.Options{})
	}
	return err
}

// A need is what a command wants of openProject.
type need struct {
	manifest bool // there must be one, here or in the store
	durable  bool
}

// openProject opens the store and loads the manifest if that has changed. It reports whether the store holds one.
func (e *env) openProject(n need) (hasProject bool, err error) {
	p, err := e.locate()
	if err != nil {
		return false, err
	}
	if p.manifest != "" {
		result, err := e.load(p, load.Options{SamePathOnly: e.DB != ""}, n.durable)
		e.warn(result.Warnings...)
		return true, err
	}
	e.store, err = db.Open(e.ctx, p.store, db.Options{Create: !n.manifest, Durable: n.durable})
	if errors.Is(err, db.ErrNoStore) && e.DB == "" {
		return false, errNoManifest
	} else if err != nil {
		return false, err
	}
	err = txn.Read(e.ctx, e.store, func(tx *txn.Tx) error {
		tx.Query(`SELECT manifest IS NOT NULL FROM project`).First(&hasProject)
		return nil
	})
	if err == nil && !hasProject && n.manifest {
		err = errNoManifest
	}
	return hasProject, err
}

func (e *env) load(p paths, options load.Options, durable bool) (result load.Result, err error) {
	if _, err := os.Stat(p.store); errors.Is(err, fs.ErrNotExist) {
		// A manifest with errors leaves no store behind, and nor does a dry run.
		if options.Manifest, err = manifest.Read(p.manifest); err != nil {
			return result, err
		}
		if options.DryRun {
			scratch, err := os.MkdirTemp("", "state-")
			if err != nil {
				return result, err
			}
			defer os.RemoveAll(scratch)
			p.store = filepath.Join(scratch, "state.db")
		} else if e.DB == "" {
			if err := makeIgnoredDir(filepath.Dir(p.store)); err != nil {
				return result, fmt.Errorf("can't make the store's folder; name a store elsewhere with --db: %w", err)
			}
		}
	}
	if e.store, err = db.Open(e.ctx, p.store, db.Options{Create: true, Durable: durable}); err != nil {
		return result, err
	}
	return load.Load(e.ctx, e.store, p.manifest, options)
}

func makeIgnoredDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
