package service

import (
	"context"
	"errors"

	"github.com/state/state/db"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
)

// ObserveOptions say how to observe, and what to report of it.
type ObserveOptions struct {
	PollOptions
	Changes  bool // also read what these runs found different
	Outlines bool // also read the facts of each machine in brief

	units *UnitChoice // those whose checks are run, and whose facts are gathered first
	// occasion is InPassing where a unit that has yet to be checked is no news, since its check comes with another run.
	occasion notify.Occasion
}

// An ObserveResult is what was seen. It may come with an error, since one job's costs the others nothing.
type ObserveResult struct {
	Seen    *poll.Observation
	Changes []report.Change // nil unless they were asked for
	Busy    []error         // one for each job that left, since another run was at work on its subject

	BusyMachines []string         // those that were left to another run
	Outlines     []report.Outline // nil unless they were asked for
}

// ExitStatus has a failing check as found.
func (r *ObserveResult) ExitStatus() ExitStatus {
	leftSome := len(r.Busy)+len(r.BusyMachines) > 0
	sawPart := r.Seen.Facts != nil && r.Seen.Facts.Partial > 0
	return ExitStatus{Unseen: r.Seen.Incomplete(), Found: r.Seen.Failing(), Partial: leftSome || sawPart}
}

// Observe runs every observer that the manifest configures, or that has something to look at without one.
func (s *Service) Observe(ctx context.Context, options ObserveOptions) (*ObserveResult, error) {
	options.units = &UnitChoice{}
	return s.observe(ctx, openOptions{manifestOptional: true}, options, s.observers...)
}

// A UnitChoice selects units. The zero value is all of them.
type UnitChoice struct {
	Targets  []string
	Machines []string
	Tags     []string
}

// ObserveHosts runs the checks of some units.
func (s *Service) ObserveHosts(ctx context.Context, units UnitChoice, options ObserveOptions) (*ObserveResult, error) {
	observer := host.Observer{Targets: units.Targets, Machines: units.Machines, Tags: units.Tags}
	options.units = &units
	return s.observe(ctx, openOptions{}, options, observer)
}

// ObserveFacts gathers facts, due or not. It needs no manifest.
func (s *Service) ObserveFacts(
	ctx context.Context, choice facts.Choice, options ObserveOptions) (*ObserveResult, error,
) {
	options.occasion = notify.InPassing
	return s.observe(ctx, openOptions{manifestOptional: true}, options, facts.Observer{Choice: &choice})
}

// ObserveAdvisories reads them, due or not. Without a location, it takes the manifest's or else OSV's.
func (s *Service) ObserveAdvisories(ctx context.Context, from string, options ObserveOptions) (*ObserveResult, error) {
	options.occasion = notify.InPassing
	return s.observe(ctx, openOptions{manifestOptional: true}, options, advisories.Observer{Now: true, From: from})
}

// ObserveClusters lists the Applications of some clusters once.
func (s *Service) ObserveClusters(
	ctx context.Context, clusters ClusterChoice, options ObserveOptions,
) (*ObserveResult, error) {
	return s.observe(ctx, openOptions{manifestOptional: true}, options, s.observerOf(clusters))
}

func (s *Service) observe(
	ctx context.Context, opening openOptions, options ObserveOptions, chosen ...observers.Observer,
) (*ObserveResult, error) {
	defer s.notify(ctx, options.occasion)
	if err := s.openForRun(ctx, opening); err != nil {
		return nil, err
	}
	feed, err := newChangeFeed(ctx, s.store)
	if err != nil {
		return nil, err
	}
	seen, errs, err := s.pollAfterUsedFacts(ctx, options, chosen)
	if err != nil {
		return nil, err
	}
	result := &ObserveResult{Seen: seen}
	var failures []error
	for _, err := range errs {
		if errors.Is(err, observers.ErrBusy) {
			result.Busy = append(result.Busy, err)
		} else {
			failures = append(failures, err)
		}
	}

	if len(failures) == 0 && !seen.Empty() {
		s.warn(s.sender().Beat(ctx)...)
	}
	result.BusyMachines = seen.BusyMachines()

	if options.Outlines && seen.Facts != nil {
		read := func(tx *db.Tx) []report.Outline { return report.ReadOutlines(tx, seen.Facts.Run) }
		result.Outlines, err = db.Get(ctx, s.store, read)
		failures = append(failures, err)
	}
	if options.Changes {
		result.Changes, err = feed.next(ctx, seen.Runs()...)
		if err != nil {
			return nil, errors.Join(append(failures, err)...)
		}
	}
	return result, errors.Join(failures...)
}

// pollAfterUsedFacts also returns the errors of the jobs, which cost the other jobs nothing.
func (s *Service) pollAfterUsedFacts(
	ctx context.Context, options ObserveOptions, chosen []observers.Observer,
) (seen *poll.Observation, jobErrors []error, err error) {
	gathered := &poll.Observation{}
	if options.units != nil {
		request := s.request(options.PollOptions)
		request.Exclusive = true
		if gathered, err = s.gatherUsedFacts(ctx, request, *options.units); err != nil {
			return nil, nil, err
		}
	}
	jobs, err := s.exclusiveJobs(ctx, options.PollOptions, chosen...)
	if err != nil {
		return nil, nil, err
	}
	seen, jobErrors = poll.Run(ctx, jobs)
	if seen.Facts != nil {
		if err := s.loadWithNewFacts(ctx); err != nil {
			jobErrors = append(jobErrors, err)
		}
	}
	if options.units != nil && options.units.isAll() {
		seen.Include(gathered)
	}
	return seen, jobErrors, nil
}

// exclusiveJobs leave where another run is at work, so that runs from cron don't pile up.
func (s *Service) exclusiveJobs(
	ctx context.Context, options PollOptions, chosen ...observers.Observer,
) ([]observers.Job, error) {
	hasProject, err := s.hasProject(ctx)
	if err != nil {
		return nil, err
	}
	request := s.request(options)
	request.HasManifest = hasProject
	request.Exclusive = true
	return poll.Jobs(ctx, s.store, request, chosen...)
}

// PollOptions say how to observe, whatever is observed.
type PollOptions struct {
	Parallel int // how many machines at once

	// Progress, if set, is called as each machine's results are stored.
	Progress func(machinesDone, machines int)
}

// request is one for jobs that run beside any other run.
func (s *Service) request(options PollOptions) observers.Request {
	return observers.Request{Parallel: options.Parallel, Progress: options.Progress, Secrets: s.secrets}
}
