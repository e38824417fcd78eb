package service

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/facts"
	"github.com/state/state/queries"
)

// PruneOptions say what to drop.
type PruneOptions struct {
	OlderThan string // an age such as 90d, or a date
	Deploys   bool   // and syncs
	Changes   bool
	DryRun    bool
}

// Prune drops old history and gives the space back.
func (s *Service) Prune(ctx context.Context, options PruneOptions) (*upkeep.Pruned, error) {
	now := time.Now()
	before, err := queries.ParseTime(options.OlderThan, now)
	if err != nil {
		return nil, refusal.Invalid.Errorf("--older-than: %w", err)
	}
	if before.After(now) {
		return nil, refusal.Invalid.Errorf("--older-than %s is in the future", options.OlderThan)
	}
	if err := s.openStore(ctx); err != nil {
		return nil, err
	}
	return upkeep.Prune(ctx, s.store, s.observers, upkeep.PruneOptions{
		Before:  before.UTC().Format(time.RFC3339),
		Deploys: options.Deploys,
		Changes: options.Changes,
		DryRun:  options.DryRun,
		Warn:    s.warn,
	})
}

// A RetireResult names what was retired, and says how many applications went with a cluster.
type RetireResult struct {
	Advisories bool   `json:"advisories,omitempty"`
	Cluster    string `json:"cluster"`
	Gone       int    `json:"gone"`
	Machine    string `json:"machine,omitempty"`
}

// Retire stops expecting a cluster to be observed, or where no cluster has that name, a machine's facts.
func (s *Service) Retire(ctx context.Context, name string) (RetireResult, error) {
	if err := s.open(ctx, openOptions{manifestOptional: true}); err != nil {
		return RetireResult{}, err
	}
	defer s.notify(ctx, notify.InPassing)
	isCluster, err := db.Get(ctx, s.store, func(tx *db.Tx) bool {
		return tx.Query(`SELECT 1 FROM cluster WHERE name = ?`, name).Exists()
	})
	if err != nil {
		return RetireResult{}, err
	}
	if !isCluster {
		if known, err := facts.Retire(ctx, s.store, name); known || err != nil {
			return RetireResult{Machine: name}, err
		}
		if name == advisories.Subject {
			return RetireResult{Advisories: true}, advisories.Retire(ctx, s.store)
		}
	}
	gone, err := cd.Retire(ctx, s.store, name)
	return RetireResult{Cluster: name, Gone: gone}, err
}

// BackupOptions say where to write a copy of the store.
type BackupOptions struct {
	File  string
	Force bool // replace the file if it exists
}

// A BackupResult names the copy.
type BackupResult struct {
	File string `json:"file"`
}

// Backup writes a consistent copy of the store, while others go on writing.
func (s *Service) Backup(ctx context.Context, options BackupOptions) (BackupResult, error) {
	if err := s.openStore(ctx); err != nil {
		return BackupResult{}, err
	}
	err := s.store.Backup(ctx, options.File, options.Force)
	if err != nil && ctx.Err() != nil {
		return BackupResult{}, errors.New("interrupted, so no backup was written")
	}
	if errors.Is(err, fs.ErrExist) {
		return BackupResult{}, refusal.Invalid.Errorf(
			"%s already exists, and was left as it is: choose another name, or give --force", options.File)
	}
	return BackupResult{File: options.File}, err
}

// A Diagnosis is all that Doctor examined.
type Diagnosis []observers.Finding

// ExitStatus is failed if there is a problem.
func (d Diagnosis) ExitStatus() ExitStatus {
	return ExitStatus{Failed: slices.ContainsFunc(d, func(f observers.Finding) bool { return !f.OK })}
}

// Doctor examines the store, the manifest, and all that the observers look at. It loads and stores nothing.
func (s *Service) Doctor(ctx context.Context) Diagnosis {
	return upkeep.Diagnose(ctx, upkeep.DiagnoseOptions{
		StorePath:    s.storePath,
		ManifestPath: s.manifestPath,
		Secrets:      s.secrets,
		Observers:    s.observers,
	})
}
