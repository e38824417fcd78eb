package apply

import (
	"context"
	"fmt"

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
	if refusal == nil && leader.enterJournal(ctx) {
		return g, nil
	}
	// The steps of a larger group are run alone, so that only those which it concerns are blocked.
	if refusal != nil && len(g) == 1 {
		leader.end(Blocked, leader.oneLine(refusal.Error()))
	}
	return nil, nil
}

// readDebtorsElsewhere sets the leader's, and returns by machine those whose journals have yet to hear of a debt.
// That spares a visit for each further trigger, since a debt stays in the journal until we pay it.
func (g group) readDebtorsElsewhere(tx *db.Tx) map[*ledger.Host][]*ledger.Unit {
	leader := g[0]
	keys := ledger.Debtors(tx, leader.debts.newTargets(tx, g).targets)
	leader.debtorsElsewhere, keys = leader.debts.splitAnnounced(keys)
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
		visits.Go(func() error { return t.announceTo(ctx, host, units) })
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

func (t *execution) announceTo(ctx context.Context, host *ledger.Host, units []*ledger.Unit) error {
	m := t.journals.of(host)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, keys := t.debts.splitAnnounced(ledger.Keys(units))
	if len(keys) == 0 { // a step of another machine has just done so
		return nil
	}
	err := t.journals.visit(ctx, m, func(tx *db.Tx) []ledger.UnitID {
		ledger.OweUnsynced(tx, keys)
		return host.IDsOn(tx, keys)
	})
	if err == nil {
		t.debts.noteAnnounced(keys)
	} else if !isOfConnection(err) || ctx.Err() != nil {
		return fmt.Errorf("it triggers %s, where: %w", units[0].ID, err)
	}
	return nil
}
