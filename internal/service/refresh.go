package service

import (
	"context"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
	"github.com/state/state/planner"
)

// refresh observes what a plan could select, if the options ask for that. It reports whether something went unseen.
func (s *Service) refresh(ctx context.Context, selection planner.Options, options PlanOptions) (bool, error) {
	if s.manifestPath != "" {
		if err := load.RefuseFormerMachines(ctx, s.store, s.manifestPath, selection.Machines); err != nil {
			return false, err
		}
	}
	if !options.Refresh {
		return false, nil
	}
	units := UnitChoice{Targets: selection.Targets, Machines: selection.Machines, Tags: selection.Tags}
	gathered, err := s.gatherUsedFacts(ctx, s.request(options.PollOptions), units)
	if err != nil {
		return false, err
	}
	seen, err := s.observeReach(ctx, selection, options)
	if err != nil {
		return false, err
	}
	if units.isAll() { // otherwise a machine that couldn't be seen counts only through the units that were chosen
		seen.Include(gathered)
	}
	if s.manifestPath != "" {
		if err := load.RecallStrays(ctx, s.store, s.manifestPath, s.implicitLoad()); err != nil {
			return false, err
		}
	}
	if options.OnRefreshed != nil {
		options.OnRefreshed(seen)
	}
	return seen.Incomplete(), nil
}

func (s *Service) observeReach(
	ctx context.Context, plan planner.Options, options PlanOptions,
) (*poll.Observation, error) {
	units := host.Observer{FindsStrays: true, RefreshesLists: options.refreshesLists, Pool: options.pool}
	units.Machines = plan.Machines
	units.Tags = plan.Tags
	if bounds := slices.Concat(plan.Targets, plan.Machines, plan.Tags); len(bounds) > 0 {
		units.Subject = resource.OneLine("plan " + strings.Join(bounds, " "))
	}
	isWhole := len(plan.Targets)+len(plan.Tags) == 0
	err := s.store.Read(ctx, func(tx *db.Tx) (err error) {
		if isWhole {
			units.Aside, err = planner.Aside(tx, plan)
			return err
		}
		reach, err := planner.Reach(tx, plan)
		units.Keys = ledger.KeysByID(tx, reach)
		return err
	})
	if err != nil || !isWhole && len(units.Keys) == 0 {
		return &poll.Observation{}, err
	}
	return poll.Units(ctx, s.store, s.request(options.PollOptions), units)
}
