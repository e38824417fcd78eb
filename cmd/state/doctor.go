package main

import "cmp"

type doctorCmd struct{}

func (doctorCmd) Help() string {
	return `It says how to fix each fault that it finds, and then exits 1. Example:

  state -C /srv/infra doctor`
}

func (doctorCmd) Run(e *env) error {
	diagnosis := e.service.Doctor(e.ctx)
	err := e.report(diagnosis, func() { e.stdout.Findings(diagnosis) })
	return cmp.Or(err, exitFor(diagnosis.ExitStatus(), false))
}
