package apply

import (
	"maps"
	"slices"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// debts are the runs that one apply has made owed. A debt serves for all further triggers until its unit runs, or
// N triggers of N units would cost N × N. It is safe for concurrent use.
type debts struct {
	run int64

	mutex     sync.Mutex             // guards the rest
	mark      string                 // the store's ledger.DebtMark, for which owed holds
	owed      map[ledger.Target]bool // by all their units, in the store and in each journal that could be reached
	announced map[int64]bool         // the units whose journals a step of another machine has told of a debt
}

func newDebts(run int64) *debts {
	return &debts{run: run, owed: map[ledger.Target]bool{}, announced: map[int64]bool{}}
}

// triggered is where some steps' triggers lead, as of a mark.
type triggered struct {
	targets []ledger.Target
	mark    string
}

// newTargets leaves out those that owe a run already. Those of a ghost are the deployed units that used to list it,
// which must see that it is gone.
func (d *debts) newTargets(tx *db.Tx, g group) triggered {
	leader := g[0]
	if leader.action() != ledger.Destroy {
		return d.withoutOwed(tx, ledger.Targets(tx, ledger.Keys(g.units())))
	}
	former := d.withoutOwed(tx, slices.Clone(leader.formerlyTriggered))
	former.targets = ledger.Deployed(tx, former.targets)
	return former
}

func (d *debts) withoutOwed(tx *db.Tx, targets []ledger.Target) triggered {
	if len(targets) == 0 {
		return triggered{}
	}
	mark := ledger.DebtMark(tx, d.run)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if mark != d.mark {
		d.mark = mark
		clear(d.owed)
	}
	return triggered{slices.DeleteFunc(targets, func(target ledger.Target) bool { return d.owed[target] }), mark}
}

// trigger makes the steps' debtors owe a run, and returns those that didn't yet. It belongs in the transaction that
// begins the steps, so that no crash loses a debt.
func (g group) trigger(tx *db.Tx, action ledger.Action) (debtors []int64) {
	if !action.Triggers() {
		return nil
	}
	leader := g[0]
	leader.triggered = leader.debts.newTargets(tx, g)
	debtors = ledger.Debtors(tx, leader.triggered.targets)
	ledger.Owe(tx, debtors)
	return debtors
}

// noteOwed belongs after the end of the steps is stored.
func (d *debts) noteOwed(t triggered) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, target := range t.targets {
		d.owed[target] = t.mark == d.mark
	}
}

// beginPaying makes a later trigger of the unit a new debt.
func (d *debts) beginPaying(tx *db.Tx, key int64) {
	targets := ledger.TargetsAt(tx, key)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.announced, key)
	for _, target := range targets {
		delete(d.owed, target)
	}
}

func (d *debts) noteAnnounced(keys []int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, key := range keys {
		d.announced[key] = true
	}
}

func (d *debts) splitAnnounced(keys []int64) (announced, others []int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, key := range keys {
		if d.announced[key] {
			announced = append(announced, key)
		} else {
			others = append(others, key)
		}
	}
	return announced, others
}

// renew belongs after the last step. Another store may have paid a debt on another machine before its last trigger.
func (d *debts) renew(tx *db.Tx) error {
	ledger.OweUnsynced(tx, ledger.Owing(tx, slices.Collect(maps.Keys(d.announced))))
	return nil
}
