package main

import (
	"slices"

	"github.com/state/state/internal/upkeep"
)

type doctorCmd struct{}

func (doctorCmd) Help() string { return "Exits 1 if it finds a problem, and gives the cure for each." }

func (doctorCmd) Run(e *env) error {
	p, err := e.locate()
	if err != nil {
		return err
	}
	findings := upkeep.Diagnose(e.ctx, p.store, p.manifest)
	if err := e.report(findings, func() { e.stdout.Findings(findings) }); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, func(f upkeep.Finding) bool { return !f.OK }) {
		return exitError
	}
	return nil
}
