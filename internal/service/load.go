package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/refusal"
)

// InitOptions say what to write, and where.
type InitOptions struct {
	Manifest string // state.yaml when empty
	Text     []byte
}

// An InitResult names the manifest that was written.
type InitResult struct {
	Manifest string `json:"manifest"`
}

// Init writes a project's first manifest, and so needs no Service. It never replaces a file.
func Init(options InitOptions) (InitResult, error) {
	path := cmp.Or(options.Manifest, manifest.FileName)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return InitResult{}, refusal.Invalid.Errorf("%s already exists, and was left as it is", path)
	}
	if err != nil {
		return InitResult{}, err
	}
	// With a name from the start, the project's journals are found again after `git init` or a move of the folder.
	_, err = fmt.Fprintf(file, "# Each host keeps a journal of applies under this name.\nname: project-%s\n\n%s",
		strings.ToLower(rand.Text()[:8]), options.Text)
	return InitResult{Manifest: path}, errors.Join(err, file.Close())
}

// LoadOptions say how to load.
type LoadOptions struct {
	DryRun bool
	Rename bool // accept another project name, or another file
	Strict bool // refuse what would load with a warning, or as unsupported
}

// Load validates the manifest and stores it. It may switch a named store to another checkout of the same manifest.
func (s *Service) Load(ctx context.Context, options LoadOptions) (load.Result, error) {
	if s.manifestPath == "" {
		return load.Result{}, errNoManifest
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	loadOptions := s.loadOptions()
	loadOptions.DryRun = options.DryRun
	loadOptions.Rename = options.Rename
	loadOptions.Strict = options.Strict
	if options.DryRun && s.storeIsMissing() {
		return s.loadIntoScratch(ctx, loadOptions)
	}
	result, err := s.connectAndLoad(ctx, loadOptions, false)
	if err != nil || !result.Unchanged {
		return result, err
	}
	result.Units, err = db.Get(ctx, s.store, func(tx *db.Tx) int {
		return db.One[int](tx.Query(`SELECT count(*) FROM state WHERE NOT ghost`))
	})
	return result, err
}

// loadIntoScratch lets a dry run leave no store behind.
func (s *Service) loadIntoScratch(ctx context.Context, options load.Options) (load.Result, error) {
	dir, err := os.MkdirTemp("", "state-")
	if err != nil {
		return load.Result{}, err
	}
	defer os.RemoveAll(dir)
	scratch, err := db.Open(ctx, filepath.Join(dir, "state.db"), db.Options{Create: true, Actor: s.config.Actor})
	if err != nil {
		return load.Result{}, err
	}
	defer scratch.Close()
	return load.Load(ctx, scratch, s.manifestPath, options)
}
