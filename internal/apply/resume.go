package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers"
	"github.com/state/state/planner"
)

// A leftover is what a host may still be doing for an apply that has died.
type leftover struct {
	ledger.Interruption
	hosts   []*ledger.Host
	storeID string
}

// AwaitLeftovers waits, within each step's own timeout, for the reboots and the commands of a drained machine that an
// earlier apply left under way. It belongs before the refresh: a host in the middle of an upgrade may well look done.
func AwaitLeftovers(ctx context.Context, store *db.Store, options Options) error {
	leftovers, err := db.Get(ctx, store, func(tx *db.Tx) []leftover { return readLeftovers(tx, options.Plan) })
	var waits errgroup.Group
	waits.SetLimit(observers.Parallelism(options.Parallel))
	var noticing sync.Mutex
	for _, l := range leftovers {
		notice := sync.OnceFunc(func() {
			noticing.Lock()
			defer noticing.Unlock()
			options.Notice("waiting for " + l.Unit.ID.String() + ", which an earlier apply left under way")
		})
		waits.Go(func() error {
			for _, h := range l.hosts {
				l.await(ctx, transport.NewHost(h.Endpoint), notice)
			}
			return nil
		})
	}
	_ = waits.Wait()
	return err
}

func readLeftovers(tx *db.Tx, plan planner.Options) (leftovers []leftover) {
	all := ledger.Interruptions(tx)
	if len(all) == 0 {
		return nil
	}
	reach, _ := planner.Reach(tx, plan) // planning gives the error
	storeID := db.One[string](tx.Query(`SELECT store_id FROM project`))
	for _, cut := range all {
		u := cut.Unit
		if u.Host == nil || !slices.Contains(reach, u.ID) || !plan.IncludeHeld && ledger.HoldOn(tx, u.Key) != nil {
			continue
		}
		l := leftover{Interruption: cut, hosts: []*ledger.Host{u.Host}, storeID: storeID}
		if u.Spec.Around() != nil {
			l.hosts = u.RunsOn(tx)
		}
		leftovers = append(leftovers, l)
	}
	return leftovers
}

// await gives up in silence. What is still wrong then shows in the refresh, or blocks its step.
func (l leftover) await(ctx context.Context, connection *transport.Host, notice func()) {
	defer connection.Close()
	u := l.Unit
	sudo := u.Spec.UsesSudo(connection.Sudo)
	if u.Boot == "" {
		deadline := l.BeganAt.Add(cmp.Or(u.Timeout, defaultTimeout))
		for {
			failure := connection.Ready(ctx, sudo, stepName(l.storeID, u))
			if failure == nil || failure.Cause != transport.Busy || !pauseBefore(ctx, deadline) {
				return
			}
			notice()
		}
	}
	// With its old boot id and all its services up, it has never begun to shut down.
	anyBoot := func(resource.Boot) bool { return true }
	deadline := l.BeganAt.Add(cmp.Or(u.Timeout, defaultRebootTimeout))
	if time.Now().Before(deadline) && awaitBoot(ctx, connection, sudo, time.Now(), anyBoot) != nil {
		notice()
		_ = awaitBoot(ctx, connection, sudo, deadline, anyBoot)
	}
}
