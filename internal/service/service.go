// Package service holds the use cases, each once. A command or a handler parses what was asked, calls one method,
// and renders its result.
//
// Each method opens what it needs and no more: the store as it is, or the project, which also loads the manifest
// if that has changed.
package service

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/state/state/db"
	"github.com/state/state/db/reader"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/secret"
	"github.com/state/state/observers"
	"github.com/state/state/observers/poll"
	"github.com/state/state/queries/runner"
)

// Config is what a front door knows before it asks anything.
type Config struct {
	Manifest string // as it was named; by default state.yaml here or in the nearest folder above
	DB       string // as it was named; by default the manifest's, or one in the user's own folder
	Actor    string
	Secrets  secret.Values

	// ReadsServer says that a server stands in for the store, so the one that the manifest names is left alone.
	ReadsServer bool

	// Warn, if set, is given the warnings that are no part of a result, as those of a load along the way.
	Warn func(warnings ...string)
}

// A Service is the use cases over one project and its store. It is safe for concurrent use.
type Service struct {
	config       Config
	manifestPath string // empty if there is no manifest
	storePath    string
	scratchDir   string        // holds the store, if that is a copy to be thrown away
	secrets      secret.Values // with the manifest's sources, each of which is read only when it is needed
	observers    []observers.Observer
	sites        *runner.Sites // set where queries read several stores
	notifier     *notify.Loop  // set for a server

	storeIsShared bool // see isSharedStore

	opening sync.Mutex // guards the next two
	store   *db.Store
	// asStored keeps use cases from loading the manifest, which is then a daemon's or the caller's to do.
	asStored bool

	manifestFinding atomic.Pointer[load.Finding] // nil until the manifest has been examined
}

// New finds the manifest and the store's path. It opens neither.
func New(config Config) (*Service, error) {
	manifestPath, err := findManifest(config.Manifest)
	if err != nil {
		return nil, err
	}
	storePath, err := findStore(config, manifestPath)
	if err != nil {
		return nil, err
	}
	s := newService(config, manifestPath, storePath)
	s.storeIsShared = isSharedStore(config, manifestPath, storePath)
	s.warnOfUnusedStore()
	return s, nil
}

// Over returns a service on a store that is open already. It works from what the store holds, and looks for no
// manifest: one that config names is read only by Load and by a daemon.
func Over(store *db.Store, config Config) *Service {
	s := newService(config, config.Manifest, store.Path())
	s.store = store
	s.asStored = true
	return s
}

func newService(config Config, manifestPath, storePath string) *Service {
	s := &Service{config: config, manifestPath: manifestPath, storePath: storePath, observers: poll.Observers()}
	s.secrets = config.Secrets.WithSources(s.secretSources)
	return s
}

// secretSources is empty where the store can't be read, and then each secret counts as unset.
func (s *Service) secretSources() map[string]secret.Source {
	if s.store == nil {
		return nil
	}
	sources, _ := db.Get(context.Background(), s.store, load.SecretSources)
	return sources
}

// Close closes the store, if it was opened.
func (s *Service) Close() error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.scratchDir != "" {
		defer os.RemoveAll(s.scratchDir)
	}
	if s.sites != nil {
		defer s.sites.Close()
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

// StorePath is where the store is. Once that is open, it is the file's real path.
func (s *Service) StorePath() string {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.store == nil {
		return s.storePath
	}
	return s.store.Path()
}

// LimitMemory keeps a user's SQL from filling this process's memory. It must be called before anything is opened.
func LimitMemory() { reader.LimitMemory(512 << 20) }

// StoreFormat is the version of the store that this release writes.
func StoreFormat() int { return db.Format() }

func (s *Service) warn(warnings ...string) {
	if s.config.Warn != nil {
		s.config.Warn(warnings...)
	}
}
