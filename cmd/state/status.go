package main

import (
	"cmp"

	"github.com/state/state/internal/service"
)

type statusCmd struct {
	ExitCode bool `help:"Exit 3 if anything can't be seen, and otherwise 2 if there is a problem."`
}

func (statusCmd) Help() string {
	return `It touches no host, and shows the root causes among the rows of the view problems. Examples:

  state status
  state status --exit-code --quiet    # in a crontab or a monitor: silent while all is well`
}

func (c statusCmd) Run(e *env) error {
	result, err := e.source.Status(e.ctx, service.StatusOptions{Limit: 5, NoLists: e.Format != "json"})
	if err != nil {
		return err
	}
	err = e.report(result.Status, func() { e.stdout.Status(result.Status) })
	if !c.ExitCode {
		return err
	}
	return cmp.Or(err, exitFor(result.ExitStatus(), true))
}
