package main

import (
	"cmp"
	"time"

	"github.com/state/state/internal/service"
)

type landedCmd struct {
	Revision string        `arg:"" help:"A commit, or with --repo any name for one."`
	Apps     []string      `arg:"" optional:"" name:"app" help:"Applications, as name or namespace/name, or globs."`
	Selector string        `short:"l" placeholder:"LABELS" help:"Only applications with these labels, as in team=shop,env!=dev."`
	Repo     string        `placeholder:"DIR" help:"A checkout, in which an ancestor of the live commit has landed too."`
	Wait     time.Duration `placeholder:"DURATION" help:"Keep looking for this long."`
	clusterFlags
}

func (landedCmd) Help() string {
	return `Exits 0 if in every app it is live, its sync has ended well, and the app is Healthy.
Exits 2 if not, and 3 if that can't be told, as when the cluster's controller has stopped.
Examples:

  state landed HEAD shop-api shop-web --repo . --wait 10m
  state landed HEAD 'shop-*' -l env=prod --repo .
  state landed HEAD shop-api --repo . --wait 10m --server https://state.example.com`
}

func (c landedCmd) Run(e *env) error {
	e.stopOnSignal()
	progress := waitProgress{env: e, printed: map[string]string{}}
	result, err := e.source.Landed(e.ctx, service.LandedOptions{
		Revision: c.Revision,
		Apps:     c.Apps,
		Selector: c.Selector,
		Repo:     c.Repo,
		Clusters: c.choice(),
		Wait:     c.Wait,
		OnWait:   progress.show,
	})
	e.stderr.Progress("")
	if err != nil {
		return err
	}
	e.warnOf(result.Seen)
	e.warn(result.Warnings...)
	err = e.report(result, func() { e.stdout.Landings(result.Applications) })
	return cmp.Or(err, exitFor(result.ExitStatus(), true))
}

// A waitProgress writes a line whenever an app's answer changes, since a CI job's log is no terminal.
type waitProgress struct {
	*env
	printed map[string]string
}

func (p waitProgress) show(sofar *service.LandedResult, left time.Duration) {
	p.stderr.Progress("")
	for i, landing := range sofar.Applications {
		app := landing.Cluster + "/" + landing.Namespace + "/" + landing.Name
		if p.printed[app] != landing.Detail {
			p.printed[app] = landing.Detail
			p.stderr.Landings(sofar.Applications[i : i+1])
		}
	}
	for _, cluster := range sofar.Seen.Clusters {
		if cluster.Detail != nil && p.printed[cluster.Cluster] != *cluster.Detail {
			p.printed[cluster.Cluster] = *cluster.Detail
			p.stderr.Observed(cluster)
		}
	}
	p.stderr.Progress("waiting for another " + left.Round(time.Second).String())
}
