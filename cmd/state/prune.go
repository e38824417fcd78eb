package main

import (
	"fmt"
	"time"

	"github.com/state/state/internal/upkeep"
	"github.com/state/state/queries"
)

type pruneCmd struct {
	OlderThan string `required:"" placeholder:"AGE" help:"An age such as 90d, or a date."`
	Deploys   bool   `help:"Also drop deploys and syncs."`
	Changes   bool   `help:"Also drop the log of changes."`
	DryRun    bool   `help:"Count, and drop nothing."`
}

func (pruneCmd) Help() string {
	return "Drops old runs, the steps and outputs of applies, and closed spans. Records, latest verdicts and open spans always stay."
}

func (c pruneCmd) Run(e *env) error {
	before, err := queries.ParseTime(c.OlderThan, time.Now())
	if err != nil {
		return fmt.Errorf("--older-than: %w", err)
	}
	if before.After(time.Now()) {
		return fmt.Errorf("--older-than %s is in the future", c.OlderThan)
	}
	if err := e.openStore(); err != nil {
		return err
	}
	p, err := upkeep.Prune(e.ctx, e.store, upkeep.PruneOptions{
		Before: before.UTC().Format(time.RFC3339), Deploys: c.Deploys, Changes: c.Changes, DryRun: c.DryRun,
	})
	if err != nil {
		return err
	}
	return e.report(p, func() {
		counts := fmt.Sprintf("%d runs, %d applies, %d spans, %d changes, %d deploys and %d syncs from before %s",
			p.Runs, p.Applies, p.Spans, p.Changes, p.Deploys, p.Syncs, p.Before)
		if c.DryRun {
			e.stdout.Linef("Would drop %s.", counts)
		} else {
			e.stdout.Linef("Dropped %s, and freed %.1f MiB.", counts, float64(p.FreedBytes)/(1<<20))
		}
	})
}
