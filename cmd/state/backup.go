package main

import (
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type backupCmd struct {
	File  string `arg:"" help:"Where to write the copy."`
	Force bool   `help:"Replace the file if it exists."`
}

func (backupCmd) Help() string {
	return `Other commands may go on writing meanwhile. The copy is a store, which --db can read. Examples:

  state backup /var/backups/state.db --force
  state --db /var/backups/state.db status`
}

func (c backupCmd) Run(e *env) error {
	e.stopOnSignal()
	result, err := e.service.Backup(e.ctx, service.BackupOptions{File: c.File, Force: c.Force})
	if err != nil {
		return err
	}
	return e.report(result, func() { e.stdout.Linef("Wrote %s.", render.Safe(result.File)) })
}
