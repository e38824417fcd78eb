package main

import (
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
)

type statusCmd struct{}

func (statusCmd) Run(e *env) error {
	if err := e.openStore(); err != nil {
		return err
	}
	var status *report.Status
	if err := txn.Read(e.ctx, e.store, func(tx *txn.Tx) error { status = report.ReadStatus(tx, 5); return nil }); err != nil {
		return err
	}
	return e.report(status, func() { e.stdout.Status(status) })
}
