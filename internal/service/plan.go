package service

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/notify"
	"github.com/state/state/observers/poll"
	"github.com/state/state/planner"
)

// PlanOptions say what to plan.
type PlanOptions struct {
	Request PlanRequest
	Diff    bool // also say what each step would change

	// Refresh first observes what the plan could select. Without it, planning touches no host.
	Refresh bool
	PollOptions
	OnRefreshed func(*poll.Observation) // if set, is given what that saw

	refreshesLists bool            // of packages, which only an apply may
	pool           *transport.Pool // keeps the connections for an apply
}

// A PlanResult is a plan, and for a preview what its unit would do.
type PlanResult struct {
	apply.PlanWithPreview
	refreshIncomplete bool
}

// ExitStatus has a step as found, and is partial if a unit that the plan could select can't be seen.
func (r *PlanResult) ExitStatus() ExitStatus {
	fileUnreadable := r.Preview != nil && r.Preview.DiffError != nil ||
		slices.ContainsFunc(r.Diffs, func(d apply.Diff) bool { return d.Error != nil })
	return ExitStatus{
		Unseen:  r.refreshIncomplete || fileUnreadable,
		Partial: r.Knowledge.Unseen > 0,
		Found:   len(r.Phases) > 0,
	}
}

// Plan says what would be done, and why.
func (s *Service) Plan(ctx context.Context, options PlanOptions) (*PlanResult, error) {
	return s.plan(ctx, options, options.Refresh)
}

// plan reads the host's file for a preview if askHost is set.
func (s *Service) plan(ctx context.Context, options PlanOptions, askHost bool) (*PlanResult, error) {
	selection, incomplete, err := s.prepareToPlan(ctx, options)
	if err != nil {
		return nil, err
	}
	result := &PlanResult{refreshIncomplete: incomplete}
	err = s.store.Read(ctx, func(tx *db.Tx) (err error) {
		result.Plan, err = planner.Build(tx, selection)
		return err
	})
	if err != nil {
		return nil, err
	}
	if options.Diff {
		result.Diffs, err = s.diffs(ctx, result.Plan, options)
		if err != nil {
			return nil, err
		}
	}
	previewOptions := apply.PreviewOptions{AskHost: askHost, Secrets: s.secrets}
	result.Preview, err = apply.PreviewOf(ctx, s.store, result.Plan, previewOptions)
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (s *Service) diffs(ctx context.Context, plan *planner.Plan, options PlanOptions) ([]apply.Diff, error) {
	how := apply.PreviewOptions{AskHost: options.Refresh, Parallel: options.Parallel, Secrets: s.secrets}
	return apply.DiffsOf(ctx, s.store, plan, how)
}

// A PlanSQL is the statement that gives a plan's steps.
type PlanSQL struct {
	SQL               string `json:"sql"`
	refreshIncomplete bool
}

// ExitStatus has nothing as found, since the statement wasn't run.
func (r *PlanSQL) ExitStatus() ExitStatus { return ExitStatus{Unseen: r.refreshIncomplete} }

// PlanSQL returns the SQL that Plan would run.
func (s *Service) PlanSQL(ctx context.Context, options PlanOptions) (*PlanSQL, error) {
	selection, incomplete, err := s.prepareToPlan(ctx, options)
	if err != nil {
		return nil, err
	}
	result := &PlanSQL{refreshIncomplete: incomplete}
	err = s.store.Read(ctx, func(tx *db.Tx) (err error) {
		result.SQL, err = planner.SQL(tx, selection)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// prepareToPlan checks the request, opens the project, and refreshes if it is to.
func (s *Service) prepareToPlan(
	ctx context.Context, options PlanOptions,
) (selection planner.Options, incomplete bool, err error) {
	selection, err = options.Request.resolve()
	if err != nil {
		return selection, false, err
	}
	open := s.open
	if options.Refresh {
		open = s.openDespiteOldFacts
		defer s.notify(ctx, notify.InPassing)
	}
	if err := open(ctx, openOptions{}); err != nil {
		return selection, false, err
	}
	incomplete, err = s.refresh(ctx, selection, options)
	return selection, incomplete, err
}
