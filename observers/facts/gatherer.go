package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
	"github.com/state/state/observers/host"
)

// A gatherer makes one run.
type gatherer struct {
	store   *db.Store
	request observers.Request
	config  manifest.Facts // the zero value if the manifest has none

	sudo     *bool // overrides each machine's
	maxAge   time.Duration
	machines int
	held     ledger.Held

	reportMu sync.Mutex
	report   *Report
}

// observe makes no run where there is nothing to gather.
func (g *gatherer) observe(ctx context.Context, o Observer) (*Report, error) {
	targets, err := g.targets(ctx, o)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	if g.held, err = db.Get(ctx, g.store, ledger.ReadHeld); err != nil {
		return nil, err
	}
	g.machines = len(targets)
	g.sudo = g.config.Sudo
	if o.Choice != nil && o.Choice.Sudo {
		g.sudo = new(true)
	}
	options := ledger.RunOptions{Kind: runKind, Subject: o.subject(), InPassing: g.request.InPassing}
	options.Every = max(g.config.Every, g.request.Every)
	return observers.Perform(ctx, g.store, options, func(run *ledger.Run) (*Report, error) {
		g.maxAge = run.MaxAge
		g.report = newReport(run.ID)
		run.Partial = true // what isn't due is left out, so this run alone doesn't show that all is seen
		err := g.gatherAll(ctx, targets)
		g.report.sort()
		if err == nil && (o.Choice != nil || g.request.Scheduled) { // otherwise the hosts' checks come next
			g.report.FailingPolicies, err = host.JudgePoliciesAgain(ctx, g.store, run.ID, g.request.Secrets)
		}
		return g.report, err
	})
}

func (g *gatherer) gatherAll(ctx context.Context, targets []target) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(observers.Parallelism(g.request.Parallel))
	for _, t := range targets {
		group.Go(func() error { return g.gatherLocked(ctx, t) })
	}
	return group.Wait()
}

// gatherLocked keeps two runs off one machine, since the older listing could be stored last.
func (g *gatherer) gatherLocked(ctx context.Context, t target) error {
	name := fmt.Sprint(runKind, " of ", t.host.Name)
	lock, err := g.store.TryLock(name)
	switch {
	case !errors.Is(err, db.ErrLocked):
	case g.request.Exclusive:
		g.reportMu.Lock()
		defer g.reportMu.Unlock()
		g.report.Busy = append(g.report.Busy, t.host.Name)
		return nil
	default:
		lock, err = g.store.Lock(ctx, name)
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return g.gather(ctx, t)
}

func (g *gatherer) gather(ctx context.Context, t target) error {
	request := fact.Request{Kinds: t.kinds, Settings: g.config.Settings, Secrets: g.request.Secrets}
	var err error
	request.Digests, err = db.Get(ctx, g.store, func(tx *db.Tx) map[string]string {
		digests := map[string]string{}
		if tx.Query(`SELECT 1 FROM fact_machine WHERE name = ? AND retired_at`, t.host.Name).Exists() {
			return nil // it starts again
		}
		for kind, p := range readPolls(tx, t.host.Name) {
			digests[kind] = p.Digest
		}
		return digests
	})
	if err != nil {
		return err
	}
	connection := transport.NewHost(t.host.Endpoint)
	if len(request.Settings.Custom) > 0 {
		request.Unmaskable = host.Unmaskable(ctx, g.store, connection, t.host.Name, request.Secrets)
	}
	connection.Sudo = *cmp.Or(g.sudo, &connection.Sudo)
	listings := fact.Gather(ctx, connection, request)
	connection.Close()
	if ctx.Err() != nil { // being stopped says nothing about the machine
		return ctx.Err()
	}

	v := &visit{run: g.report.Run, machine: t.host.Name, settings: g.config.Settings, maxAge: g.maxAge}
	_, unreachable := connection.Contact()
	v.unreachable = unreachable != nil
	err = g.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, v.run, t.host, connection)
		v.store(tx, listings)
		return nil
	})
	if err != nil {
		return err
	}

	g.reportMu.Lock()
	defer g.reportMu.Unlock()
	g.report.add(v, g.held.Machine(v.machine) != nil)
	if g.request.Progress != nil {
		g.request.Progress(g.report.Machines, g.machines)
	}
	return nil
}
