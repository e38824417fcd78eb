package service

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/notify"
	"github.com/state/state/planner"
)

// ApplyOptions say what to apply, and how.
type ApplyOptions struct {
	PlanOptions
	Force  bool    // run steps without checking first
	Serial *string // how many machines at a time, each batch to its end: a number, a percentage, or a list

	Expect     *string // the digest that the plan must have
	AllowOlder bool    // than the commit that a machine's journal is stamped with
	Reason     string

	// Confirm, if set, is shown the plan before any of it runs, and its error ends the apply. changes is false for a
	// plan that has no steps, or only checks. It isn't called for a preview.
	Confirm func(plan *planner.Plan, changes bool) error

	// OnStep, if set, is called as each step starts and ends, one call at a time.
	OnStep func(apply.Result)

	// OnNotice, if set, is given why the apply is held up, between calls of OnStep.
	OnNotice func(text string)
}

// An ApplyResult has a Preview for that operation, and otherwise a Summary. It may come with an error, if the run
// was cut short.
type ApplyResult struct {
	Preview  *PlanResult
	Summary  *apply.Summary
	Warnings []string // those of the summary that the plan didn't have

	leftUnseen bool // some unit that the plan could select
}

// ExitStatus is failed if a step failed, and unseen if what couldn't be observed held one up or may hide one.
func (r *ApplyResult) ExitStatus() ExitStatus {
	if r.Preview != nil {
		return ExitStatus{Unseen: r.Preview.ExitStatus().Unseen}
	}
	outcome := r.Summary.Outcome()
	return ExitStatus{
		Failed: outcome == ledger.OutcomeFailed,
		Unseen: outcome == ledger.OutcomeUnknown || r.leftUnseen,
	}
}

// Apply plans, has the plan confirmed, and runs it. A step that fails is in the result, and is no error.
func (s *Service) Apply(ctx context.Context, options ApplyOptions) (*ApplyResult, error) {
	selection, err := options.resolve()
	if err != nil {
		return nil, err
	}
	if selection.Operation == planner.Preview {
		return s.preview(ctx, options.PlanOptions)
	}
	defer s.notify(ctx, notify.InPassing)
	if err := s.openForRun(ctx, openOptions{durable: true}); err != nil {
		return nil, err
	}
	onlyChecks := selection.Operation == planner.Refresh
	if !onlyChecks {
		lock, err := s.lockForChanges(ctx)
		if err != nil {
			return nil, err
		}
		defer lock.Release()
	}
	options.Refresh = options.Refresh && !onlyChecks // its steps are that
	options.pool = &transport.Pool{}
	defer options.pool.Close()
	work, incomplete, err := s.refreshAndPrepare(ctx, selection, options)
	if err != nil {
		return nil, err
	}
	if err := options.confirm(work.Plan, !onlyChecks && len(work.Plan.Phases) > 0); err != nil {
		return nil, err
	}
	summary, err := work.Run(ctx, options.reportStep)
	if summary == nil {
		return nil, err
	}
	mayHaveGaps := (incomplete || !options.Refresh || selection.IncludeHeld) && work.Plan.Knowledge.Unseen > 0
	if err == nil && ctx.Err() == nil && mayHaveGaps { // its steps may have closed them
		incomplete, err = db.Get(ctx, s.store, work.Plan.StillUnseen)
	}
	newWarnings := summary.Warnings[len(work.Plan.Warnings):]
	return &ApplyResult{Summary: summary, Warnings: newWarnings, leftUnseen: incomplete}, err
}

// lockForChanges makes this the store's one apply, if the project may be applied.
func (s *Service) lockForChanges(ctx context.Context) (*db.Lock, error) {
	if err := load.CheckPolicies(ctx, s.store); err != nil {
		return nil, err
	}
	lock, err := apply.Lock(s.store)
	if err != nil || s.manifestPath == "" {
		return lock, err
	}
	if err := load.PlaceJournal(ctx, s.store, s.manifestPath); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

func (s *Service) preview(ctx context.Context, options PlanOptions) (*ApplyResult, error) {
	const askHost = true
	preview, err := s.plan(ctx, options, askHost)
	if err != nil {
		return nil, err
	}
	return &ApplyResult{Preview: preview}, nil
}

// refreshAndPrepare also reports whether the refresh left something unseen.
func (s *Service) refreshAndPrepare(
	ctx context.Context, selection planner.Options, options ApplyOptions,
) (work *apply.Work, incomplete bool, err error) {
	review, err := s.findReviewed(ctx, selection, options)
	if err != nil {
		return nil, false, err
	}
	if selection.Operation != planner.Refresh {
		waiting := apply.Options{Plan: selection, Parallel: options.Parallel, Notice: options.notice}
		if err := apply.AwaitLeftovers(ctx, s.store, waiting); err != nil {
			return nil, false, err
		}
	}
	options.refreshesLists = selection.Operation == planner.Update
	if incomplete, err = s.refresh(ctx, selection, options.PlanOptions); err != nil {
		return nil, false, err
	}
	if work, err = s.prepare(ctx, selection, options); err != nil {
		return nil, false, err
	}
	return work, incomplete, review.admit(work)
}

func (s *Service) prepare(ctx context.Context, selection planner.Options, options ApplyOptions) (*apply.Work, error) {
	work := apply.Options{
		Plan:         selection,
		Force:        options.Force,
		Parallel:     options.Parallel,
		Secrets:      s.secrets,
		Pool:         options.pool,
		Checkout:     s.checkout(ctx),
		ManifestName: filepath.Base(s.manifestPath),
		Reason:       s.secrets.Mask(options.Reason),
		AllowOlder:   options.AllowOlder,
		Notice:       options.OnNotice,
	}
	if options.Serial != nil {
		work.Serial = *options.Serial
	}
	return apply.Prepare(ctx, s.store, work)
}

func (o ApplyOptions) resolve() (planner.Options, error) {
	selection, err := o.Request.resolve()
	switch {
	case err != nil:
	case o.Expect != nil && strings.TrimSpace(*o.Expect) == "": // an unset variable must not mean any plan
		err = EmptyValue("--expect")
	case o.Serial != nil:
		err = apply.ValidateSerial(*o.Serial)
	}
	return selection, err
}

func (o ApplyOptions) confirm(plan *planner.Plan, changes bool) error {
	if o.Confirm == nil {
		return nil
	}
	return o.Confirm(plan, changes)
}

func (o ApplyOptions) reportStep(step apply.Result) {
	if o.OnStep != nil {
		o.OnStep(step)
	}
}

func (o ApplyOptions) notice(text string) {
	if o.OnNotice != nil {
		o.OnNotice(text)
	}
}
