// Package poll has the list of observers, and runs their jobs side by side.
package poll

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/host"
)

// Observers is the list that observe, status, metrics, doctor, prune and serve work from, in the order that they
// show it.
func Observers() []observers.Observer {
	return []observers.Observer{
		host.Observer{},
		facts.Observer{},
		cd.Observer{},
		advisories.Observer{},
	}
}

// Jobs returns those of some observers.
func Jobs(
	ctx context.Context, store *db.Store, request observers.Request, chosen ...observers.Observer,
) ([]observers.Job, error) {
	var jobs []observers.Job
	for _, observer := range chosen {
		its, err := observer.Jobs(ctx, store, request)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, its...)
	}
	return jobs, nil
}

// Run runs jobs side by side. One's error costs the others nothing.
func Run(ctx context.Context, jobs []observers.Job) (*Observation, []error) {
	reports := make([]observers.Report, len(jobs))
	errs := make([]error, len(jobs))
	var group sync.WaitGroup
	for stage := range observers.Last + 1 {
		for i, job := range jobs {
			if job.Stage == stage {
				group.Go(func() { reports[i], errs[i] = job.Poll(ctx) })
			}
		}
		group.Wait()
	}

	observation := &Observation{Clusters: []*cd.Report{}}
	var failures []error
	for i, report := range reports {
		if errs[i] != nil {
			failures = append(failures, errs[i])
		} else if report != nil {
			observation.add(report)
		}
	}
	return observation, failures
}

// An Observation is what the observers found in one go.
type Observation struct {
	Hosts    *host.Report        `json:"hosts"` // nil if they weren't asked
	Clusters []*cd.Report        `json:"clusters"`
	Facts    *facts.Report       `json:"facts,omitempty"`
	Others   []observers.Summary `json:"others,omitempty"` // of the observers that have no field of their own

	summaries []observers.Summary // of them all
}

func (o *Observation) add(report observers.Report) {
	o.summaries = append(o.summaries, report.Summary())
	switch report := report.(type) {
	case *host.Report:
		o.Hosts = report
	case *facts.Report:
		o.Facts = report
	case *cd.Report:
		o.Clusters = append(o.Clusters, report)
	default:
		o.Others = append(o.Others, report.Summary())
	}
}

// Include counts the runs of an earlier observation with these. Its facts stand unless these have their own.
func (o *Observation) Include(earlier *Observation) {
	o.summaries = slices.Concat(earlier.summaries, o.summaries)
	o.Facts = cmp.Or(o.Facts, earlier.Facts)
}

// Empty reports whether no run came to an end.
func (o *Observation) Empty() bool { return len(o.summaries) == 0 }

// Incomplete reports whether something that isn't held could not be observed.
func (o *Observation) Incomplete() bool {
	return slices.ContainsFunc(o.summaries, func(s observers.Summary) bool {
		return s.Outcome == ledger.OutcomeUnknown && !s.IsHeld
	})
}

// Failing reports whether something was seen to be wrong.
func (o *Observation) Failing() bool {
	return slices.ContainsFunc(o.summaries, func(s observers.Summary) bool { return s.Failing > 0 })
}

// BusyMachines returns those that were left to another run, in order.
func (o *Observation) BusyMachines() (busy []string) {
	if o.Hosts != nil {
		busy = append(busy, o.Hosts.Busy...)
	}
	if o.Facts != nil {
		busy = append(busy, o.Facts.Busy...)
	}
	slices.Sort(busy)
	return slices.Compact(busy)
}

// Runs returns the keys of the runs that it took.
func (o *Observation) Runs() []int64 {
	var runs []int64
	for _, summary := range o.summaries {
		runs = append(runs, summary.Run)
	}
	return runs
}

// Now observes for a command that needs the answer, and so doesn't leave it to another run.
func Now(
	ctx context.Context, store *db.Store, request observers.Request, chosen ...observers.Observer,
) (*Observation, error) {
	request.InPassing = true
	jobs, err := Jobs(ctx, store, request, chosen...)
	if err != nil {
		return nil, err
	}
	seen, errs := Run(ctx, jobs)
	return seen, errors.Join(errs...)
}
