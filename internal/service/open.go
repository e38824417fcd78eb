package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/report"
	"github.com/state/state/queries/policy"
)

var (
	errNoManifest = errors.New(
		"there is no state.yaml here or in a folder above: run `state init`, or name one with -f")
	errInterrupted = errors.New("interrupted")
)

// openOptions say what a use case needs of the project.
type openOptions struct {
	manifestOptional bool // go on, and make a store, without a manifest on disk or in the store
	durable          bool // sync each commit, if this is what opens the store
	observes         bool // or applies or notifies, as the service does
}

// openStore opens the store as it is, without looking at the manifest.
func (s *Service) openStore(ctx context.Context) error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if err := s.connect(ctx, db.Options{}); err != nil {
		return err
	}
	ledger.FailDeadSteps(ctx, s.store)
	return nil
}

// openProject opens the store, and loads the manifest if that has changed. There must be one, here or in the store.
func (s *Service) openProject(ctx context.Context) error { return s.open(ctx, openOptions{}) }

func (s *Service) open(ctx context.Context, options openOptions) error {
	if options.observes {
		if err := s.refuseRoot(); err != nil {
			return err
		}
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	switch {
	case s.asStored:
		return nil
	case s.manifestPath == "":
		return s.openWithoutManifest(ctx, options)
	}
	result, err := s.connectAndLoad(ctx, s.implicitLoad(), options.durable)
	s.warn(result.Warnings...)
	if s.store != nil {
		ledger.FailDeadSteps(ctx, s.store)
	}
	if err == nil && ctx.Err() != nil { // a load runs to its end, but nothing need begin after it
		return errInterrupted
	}
	return err
}

// implicitLoad is a load that wasn't asked for. It never switches a store that was named to another manifest.
func (s *Service) implicitLoad() load.Options {
	options := s.loadOptions()
	options.Implicit = true
	return options
}

func (s *Service) loadOptions() load.Options {
	return load.Options{
		NamedStore:    s.config.DB != "" || s.storeIsShared,
		SharedStore:   s.storeIsShared,
		ValidateQuery: policy.Validate,
	}
}

func (s *Service) openWithoutManifest(ctx context.Context, options openOptions) error {
	err := s.connect(ctx, db.Options{Create: options.manifestOptional, Durable: options.durable})
	if db.IsMissing(err) && s.config.DB == "" {
		return errNoManifest
	}
	if err != nil || options.manifestOptional {
		return err
	}
	hasProject, err := s.hasProject(ctx)
	if err == nil && !hasProject {
		return errNoManifest
	}
	return err
}

// hasProject reports whether there is a manifest, on disk or in the open store.
func (s *Service) hasProject(ctx context.Context) (bool, error) {
	if s.manifestPath != "" {
		return true, nil
	}
	return db.Get(ctx, s.store, report.HoldsManifest)
}

// connect opens the store, unless it is open. The caller holds s.opening.
func (s *Service) connect(ctx context.Context, options db.Options) error {
	if s.store != nil {
		return nil
	}
	options.Actor = s.config.Actor
	options.ForFolderOwner = s.storeIsShared
	store, err := db.Open(ctx, s.storePath, options)
	if err != nil {
		return err
	}
	s.store = store
	return nil
}

// connectAndLoad makes the store if there is none. The caller holds s.opening.
func (s *Service) connectAndLoad(ctx context.Context, options load.Options, durable bool) (load.Result, error) {
	if s.storeIsMissing() {
		// Read first, so that a manifest with errors leaves no store behind.
		read, err := manifest.Read(s.manifestPath)
		if err != nil {
			return load.Result{}, err
		}
		options.Manifest = read
		if err := s.makeStoreFolder(); err != nil {
			const cure = "name a store elsewhere with --db"
			return load.Result{}, fmt.Errorf("can't make the store's folder; %s: %w", cure, err)
		}
	}
	if err := s.connect(ctx, db.Options{Create: true, Durable: durable}); err != nil {
		return load.Result{}, err
	}
	s.noteNamedStore()
	return load.Load(ctx, s.store, s.manifestPath, options)
}

func (s *Service) storeIsMissing() bool { return isMissing(s.storePath) }
