package service

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest/load"
)

// A RecordSource writes a store's records to a new file.
type RecordSource func(ctx context.Context, path string) error

// CopyRecords is the RecordSource of this service's store. One that is yet to be made has none.
func (s *Service) CopyRecords(ctx context.Context, path string) error {
	if s.config.DB == "" && s.storeIsMissing() {
		s.warn("there is no store here, so every unit counts as undeployed: name one with --db or --server")
		return nil
	}
	return db.CopyRecords(ctx, s.StorePath(), path)
}

// OpenRecords returns the store's records as a file that is gone once it is closed.
func (s *Service) OpenRecords(ctx context.Context, _ struct{}) (io.ReadCloser, error) {
	dir, err := os.MkdirTemp("", "state-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "state.db")
	if err := db.CopyRecords(ctx, s.StorePath(), path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Scratch returns a service on this manifest and a copy of some records. Closing it throws the copy away.
func (s *Service) Scratch(ctx context.Context, records RecordSource) (*Service, error) {
	if s.manifestPath == "" {
		return nil, errNoManifest
	}
	dir, err := os.MkdirTemp("", "state-")
	if err != nil {
		return nil, err
	}
	scratch := newService(s.config, s.manifestPath, filepath.Join(dir, "state.db"))
	scratch.scratchDir = dir
	if err := scratch.fillScratch(ctx, records); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	return scratch, nil
}

func (s *Service) fillScratch(ctx context.Context, records RecordSource) error {
	if err := records(ctx, s.storePath); err != nil {
		return err
	}
	if err := s.connect(ctx, db.Options{Create: true}); err != nil {
		return err
	}
	return load.Relocate(ctx, s.store, s.manifestPath)
}
