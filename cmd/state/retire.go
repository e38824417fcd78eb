package main

import "github.com/state/state/internal/ui/render"

type retireCmd struct {
	Cluster string `arg:"" name:"name" help:"A cluster or a machine, as the store calls it, or the word advisories."`
}

func (retireCmd) Help() string {
	return `A cluster's applications are marked as gone. A machine that no manifest has leaves the views of facts.
Both keep their history, and observing one again brings it back. Examples:

  state retire prod-old    # a cluster
  state retire web3        # a machine that observe facts --host has named
  state retire advisories  # those that observe advisories has read`
}

func (c retireCmd) Run(e *env) error {
	result, err := e.service.Retire(e.ctx, c.Cluster)
	if err != nil {
		return err
	}
	return e.report(result, func() {
		if result.Advisories {
			e.stdout.Linef("Dropped the advisories.")
			return
		}
		if result.Machine != "" {
			e.stdout.Linef("Retired %s, but for what the manifest asks of it.", render.Safe(result.Machine))
			return
		}
		e.stdout.Linef("Retired %s, with %s.", render.Safe(result.Cluster), render.Count(result.Gone, "application"))
	})
}
