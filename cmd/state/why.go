package main

import (
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
)

type whyCmd struct {
	ID    string   `arg:"" help:"The unit."`
	Words []string `arg:"" optional:"" name:"operation|target" help:"The plan, as for state plan."`
	selectionFlags
}

func (whyCmd) Help() string {
	return `Examples:

  state why edge/site@web1
  state why edge/run@web1 destroy schema`
}

func (c whyCmd) Run(e *env) error {
	options, err := c.options(c.Words)
	if err != nil {
		return err
	}
	if _, err := e.openProject(need{manifest: true}); err != nil {
		return err
	}
	var why *report.Why
	if err := txn.Read(e.ctx, e.store, func(tx *txn.Tx) (err error) { why, err = report.Explain(tx, c.ID, options); return err }); err != nil {
		return err
	}
	return e.report(why, func() { e.stdout.Why(why) })
}
