// Package upkeep prunes a store and diagnoses its surroundings.
package upkeep

import (
	"context"
	"fmt"
	"os"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
)

// PruneOptions say what to drop of all that ended before a time.
type PruneOptions struct {
	Before  string
	Deploys bool // and syncs
	Changes bool
	DryRun  bool

	Warn func(...string) // is given, before anything is dropped, what may keep the file from shrinking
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

// Prune drops old history and gives the space back. It never drops a record, a latest verdict, an
// open span, or the last run and last success of a subject.
func Prune(ctx context.Context, store *db.Store, all []observers.Observer, options PruneOptions) (*Pruned, error) {
	pruned := &Pruned{Before: options.Before, DryRun: options.DryRun}
	drop := func(tx *db.Tx) error {
		pruned.dropBulk(tx, all, options, 0)
		pruned.dropRuns(tx, all)
		ledger.DropUnusedSpecs(tx)
		return nil
	}
	if options.DryRun {
		return pruned, store.Rehearse(ctx, drop)
	}

	sizeBefore := sizeOf(store)
	space, err := store.Space(ctx)
	if err != nil {
		return nil, err
	}
	if space.Free < space.ToCompact && options.Warn != nil {
		options.Warn(fmt.Sprintf("an earlier release made this store, "+
			"so to shrink it needs up to %.1f MiB free, once, and there are %.1f MiB: "+
			"new rows will take the room of those dropped, but the file may keep its size",
			float64(space.ToCompact)/(1<<20), float64(space.Free)/(1<<20)))
	}
	if space.Free < 2*sizeBefore {
		if err := pruned.dropInRounds(ctx, store, all, options); err != nil {
			return nil, err
		}
	}
	if err := store.Write(ctx, drop); err != nil {
		return nil, err
	}
	if err := store.Compact(ctx); err != nil {
		return nil, err
	}
	pruned.FreedBytes = max(0, sizeBefore-sizeOf(store))
	return pruned, nil
}

// dropInRounds is for a disk without room to log all that is dropped. What each round frees lets the next be larger.
func (p *Pruned) dropInRounds(
	ctx context.Context, store *db.Store, all []observers.Observer, options PruneOptions,
) error {
	const bytesPerRow = 16 << 10 // at worst, it is on a page of its own in each index
	options.Deploys = false      // which are counted as they go, and so go at once
	for ctx.Err() == nil {
		if err := store.Shrink(ctx); err != nil {
			return err
		}
		space, err := store.Space(ctx)
		if err != nil {
			return err
		}
		before := *p
		limit := max(8, space.Free/bytesPerRow/2)
		err = store.Write(ctx, func(tx *db.Tx) error {
			p.dropBulk(tx, all, options, limit)
			return nil
		})
		if err != nil || *p == before {
			return err
		}
	}
	return ctx.Err()
}

// dropBulk drops at most so many rows from each of the large tables, or all for 0.
func (p *Pruned) dropBulk(tx *db.Tx, all []observers.Observer, options PruneOptions, limit int64) {
	p.Applies += tx.DeleteSome(limit, "step", "run IN (SELECT key FROM run WHERE finished_at < ?)", p.Before)
	if options.Changes {
		p.Changes += tx.DeleteSome(limit, "change", "seen_at < ?", p.Before)
		tx.Exec(`DELETE FROM hold WHERE ended_at < ?`, p.Before)
	}
	p.dropObserved(tx, all, observers.PruneOptions{Before: p.Before, Deploys: options.Deploys, MaxSpans: limit})
}

func (p *Pruned) dropRuns(tx *db.Tx, all []observers.Observer) {
	var kindsBySubject []string
	for _, observer := range all {
		if traits := observer.Traits(); traits.BySubject {
			kindsBySubject = append(kindsBySubject, traits.Kind)
		}
	}
	p.Runs = ledger.PruneRuns(tx, p.Before, kindsBySubject)
}

func (p *Pruned) dropObserved(tx *db.Tx, all []observers.Observer, options observers.PruneOptions) {
	for _, observer := range all {
		dropped := observer.Prune(tx, options)
		p.Spans += dropped.Spans
		p.Deploys += dropped.Deploys
		p.Syncs += dropped.Syncs
	}
	p.Spans += tx.DeleteSome(options.MaxSpans, "problem_span", "ended_at < ?", options.Before)
	if p.Spans+p.Deploys+p.Syncs+p.Changes > 0 {
		ledger.PruneCoverage(tx, p.Before)
	}
	if p.Spans > 0 {
		tx.Exec(`UPDATE project SET pruned_before = max(coalesce(pruned_before, ''), min(?, ?))`, p.Before, tx.Now)
	}
}

func sizeOf(store *db.Store) (bytes int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(store.Path() + suffix); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
