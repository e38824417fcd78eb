package main

import (
	"fmt"

	"github.com/state/state/internal/load"
	"github.com/state/state/internal/render"
	"github.com/state/state/internal/txn"
)

type loadCmd struct {
	DryRun bool `help:"Say what would change, and store nothing."`
	Rename bool `help:"Accept another name: it is the same project."`
}

func (loadCmd) Help() string {
	return "observe, plan, apply, record and serve load by themselves when the manifest has changed."
}

func (c loadCmd) Run(e *env) error {
	p, err := e.locate()
	if err != nil {
		return err
	}
	if p.manifest == "" {
		return errNoManifest
	}
	result, err := e.load(p, load.Options{DryRun: c.DryRun, Rename: c.Rename}, false)
	if err == nil && result.Unchanged {
		err = txn.Read(e.ctx, e.store, func(tx *txn.Tx) error {
			tx.Query(`SELECT count(*) FROM state WHERE NOT ghost`).First(&result.Units)
			return nil
		})
	}
	if err != nil {
		return err
	}
	e.warn(result.Warnings...)
	return e.report(result, func() {
		units := render.Count(result.Units, "unit")
		counts := fmt.Sprintf("%d added, %d edited, %d moved, %d now ghosts, %d dropped", result.Added, result.Edited, result.Moved, result.Ghosted, result.Dropped)
		switch {
		case result.Unchanged:
			e.stdout.Linef("The manifest is unchanged: %s.", units)
		case c.DryRun:
			e.stdout.Linef("Would load %s: %s.", units, counts)
		default:
			e.stdout.Linef("Loaded %s: %s.", units, counts)
		}
	})
}
