package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/journal"
)

// changesHost is false of the steps that need no lock, and so also work where the machine is gone or read-only.
func (n *node) changesHost() bool {
	action := n.action()
	return action != ledger.Check && action != ledger.Forget && action != ledger.Wait
}

// enterJournal blocks the step, with its record untouched, unless it has its machine's lock or needs none.
func (t *execution) enterJournal(ctx context.Context) bool {
	if t.journals == nil || !t.changesHost() {
		return true
	}
	isRefused, err := t.takeLock(ctx)
	if err != nil {
		t.end(Blocked, t.oneLine(err.Error()))
		t.result.unobserved = isOfConnection(err) && ctx.Err() == nil
		t.isBarred = isRefused
	}
	return err == nil
}

func (t *execution) takeLock(ctx context.Context) (isRefused bool, err error) {
	if t.lane.journal == nil {
		t.lane.journal = t.journals.over(t.lane.host, t.unit.Machine)
	}
	m := t.journals.of(t.unit.Host)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	err = t.journals.enter(ctx, m, t.lane.journal)
	return m.refusal != nil, err
}

// debtors are the units that a step leaves owing a run.
type debtors struct {
	here      []ledger.UnitID
	elsewhere map[*ledger.Host][]*ledger.Unit
}

func (t *execution) readDebtors(tx *db.Tx) debtors {
	keys := t.formerlyTriggered
	if t.action() != ledger.Destroy {
		keys = ledger.Triggered(tx, t.now.Key)
	}
	d := debtors{elsewhere: map[*ledger.Host][]*ledger.Unit{}}
	if len(keys) == 0 {
		return d
	}
	for _, u := range ledger.UnitsByKey(tx, keys) {
		switch {
		case u.Host == nil:
		case u.Host.Key == t.unit.Host.Key:
			d.here = append(d.here, u.ID)
		case !t.options.Plan.IncludeHeld && ledger.HoldOn(tx, u.Key) != nil: // the store keeps its debt meanwhile
		default:
			d.elsewhere[u.Host] = append(d.elsewhere[u.Host], u)
		}
	}
	return d
}

// announceDebts writes to the journals of other machines the runs that the step is about to make owed there. It blocks
// the step if one refuses. One that can't be reached holds nothing up: the store keeps the debt, and syncs it later.
func (t *execution) announceDebts(ctx context.Context) bool {
	hosts := slices.DeleteFunc(slices.Collect(maps.Keys(t.debtors.elsewhere)), t.isAnnounced)
	if len(hosts) == 0 {
		return true
	}
	var visits errgroup.Group
	slots := t.borrowSlots(len(hosts))
	visits.SetLimit(max(slots, 1))
	if slots == 0 {
		t.lane.hangUp()
	}
	for _, host := range hosts {
		visits.Go(func() error { return t.announceTo(ctx, host) })
	}
	err := visits.Wait()
	for range slots {
		t.connections.release()
	}
	if err != nil {
		t.end(Blocked, t.oneLine(err.Error()))
	}
	return err == nil && t.enterJournal(ctx)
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

// isAnnounced spares a visit for each further trigger. A debt stays in the journal until we pay it.
func (t *execution) isAnnounced(host *ledger.Host) bool {
	m := t.journals.of(host)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return !slices.ContainsFunc(t.debtors.elsewhere[host], func(u *ledger.Unit) bool { return !m.owing[u.Key] })
}

func (t *execution) announceTo(ctx context.Context, host *ledger.Host) error {
	units := t.debtors.elsewhere[host]
	err := t.journals.visit(ctx, host, func(tx *db.Tx, m *machineJournal) (ids []ledger.UnitID) {
		for _, u := range units {
			m.owing[u.Key] = true
			ids = append(ids, u.ID)
		}
		ledger.Owe(tx, units)
		return ids
	})
	if err != nil && (!isOfConnection(err) || ctx.Err() != nil) {
		return fmt.Errorf("it triggers %s, where: %w", units[0].ID, err)
	}
	return nil
}

// renewDebts belongs at a step's end. We held no lock on those machines while it ran, so another store may have paid
// the announced debts too early.
func (t *execution) renewDebts(tx *db.Tx) {
	for _, units := range t.debtors.elsewhere {
		ledger.Owe(tx, units)
	}
}

// ownEntries returns those of units on the step's machine. It is nil unless we have had the lock of its journal.
func (t *execution) ownEntries(tx *db.Tx, ids ...ledger.UnitID) []journal.Entry {
	if t.lane.journal == nil || t.journals.of(t.unit.Host).entries == nil {
		return nil
	}
	return t.unit.Host.Entries(tx, ids, t.journals.of(t.unit.Host).entries, t.journals.source)
}

// announce writes to the journal that the step, whose entry is the last, has begun, and what it makes owed.
func (t *execution) announce(ctx context.Context, entries []journal.Entry) error {
	if t.journals == nil {
		return nil
	}
	entries[len(entries)-1].Running = true
	if len(entries) == 1 && t.now.Spec.Checkable() { // if a power cut loses this one, the check shows as much
		return t.lane.journal.AppendUnsynced(ctx, entries)
	}
	return t.lane.journal.Append(ctx, entries)
}

// appendEnd belongs after the transaction that stored how the step ended. The step is done only once that is on the
// host's disk, where other stores look for it.
func (t *execution) appendEnd(ctx context.Context) {
	if t.endEntries == nil {
		return
	}
	ctx = context.WithoutCancel(ctx)
	t.addFingerprint()
	var err error
	switch {
	case t.lane.journal.IsHeld():
		err = t.lane.journal.Append(ctx, t.endEntries)
	case t.result.Outcome != Done, !t.changesHost(): // the journal says as much already, or is synced later
		return
	default:
		if _, err = t.takeLock(ctx); err == nil {
			err = t.lane.journal.Append(ctx, t.endEntries)
		}
	}
	if err != nil && t.result.Outcome == Done && t.changesHost() {
		t.end(Failed, t.oneLine("it ran, and the journal has yet to say so: "+err.Error()))
	}
}

// addFingerprint gives the entry of a task that has run, which is the last, that of its secrets.
func (t *execution) addFingerprint() {
	names := t.now.Spec.RerunSecrets()
	if len(names) == 0 || t.result.Outcome != Done || t.action() == ledger.Destroy {
		return
	}
	own := &t.endEntries[len(t.endEntries)-1]
	own.Secrets, _ = t.options.Secrets.Fingerprint(names) // the step has read them
	m := t.journals.of(t.unit.Host)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries.Add(*own) // so that its later entries keep it
}
