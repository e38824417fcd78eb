package main

import (
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type recordCmd struct {
	Outcome string   `arg:"" enum:"deployed,failed,destroyed" help:"deployed, failed or destroyed."`
	Targets []string `arg:"" name:"target" help:"Ids, paths or globs. A composite stands for the units beneath it."`
	Reason  string   `placeholder:"TEXT" help:"Why, for the view runs."`
}

func (recordCmd) Help() string {
	return `Examples:

  ansible-playbook web.yml && state record deployed '*@web1'
  state record destroyed '*@old-db'    # a machine that is gone`
}

func (c recordCmd) Run(e *env) error {
	options := service.RecordOptions{Outcome: ledger.Reported(c.Outcome), Targets: c.Targets, Reason: c.Reason}
	result, err := e.service.Record(e.ctx, options)
	if err != nil {
		return err
	}
	return e.report(result, func() {
		e.stdout.Linef("Recorded %s as %s.", render.Count(len(result.Units), "unit"), result.Outcome)
	})
}
