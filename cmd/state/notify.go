package main

import (
	"cmp"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type notifyCmd struct {
	Test bool `help:"Send each receiver a sample."`
}

func (notifyCmd) Help() string {
	return `observe, apply and serve do this by themselves. It exits 1 if a receiver fails. Examples:

  state notify --test
  state notify    # what a receiver has missed`
}

func (c notifyCmd) Run(e *env) error {
	e.stopOnSignal()
	result, err := e.service.Notify(e.ctx, service.NotifyOptions{Test: c.Test})
	if err != nil {
		return err
	}
	err = e.report(result, func() {
		for _, d := range result.Deliveries {
			outcome := "took " + render.Count(d.Messages, "message")
			if d.Failure != nil {
				outcome = "failed: " + *d.Failure
			}
			e.stdout.Linef("%s", render.Safe(d.Receiver+" "+outcome))
		}
	})
	return cmp.Or(err, exitFor(result.ExitStatus(), false))
}
