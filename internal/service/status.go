package service

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/report"
)

// StatusOptions say how much of the status to read.
type StatusOptions struct {
	Limit   int  // items in each list
	NoLists bool // leave out those that only the JSON has
}

// A StatusResult is one screen's worth of the store.
type StatusResult struct{ *report.Status }

// ExitStatus counts any problem as a finding.
func (r StatusResult) ExitStatus() ExitStatus {
	return ExitStatus{Unseen: r.Problems.Unseen > 0, Found: r.Problems.Total > 0}
}

// Status reads the store as it is. It doesn't load the manifest, but reports one that is stale or broken.
func (s *Service) Status(ctx context.Context, options StatusOptions) (StatusResult, error) {
	if err := s.openStore(ctx); err != nil {
		return StatusResult{}, err
	}
	if !s.isAsStored() {
		if err := s.examineManifest(ctx); err != nil {
			return StatusResult{}, err
		}
	}
	return db.Get(ctx, s.store, func(tx *db.Tx) StatusResult { return StatusResult{s.readStatus(tx, options)} })
}

func (s *Service) isAsStored() bool {
	s.opening.Lock()
	defer s.opening.Unlock()
	return s.asStored
}

func (s *Service) examineManifest(ctx context.Context) error {
	found, err := load.Examine(ctx, s.store, s.manifestPath, s.implicitLoad())
	if err == nil {
		s.manifestFinding.Store(&found)
	}
	return err
}

// ManifestError says why the manifest on disk can't be loaded. It is nil if it could when it was last looked at.
func (s *Service) ManifestError() *string {
	if found := s.manifestFinding.Load(); found != nil && found.Broken {
		return &found.Detail
	}
	return nil
}

func (s *Service) readStatus(tx *db.Tx, options StatusOptions) *report.Status {
	problems := s.readProblems(tx)
	status := report.ReadStatus(tx, s.observers, problems, options.Limit)
	if !options.NoLists {
		status.AddLists(tx, problems, options.Limit)
	}
	return status
}

func (s *Service) readProblems(tx *db.Tx) []report.Problem {
	problems := report.ReadProblems(tx)
	isOfManifest := func(p report.Problem) bool { return p.Kind == problemkind.Manifest }
	if problem, isUnstored := s.unstoredManifestProblem(); isUnstored && !slices.ContainsFunc(problems, isOfManifest) {
		problems = append(problems, problem)
	}
	if problem := s.StoreProblem(); problem != nil {
		problems = append(problems, *problem)
	}
	return problems
}

// StoreProblem is nil unless the store's disk is full, or this server can't write the store.
func (s *Service) StoreProblem() *report.Problem {
	if s.notifier != nil && s.notifier.StoreProblem() != nil {
		return s.notifier.StoreProblem()
	}
	if s.store != nil && s.store.IsFull() {
		return new(report.StoreProblem(s.store.Path(), "its disk is full, so what is observed may not be stored"))
	}
	return nil
}

// unstoredManifestProblem is for a store that we may not write, or that has yet to hold this manifest.
func (s *Service) unstoredManifestProblem() (report.Problem, bool) {
	found := s.manifestFinding.Load()
	if found == nil || found.Stored || found.Detail == "" {
		return report.Problem{}, false
	}
	return report.Problem{
		Kind:        problemkind.Manifest,
		Subject:     s.manifestPath,
		Detail:      &found.Detail,
		Unseen:      !found.Broken,
		SubjectType: report.OfProject,
	}, true
}
