package apply

import (
	"context"
	"slices"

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

// ownEntries returns those of units on the step's machine. It is nil unless we have had the lock of its journal.
func (t *execution) ownEntries(tx *db.Tx, ids ...ledger.UnitID) []journal.Entry {
	if t.lane.journal == nil || t.journals.of(t.unit.Host).entries == nil {
		return nil
	}
	return t.unit.Host.Entries(tx, ids, t.journals.of(t.unit.Host).entries, t.journals.source)
}

// An announcement tells a machine's journal that some steps have begun, and what they make owed there.
type announcement struct {
	debts, begun []journal.Entry
}

func (g group) readAnnouncement(tx *db.Tx, debtors []int64) (a announcement) {
	leader := g[0]
	if !leader.changesHost() {
		return a
	}
	a.debts = leader.ownEntries(tx, leader.unit.Host.IDsOn(tx, debtors)...)
	for _, t := range g {
		for _, entry := range t.ownEntries(tx, t.unit.ID) {
			entry.Running = true
			a.begun = append(a.begun, entry)
		}
	}
	return a
}

func (g group) announce(ctx context.Context, a announcement) error {
	leader := g[0]
	if leader.journals == nil {
		return nil
	}
	if len(a.debts) == 0 && leader.now.Spec.Checkable() { // if a power cut loses these, the check shows as much
		return leader.lane.journal.AppendUnsynced(ctx, a.begun)
	}
	return leader.lane.journal.Append(ctx, slices.Concat(a.debts, a.begun))
}

// appendEnds belongs after the transaction that stored how the steps ended. One is done only once that is on the
// host's disk, where other stores look for it.
func (g group) appendEnds(ctx context.Context) {
	var entries []journal.Entry
	var done group
	for _, t := range g {
		if t.endEntries == nil {
			continue
		}
		t.addFingerprint()
		entries = append(entries, t.endEntries...)
		if t.result.Outcome == Done && t.changesHost() {
			done = append(done, t)
		}
	}
	leader := g[0]
	// Of other steps, the journal says as much already, or is synced later.
	if entries == nil || len(done) == 0 && !leader.lane.journal.IsHeld() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	var err error
	if !leader.lane.journal.IsHeld() {
		_, err = leader.takeLock(ctx)
	}
	if err == nil {
		err = leader.lane.journal.Append(ctx, entries)
	}
	if err == nil {
		return
	}
	for _, t := range done {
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
