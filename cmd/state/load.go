package main

import (
	"fmt"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type loadCmd struct {
	DryRun bool `help:"Say what would change, and store nothing."`
	Rename bool `help:"Accept another name, file or folder: it is the same project."`
	Strict bool `help:"Make an error of each warning, and of all that would load as unsupported."`
}

func (loadCmd) Help() string {
	return `observe, plan, apply, record and serve load by themselves when the manifest has changed. Examples:

  state load
  state load --strict --dry-run    # in CI: only validate, and fail on a warning`
}

func (c loadCmd) Run(e *env) error {
	result, err := e.service.Load(e.ctx, service.LoadOptions{DryRun: c.DryRun, Rename: c.Rename, Strict: c.Strict})
	if err != nil {
		return err
	}
	e.warn(result.Warnings...)
	return e.report(result, func() {
		units := render.Count(result.Units, "unit")
		counts := fmt.Sprintf("%d added, %d edited, %d moved, %d now ghosts, %d dropped",
			result.Added, result.Edited, result.Moved, result.Ghosted, result.Dropped)
		switch {
		case result.Unchanged:
			e.stdout.Linef("The manifest is unchanged: %s.", units)
		case result.DryRun:
			e.stdout.Linef("Would load %s: %s.", units, counts)
		default:
			e.stdout.Linef("Loaded %s: %s.", units, counts)
		}
	})
}
