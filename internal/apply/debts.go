package apply

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// announceDebts writes to the journals of other machines the runs that the steps are about to make owed there. It
// blocks a step if one refuses, and returns the others. A machine that can't be reached holds nothing up: the store
// keeps the debt, and syncs it later.
func (g group) announceDebts(ctx context.Context) (cleared group, err error) {
	leader := g[0]
	if leader.journals == nil {
		return g, nil
	}
	unannounced, err := db.Get(ctx, leader.store, g.readDebtorsElsewhere)
	if err != nil || len(unannounced) == 0 {
		return g, err
	}
	refusal := leader.visitDebtors(ctx, unannounced)
	switch {
	case refusal == nil && leader.enterJournal(ctx):
		return g, nil
	case len(g) == 1 && refusal != nil:
		leader.end(Blocked, leader.oneLine(refusal.Error()))
	case len(g) > 1: // they are run alone, so that only those which it concerns are blocked
		leader.debtorsElsewhere = nil
	}
	return nil, nil
}

// readDebtorsElsewhere sets the leader's, and returns by machine those whose journals have yet to hear of a debt.
// That spares a visit for each further trigger, since a debt stays in the journal until we pay it.
func (g group) readDebtorsElsewhere(tx *db.Tx) map[*ledger.Host][]*ledger.Unit {
	leader := g[0]
	keys := slices.Clone(leader.formerlyTriggered)
	if leader.action() != ledger.Destroy {
		for _, d := range ledger.Debtors(tx, ledger.Keys(g.units())) {
			if d.Host != leader.unit.Host.Key {
				keys = append(keys, d.Key)
			}
		}
	}
	leader.debtorsElsewhere, keys = leader.journals.splitAnnounced(keys)
	if len(keys) == 0 {
		return nil
	}
	unannounced := map[*ledger.Host][]*ledger.Unit{}
	for _, u := range ledger.UnitsByKey(tx, keys) {
		switch {
		case u.Host == nil, u.Host.Key == leader.unit.Host.Key:
		case !leader.options.Plan.IncludeHeld && ledger.HoldOn(tx, u.Key) != nil: // the store keeps its debt meanwhile
		default:
			unannounced[u.Host] = append(unannounced[u.Host], u)
			leader.debtorsElsewhere = append(leader.debtorsElsewhere, u.Key)
		}
	}
	return unannounced
}

func (t *execution) visitDebtors(ctx context.Context, debtors map[*ledger.Host][]*ledger.Unit) error {
	var visits errgroup.Group
	slots := t.borrowSlots(len(debtors))
	visits.SetLimit(max(slots, 1))
	if slots == 0 {
		t.lane.hangUp()
	}
	for host, units := range debtors {
		visits.Go(func() error { return t.journals.announceTo(ctx, host, units) })
	}
	err := visits.Wait()
	for range slots {
		t.connections.release()
	}
	return err
}

func (t *execution) borrowSlots(wanted int) (got int) {
	for ; got < wanted; got++ {
		s, isFree := t.connections.acquire(nil)
		if !isFree {
			break
		}
		s.clear()
	}
	return got
}

func (all *journals) announceTo(ctx context.Context, host *ledger.Host, units []*ledger.Unit) error {
	keys := ledger.Keys(units)
	err := all.visit(ctx, host, func(tx *db.Tx) []ledger.UnitID {
		ledger.Owe(tx, keys)
		return host.IDsOn(tx, keys)
	})
	if err != nil && (!isOfConnection(err) || ctx.Err() != nil) {
		return fmt.Errorf("it triggers %s, where: %w", units[0].ID, err)
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, key := range keys {
		all.announced[key] = err == nil
	}
	return nil
}

func (all *journals) splitAnnounced(keys []int64) (announced, others []int64) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, key := range keys {
		if all.announced[key] {
			announced = append(announced, key)
		} else {
			others = append(others, key)
		}
	}
	return announced, others
}
