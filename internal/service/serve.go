package service

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/service/daemon"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
)

// ServeOptions say how a server keeps its store fresh.
type ServeOptions struct {
	daemon.Options
	Parallel int
	Clusters ClusterChoice
}

// Serve opens the project for a server. From then on no use case loads the manifest: the daemon does.
func (s *Service) Serve(ctx context.Context, options ServeOptions) (*daemon.Daemon, error) {
	if s.sites != nil { // it has no store, and keeps only its token where that would be
		_ = os.MkdirAll(filepath.Dir(s.storePath), 0o700) // if that fails, it asks for --token-file
		return &daemon.Daemon{}, nil
	}
	err := s.open(ctx, openOptions{manifestOptional: true, observes: true})
	s.opening.Lock()
	defer s.opening.Unlock()
	_, manifestIsBroken := errors.AsType[manifest.Problems](err)
	lastGoodOneStays := manifestIsBroken && s.store != nil
	if err != nil && !lastGoodOneStays {
		return nil, err
	}
	s.asStored = true

	hasProject, err := s.hasProject(ctx)
	if err != nil {
		return nil, err
	}
	if !hasProject && options.Observe {
		options.Log.Info("there is no manifest, so no host is checked; restart after writing one")
	}
	d := &daemon.Daemon{
		Options:   options.Options,
		Store:     s.store,
		Observers: s.observersWith(s.observerToServe(options.Clusters, hasProject)),
		Request:   s.request(PollOptions{Parallel: options.Parallel}),
		Refresh:   func(ctx context.Context) { s.refreshManifest(ctx, options.Options) },
	}
	s.notifier = notify.NewLoop(s.sender(), func(warnings ...string) {
		options.Log.Warn("could not notify", "warnings", warnings)
	})
	d.Notifier = s.notifier
	d.Request.HasManifest = hasProject
	return d, nil
}

func (s *Service) observerToServe(choice ClusterChoice, hasProject bool) cd.Observer {
	return cd.Observer{Clusters: func(ctx context.Context) ([]cd.Cluster, error) {
		clusters, err := s.clusters(ctx, choice)
		onlyByDefault := !choice.namesOne() && len(clusters) == 1 && clusters[0].Name == ""
		if hasProject && onlyByDefault {
			return nil, err // a manifest without clusters doesn't mean the kubeconfig's
		}
		return clusters, err
	}}
}

// observersWith is the list, with one that was given settings in place of its kind's.
func (s *Service) observersWith(configured observers.Observer) []observers.Observer {
	all := slices.Clone(s.observers)
	for i, observer := range all {
		if observer.Traits().Kind == configured.Traits().Kind {
			all[i] = configured
		}
	}
	return all
}

// refreshManifest loads nothing for a server that doesn't observe, which must still show that others can't load it.
func (s *Service) refreshManifest(ctx context.Context, options daemon.Options) {
	ledger.FailDeadSteps(ctx, s.store)
	if options.Observe {
		s.reload(ctx, options.Log)
	} else if err := s.examineManifest(ctx); err != nil && ctx.Err() == nil {
		options.Log.Warn("could not examine the manifest", "error", err)
	}
}

// reload logs an error once, and keeps it for ManifestError.
func (s *Service) reload(ctx context.Context, log *slog.Logger) {
	if s.manifestPath == "" {
		return
	}
	result, err := load.Load(ctx, s.store, s.manifestPath, s.implicitLoad())
	before := s.ManifestError()
	if err != nil {
		s.manifestFinding.Store(&load.Finding{Fault: load.Fault{Detail: err.Error(), Broken: true}})
		if before == nil || *before != err.Error() {
			log.Error("the manifest can't be loaded, so the last good one stays", "error", err)
		}
		return
	}
	s.manifestFinding.Store(nil)
	if before != nil || !result.Unchanged {
		log.Info("loaded the manifest",
			"added", result.Added, "edited", result.Edited, "ghosted", result.Ghosted, "warnings", result.Warnings)
		if store, err := findStore(s.config, s.manifestPath); err != nil || !isSameFile(store, s.storePath) {
			log.Warn("the manifest now names another store: move this one there, and restart", "store", s.storePath)
		}
	}
}
