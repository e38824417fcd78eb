package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/state/state/internal/render"
)

type backupCmd struct {
	File  string `arg:"" help:"Where to write the copy."`
	Force bool   `help:"Replace the file if it exists."`
}

func (backupCmd) Help() string {
	return "Observers may go on writing meanwhile. The copy is a store: use it with --db, or restore it as docs/operating.md says."
}

func (c backupCmd) Run(e *env) error {
	if err := e.openStore(); err != nil {
		return err
	}
	if err := e.store.Backup(e.ctx, c.File, c.Force); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is: choose another name, or give --force", c.File)
	} else if err != nil {
		return err
	}
	return e.report(backupResult{c.File}, func() { e.stdout.Linef("Wrote %s.", render.Safe(c.File)) })
}

type backupResult struct {
	File string `json:"file"`
}
