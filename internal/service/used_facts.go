package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/observers"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/poll"
)

// gatherUsedFacts gathers anew the facts that some machines' templates and conditions use, and loads the manifest with
// them. That may show a need for those of further machines, so it goes on until there are none.
func (s *Service) gatherUsedFacts(
	ctx context.Context, request observers.Request, units UnitChoice,
) (*poll.Observation, error) {
	all := &poll.Observation{}
	tried := map[string]bool{}
	machines, err := db.Get(ctx, s.store, units.machines)
	if err != nil {
		return nil, err
	}
	request.Progress = nil // that is for the checks, which come next
	for s.loadsManifest() {
		used, err := db.Get(ctx, s.store, func(tx *db.Tx) []string { return facts.UsedBy(tx, machines) })
		used = slices.DeleteFunc(used, func(machine string) bool { return tried[machine] })
		if err != nil || len(used) == 0 {
			return all, err
		}
		for _, machine := range used {
			tried[machine] = true
		}
		seen, err := poll.Now(ctx, s.store, request, facts.Observer{Used: used})
		if err != nil {
			return nil, err
		}
		all.Include(seen)
		if err := s.loadWithNewFacts(ctx); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// openDespiteOldFacts gathers anew the facts with which the manifest fails to load, and tries once more. Otherwise
// nothing but an edit could end an error that they have caused.
func (s *Service) openDespiteOldFacts(ctx context.Context, options openOptions) error {
	options.observes = true
	err := s.open(ctx, options)
	failure, hadFacts := errors.AsType[*load.ErrorWithFacts](err)
	if !hadFacts {
		return err
	}
	if _, err := poll.Now(ctx, s.store, s.request(PollOptions{}), facts.Observer{Used: failure.Machines}); err != nil {
		return errors.Join(failure, err)
	}
	return s.open(ctx, options)
}

func (s *Service) loadsManifest() bool { return s.manifestPath != "" && !s.asStored }

// loadWithNewFacts loads again if the manifest uses facts. Its warnings were given when the project was opened.
func (s *Service) loadWithNewFacts(ctx context.Context) error {
	used, err := db.Get(ctx, s.store, func(tx *db.Tx) []string { return facts.UsedBy(tx, nil) })
	if err != nil || len(used) == 0 || !s.loadsManifest() {
		return err
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	_, err = load.Load(ctx, s.store, s.manifestPath, s.implicitLoad())
	return err
}

// machines are those that a choice is bounded to, or nil for all.
func (c UnitChoice) machines(tx *db.Tx) []string {
	if names, err := ledger.SelectMachines(tx, c.Machines); err == nil && len(names) > 0 {
		return names
	}
	if len(c.Machines) > 0 { // choosing the units gives the error
		return c.Machines
	}
	var machines []string
	for _, target := range c.Targets {
		machine := ledger.UnitID(target).Machine()
		if machine == "" || strings.ContainsAny(machine, "*?[") {
			return nil
		}
		machines = append(machines, machine)
	}
	return machines
}

func (c UnitChoice) isAll() bool { return len(c.Targets)+len(c.Machines)+len(c.Tags) == 0 }
