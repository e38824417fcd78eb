package main

import (
	"github.com/state/state/internal/render"
	"github.com/state/state/observers/cd"
)

type retireCmd struct {
	Cluster string `arg:"" help:"Its name in the store."`
}

func (retireCmd) Help() string {
	return "Its applications are marked as gone, and keep their history. Observing it again brings it back."
}

func (c retireCmd) Run(e *env) error {
	if _, err := e.openProject(need{}); err != nil {
		return err
	}
	gone, err := cd.Retire(e.ctx, e.store, c.Cluster)
	if err != nil {
		return err
	}
	return e.report(retireResult{c.Cluster, gone}, func() {
		e.stdout.Linef("Retired %s, with %s.", render.Safe(c.Cluster), render.Count(gone, "application"))
	})
}

type retireResult struct {
	Cluster string `json:"cluster"`
	Gone    int    `json:"gone"`
}
