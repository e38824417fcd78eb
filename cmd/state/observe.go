package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/observers/poll"
)

type observeCmd struct {
	Changes  bool `help:"Print only what this run found different."`
	ExitCode bool `help:"Exit 2 if a check failed."`
	Verbose  bool `short:"v" help:"Also list the checks that pass, and each machine's facts in brief."`
	Parallel int  `default:"${parallel}" placeholder:"N" help:"How many machines at once."`

	All   observeAllCmd   `cmd:"" default:"1" help:"Observe all that the manifest names, or without one at the current cluster. This is the default."`
	Hosts observeHostsCmd `cmd:"" help:"Run the manifest's checks and store their results."`
	Facts observeFactsCmd `cmd:"" help:"Store what machines have: packages, users, keys, listeners and more."`
	CD    observeCDCmd    `cmd:"" name:"cd" help:"Store CD Applications and their history."`

	Advisories observeAdvisoriesCmd `cmd:"" help:"Store security advisories, and match them with the machines' packages."`
}

func (*observeCmd) Help() string {
	return `It only reads. It skips a machine or a cluster on which an earlier run is still at work. Examples:

  state observe
  state observe hosts edge --machine web1
  state observe --changes    # in a crontab: mail only when something changed`
}

type observeAllCmd struct{}

func (observeAllCmd) Help() string {
	return `Example:

  state observe --changes    # the word "all" may be left out`
}

func (observeAllCmd) Run(e *env, c *observeCmd) error {
	e.stopOnSignal()
	result, err := e.service.Observe(e.ctx, c.options(e))
	return c.finish(e, result, err)
}

type boundaryFlags struct {
	Machine []string `placeholder:"NAME" help:"Only units on these machines: a name, a glob, role:NAME, or one of those after & or !. May be repeated."`
	Tag     []string `placeholder:"NAME" help:"Only units with this tag. May be repeated."`
}

type observeHostsCmd struct {
	Targets []string `arg:"" optional:"" name:"target" help:"Ids, paths or globs. A composite stands for the units beneath it."`
	boundaryFlags
}

func (observeHostsCmd) Help() string {
	return `Examples:

  state observe hosts --exit-code
  state observe hosts edge --machine web1 --verbose`
}

func (h observeHostsCmd) Run(e *env, c *observeCmd) error {
	e.stopOnSignal()
	units := service.UnitChoice{Targets: h.Targets, Machines: h.Machine, Tags: h.Tag}
	result, err := e.service.ObserveHosts(e.ctx, units, c.options(e))
	return c.finish(e, result, err)
}

func (c *observeCmd) options(e *env) service.ObserveOptions {
	return service.ObserveOptions{PollOptions: e.pollOptions(c.Parallel), Changes: c.Changes, Outlines: c.Verbose}
}

func (e *env) pollOptions(parallel int) service.PollOptions {
	return service.PollOptions{
		Parallel: parallel,
		Progress: func(done, all int) {
			e.stderr.Progress(fmt.Sprintf("checking: %d of %d machines done", done, all))
		},
	}
}

// finish prints what was seen, even if some observer has failed.
func (c *observeCmd) finish(e *env, result *service.ObserveResult, failure error) error {
	e.stderr.Progress("")
	if result == nil {
		return failure
	}
	for _, busy := range result.Busy {
		e.noteBusy(busy)
	}
	if machines := result.BusyMachines; len(machines) > 0 {
		e.stderr.Linef("note: another run is still at work on %s, so this one left that to it",
			render.Safe(strings.Join(machines, ", ")))
	}
	var printing error
	switch {
	case c.Changes:
		printing = printChanges(e, result.Changes)
	case failure == nil || !result.Seen.Empty():
		printing = e.report(result.Seen, func() { c.printSeen(e, result) })
		e.warnOf(result.Seen)
	}
	return cmp.Or(errors.Join(failure, printing), exitFor(result.ExitStatus(), c.ExitCode))
}

func (e *env) noteBusy(busy error) { e.stderr.Linef("note: %v, so this one leaves", busy) }

func printChanges(e *env, changes []report.Change) error {
	if len(changes) > 0 {
		e.flushHeld() // they are what was asked for, --quiet or not
	}
	return e.report(changes, func() { e.stdout.Changes(changes) })
}

// printSeen leaves a cluster that could not be observed to warnOf.
func (c *observeCmd) printSeen(e *env, result *service.ObserveResult) {
	seen := result.Seen
	if seen.Hosts != nil {
		e.stdout.Hosts(seen.Hosts, c.Verbose)
	}
	if seen.Facts != nil {
		e.stdout.Outlines(result.Outlines)
		e.stdout.Facts(seen.Facts)
	}
	for _, cluster := range seen.Clusters {
		if cluster.Outcome != ledger.OutcomeUnknown || cluster.Held {
			e.stdout.Observed(cluster)
		}
	}
	for _, other := range seen.Others {
		e.stdout.Observed(other)
	}
}

func (e *env) warnOf(seen *poll.Observation) {
	if seen.Hosts != nil {
		e.warn(seen.Hosts.Warnings...)
	}
	for _, cluster := range seen.Clusters {
		e.warn(cluster.Warnings...)
		if cluster.Outcome == ledger.OutcomeUnknown && !cluster.Held {
			e.stderr.Observed(cluster)
		}
	}
	for _, other := range seen.Others {
		e.warn(other.Warnings...)
	}
}
