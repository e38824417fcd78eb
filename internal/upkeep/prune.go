// Package upkeep prunes a store and diagnoses its surroundings.
package upkeep

import (
	"context"
	"errors"
	"os"

	"github.com/state/state/db"
	"github.com/state/state/internal/txn"
)

// PruneOptions say what to drop of all that ended before a time.
type PruneOptions struct {
	Before  string
	Deploys bool // and syncs
	Changes bool
	DryRun  bool
}

// Pruned counts the rows that were dropped, or would be.
type Pruned struct {
	Before     string `json:"before"`
	DryRun     bool   `json:"dry_run"`
	Runs       int64  `json:"runs"`
	Applies    int64  `json:"applies"`
	Spans      int64  `json:"spans"`
	Changes    int64  `json:"changes"`
	Deploys    int64  `json:"deploys"`
	Syncs      int64  `json:"syncs"`
	FreedBytes int64  `json:"freed_bytes"`
}

var errDryRun = errors.New("dry run")

// Prune drops old history and gives the space back. It never drops a record, a latest verdict, an
// open span, or the last run and last success of a subject.
func Prune(ctx context.Context, store *db.Store, options PruneOptions) (*Pruned, error) {
	pruned, size := &Pruned{Before: options.Before, DryRun: options.DryRun}, sizeOf(store)
	err := txn.Write(ctx, store, func(tx *txn.Tx) error {
		pruned.drop(tx, options)
		if options.DryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		return pruned, nil
	}
	if err == nil {
		err = store.Compact(ctx)
	}
	pruned.FreedBytes = max(0, size-sizeOf(store))
	return pruned, err
}

func (p *Pruned) drop(tx *txn.Tx, options PruneOptions) {
	before := options.Before
	p.Applies = tx.Exec(`DELETE FROM step WHERE run IN (SELECT key FROM run WHERE finished_at < ?)`, before)
	p.Runs = tx.Exec(`
		DELETE FROM run WHERE finished_at < ? AND key NOT IN (
		  SELECT max(key) FROM run WHERE kind <> 'apply' GROUP BY kind, iif(kind = 'cd', subject, ''), outcome IN ('ok', 'absent'))`, before)
	p.Spans = tx.Exec(`DELETE FROM verdict_span WHERE ended_at < ?`, before) + tx.Exec(`DELETE FROM application_span WHERE ended_at < ?`, before)
	if options.Changes {
		p.Changes = tx.Exec(`DELETE FROM change WHERE seen_at < ?`, before)
	}
	if options.Deploys {
		p.Deploys = tx.Exec(`DELETE FROM deploy WHERE deployed_at < ?`, before)
		// An app's condition depends on its last real sync, so that one stays.
		p.Syncs = tx.Exec(`
			DELETE FROM sync WHERE started_at < ?
			AND started_at IS NOT (SELECT max(started_at) FROM sync last WHERE last.application = sync.application AND NOT last.dry_run)`, before)
		tx.Exec(`UPDATE application SET pruned_before = max(coalesce(pruned_before, ''), ?)`, before)
	}
	tx.Exec(`DELETE FROM spec WHERE hash NOT IN (SELECT wanted_spec FROM state UNION ALL SELECT recorded_spec FROM state WHERE origin IS NOT NULL)`)
}

func sizeOf(store *db.Store) (bytes int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(store.Path() + suffix); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
