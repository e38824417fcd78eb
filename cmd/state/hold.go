package main

import (
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type holdCmd struct {
	Subjects []string `arg:"" name:"subject" help:"A machine, a unit target, a cluster, an application as cluster/namespace/name, or a glob of those."`
	For      string   `required:"" placeholder:"DURATION" help:"How long, such as 4h or 2d."`
	Reason   string   `required:"" placeholder:"TEXT" help:"Why, for whoever meets the hold."`
}

func (holdCmd) Help() string {
	return `What is held is still observed, but isn't applied and raises no alert. Examples:

  state hold web2 --for 2d --reason 'disk swap'
  state hold edge/site@web1 --for 4h --reason 'hotfix, see the incident'
  state hold 'prod/argocd/shop-*' --for 30m --reason 'database migration'`
}

func (c holdCmd) Run(e *env) error {
	result, err := e.service.Hold(e.ctx, service.HoldOptions{Subjects: c.Subjects, For: c.For, Reason: c.Reason})
	if err != nil {
		return err
	}
	return e.report(result, func() { e.stdout.Held(result.Held, result.Holds[0].Until) })
}

type unholdCmd struct {
	Subjects []string `arg:"" name:"subject" help:"What the hold was set on, or a glob of that."`
}

func (unholdCmd) Help() string {
	return `The receivers are notified of what is still wrong there. Examples:

  state unhold web2
  state unhold '*'    # every hold`
}

func (c unholdCmd) Run(e *env) error {
	result, err := e.service.Unhold(e.ctx, c.Subjects)
	if err != nil {
		return err
	}
	return e.report(result, func() {
		for _, hold := range result.Holds {
			e.stdout.Linef("Lifted the hold on %s.", render.Safe(hold.Subject))
		}
	})
}
