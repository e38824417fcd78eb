package host

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers"
)

// Observe runs the checks. Each machine's verdicts are stored as it finishes. A failing check, or a machine that can't
// be reached, is in the report and is no error.
//
// An exclusive run leaves each machine that another is checking to that one. It returns observers.ErrBusy if that is
// all of them, or the other has yet to start on them all.
func (o Observer) Observe(ctx context.Context, store *db.Store, request observers.Request) (*Report, error) {
	c := &checker{Observer: o, store: store, request: request}
	err := store.Read(ctx, func(tx *db.Tx) error {
		units, err := o.Units(tx)
		c.machines = byMachine(units)
		c.held = ledger.ReadHeld(tx)
		c.journals = ledger.ReadJournalSettings(tx)
		if c.journals != nil {
			c.machines = o.withJournalHosts(tx, c.machines)
		}
		c.machines = troubledLast(c.machines, ledger.TroubledHosts(tx))
		return err
	})
	if err != nil {
		return nil, err
	}
	if request.Exclusive {
		c.lock, err = lockSelection(store, o.subject(), c.machines)
		if err != nil {
			return nil, err
		}
		defer c.lock.end()
	}
	options := ledger.RunOptions{Kind: kind, Subject: o.subject(), Every: request.Every, InPassing: request.InPassing}
	return observers.Perform(ctx, store, options, func(run *ledger.Run) (*Report, error) { return c.run(ctx, run) })
}

// A checker makes one run.
type checker struct {
	Observer
	store    *db.Store
	request  observers.Request
	machines []*machine
	journals *ledger.JournalSettings
	held     ledger.Held
	lock     *selectionLock // nil unless the run is exclusive
	maxAge   time.Duration

	reporting sync.Mutex
	report    *Report
}

func (c *checker) run(ctx context.Context, run *ledger.Run) (*Report, error) {
	c.maxAge = run.MaxAge
	c.report = newReport(run.ID)
	err := c.checkAll(ctx)
	if err == nil {
		err = c.judgePolicies(ctx)
	}
	c.report.sort()
	run.Partial = !c.selectsAll() || len(c.report.Busy) > 0
	return c.report, err
}

func (c *checker) checkAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(observers.Parallelism(c.request.Parallel))
	for _, m := range c.machines {
		group.Go(func() error { return c.checkUnlessBusy(ctx, m) })
	}
	c.lock.end()
	return group.Wait()
}

// judgePolicies comes last, since a policy may ask about the other verdicts.
func (c *checker) judgePolicies(ctx context.Context) error {
	for _, m := range c.machines {
		if len(m.policies) == 0 {
			continue
		}
		judgements := Check(ctx, c.store, transport.NewHost(m.host.Endpoint), m.policies, c.request.Secrets)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := c.store.Write(ctx, func(tx *db.Tx) error {
			ledger.StoreVerdicts(tx, c.report.Run, m.policies, judgements)
			ledger.ExpectChecks(tx, m.policies, c.maxAge, c.selectsAll())
			return nil
		})
		if err != nil {
			return err
		}
		c.addUnits(m.policies, judgements)
	}
	return nil
}

func (c *checker) checkUnlessBusy(ctx context.Context, m *machine) error {
	if c.lock == nil {
		return c.check(ctx, m)
	}
	lock, err := c.lock.lockMachine(m)
	if errors.Is(err, observers.ErrBusy) {
		c.reporting.Lock()
		defer c.reporting.Unlock()
		c.report.Busy = append(c.report.Busy, m.host.Name)
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return c.check(ctx, m)
}

func (c *checker) check(ctx context.Context, m *machine) error {
	connection := transport.NewHost(m.host.Endpoint)
	journalFailure, err := c.takeInJournal(ctx, m, connection)
	m.setPoliciesAside()
	var judgements []resource.Judgement
	if err == nil && len(m.units) > 0 {
		c.chooseLists(m.units)
		judgements = Check(ctx, c.store, connection, m.units, c.request.Secrets)
	}
	c.pool().Put(connection)
	if err != nil || ctx.Err() != nil { // being stopped says nothing about the machine
		return cmp.Or(ctx.Err(), err)
	}
	if m.isIdle {
		return nil
	}

	err = c.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, c.report.Run, m.host, connection)
		ledger.StoreVerdicts(tx, c.report.Run, m.units, judgements)
		ledger.ExpectChecks(tx, m.units, c.maxAge, c.selectsAll())
		return nil
	})
	if err != nil {
		return err
	}

	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.report.Machines++
	c.addUnits(m.units, judgements)
	if _, unreachable := connection.Contact(); journalFailure != nil && (unreachable == nil || len(m.units) == 0) {
		c.report.addUnreadJournal(m.host.Name, journalFailure, c.request.InPassing &&
			c.held.Machine(m.host.Name) == nil)
	}
	if c.request.Progress != nil {
		c.request.Progress(c.report.Machines, len(c.machines))
	}
	return nil
}

// pool is nil where idle connections would pass the limit on those that are open at once.
func (c *checker) pool() *transport.Pool {
	if len(c.machines) > observers.Parallelism(c.request.Parallel) {
		return nil
	}
	return c.Pool
}

func (c *checker) chooseLists(units []*ledger.Unit) {
	for _, u := range units {
		if c.RefreshesLists && !c.Aside[u.Key] && c.held.Unit(u.ID) == nil {
			u.Lists = resource.RefreshLists
		}
	}
}
