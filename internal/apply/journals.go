package apply

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers"
	"github.com/state/state/planner"
)

// journals are those of the machines that one apply has come to. They are safe for concurrent use.
type journals struct {
	*Work
	token  string
	source journal.Source

	mutex    sync.Mutex // guards the rest
	machines map[int64]*machineJournal
	contains map[string]bool // by commit
	outdated []int64         // the units that another store has made so since we planned
	warnings []string
}

// A machineJournal is reached over its lane's connection, or by a visit over a connection of its own.
type machineJournal struct {
	host *ledger.Host

	mutex   sync.Mutex      // guards the rest
	entries journal.Entries // nil until it has been stamped
	refusal error           // it would be the same at each step
}

// newJournals is nil for a project that keeps none, and for an operation that only looks.
func newJournals(ctx context.Context, w *Work) *journals {
	if w.journalSettings == nil || w.Plan.Operation == planner.Refresh {
		return nil
	}
	here := w.options.Checkout
	return &journals{
		Work:     w,
		token:    journal.NewToken(w.storeID, w.store.Path()),
		source:   journal.Source{Commit: here.Commit, Manifest: here.PathOf(ctx, w.options.ManifestName)},
		machines: map[int64]*machineJournal{},
		contains: map[string]bool{},
	}
}

func (all *journals) of(host *ledger.Host) *machineJournal {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.machines[host.Key] == nil {
		all.machines[host.Key] = &machineJournal{host: host}
	}
	return all.machines[host.Key]
}

func (all *journals) over(connection *transport.Host, machine string) *journal.Journal {
	j := all.journalSettings.Over(connection, machine)
	j.Ours = journal.Stamp{
		Commit:   all.options.Checkout.Commit,
		Dirty:    all.options.Checkout.Dirty,
		Actor:    all.store.Actor(),
		Time:     all.store.Now(),
		Store:    all.storeID,
		Token:    all.token,
		Manifest: j.Manifest.Label(),
	}
	return j
}

// enter makes sure that a connection holds the machine's lock. The caller holds m.mutex.
func (all *journals) enter(ctx context.Context, m *machineJournal, j *journal.Journal) error {
	if m.refusal != nil || j.IsHeld() {
		return m.refusal
	}
	last, entries, err := j.Take(ctx)
	switch {
	case err != nil:
	case m.entries == nil:
		err = all.open(ctx, m, j, last, entries)
	case last.Token != all.token:
		err = fmt.Errorf("%s applied here between two of our steps: apply again", last.Actor)
	}
	if err != nil {
		j.Release()
	}
	if !isOfConnection(err) {
		m.refusal = err
	}
	return err
}

func isOfConnection(err error) bool {
	_, is := errors.AsType[*transport.Failure](err)
	return is
}

// open has the store and the journal each learn what the other knows, and stamps the journal.
func (all *journals) open(
	ctx context.Context, m *machineJournal, j *journal.Journal, last journal.Stamp, entries journal.Entries,
) error {
	if err := all.admit(ctx, last); err != nil {
		return err
	}
	var outdated []int64
	var tasks []*ledger.Unit
	err := all.store.Write(ctx, func(tx *db.Tx) error {
		comparison := m.host.TakeIn(tx, all.journalSettings, journal.Log{Entries: entries})
		outdated = comparison.Outdated()
		entries = comparison.Merged(all.source)
		tasks = m.host.TasksWithSecrets(tx)
		m.host.MarkJournalSynced(tx) // if it can't be written, the next comparison marks it again
		return nil
	})
	if err != nil {
		return err
	}
	all.note(m.host.Name, last, outdated)
	ledger.AddFingerprints(tasks, entries, all.options.Secrets)
	if err := j.Rewrite(ctx, entries.List()); err != nil {
		return err
	}
	m.entries = entries
	return nil
}

// admit refuses a checkout that would undo what was last applied.
func (all *journals) admit(ctx context.Context, last journal.Stamp) error {
	if last.Commit == "" || all.options.AllowOlder {
		return nil
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	here := all.options.Checkout
	if _, asked := all.contains[last.Commit]; !asked {
		all.contains[last.Commit] = here.Contains(ctx, last.Commit)
	}
	if all.contains[last.Commit] {
		return nil
	}
	return fmt.Errorf("refused: this checkout lacks %s, which %s applied at %s: %s; --allow-older overrides",
		checkout.Short(last.Commit), last.Actor, last.Time, here.HowToGet(ctx, last.Commit))
}

func (all *journals) note(machine string, last journal.Stamp, outdated []int64) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.outdated = append(all.outdated, outdated...)
	if last.Dirty && last.Store != all.storeID {
		all.warnings = append(all.warnings, fmt.Sprintf(
			"%s: %s applied uncommitted changes at %s, which this apply may have undone",
			machine, last.Actor, last.Time))
	}
}

// visit takes a machine's lock over a connection of its own, and appends the entries of the units that write returns.
// The caller holds m.mutex.
func (all *journals) visit(ctx context.Context, m *machineJournal, write func(*db.Tx) []ledger.UnitID) error {
	host := m.host
	j := all.over(transport.NewHost(host.Endpoint), host.Name)
	defer j.Host.Close()
	defer j.Release()
	if err := all.enter(ctx, m, j); err != nil {
		return err
	}
	var entries []journal.Entry
	err := all.store.Write(ctx, func(tx *db.Tx) error {
		entries = host.Entries(tx, write(tx), m.entries, all.source)
		return nil
	})
	if err != nil || len(entries) == 0 {
		return err
	}
	return j.Append(ctx, entries)
}

// syncDue brings up to date the journals that lag behind the store, within the apply's --machine and wherever
// it has announced a debt. It belongs after the last step. One that can't be reached stays due.
func (all *journals) syncDue(ctx context.Context) {
	hosts, _ := db.Get(ctx, all.store, ledger.DueHosts)
	var visits errgroup.Group
	visits.SetLimit(observers.Parallelism(all.options.Parallel))
	for _, host := range hosts {
		if !all.Plan.Admits(host.Name) && all.of(host).entries == nil {
			continue
		}
		visits.Go(func() error {
			all.sync(ctx, all.of(host))
			return nil
		})
	}
	_ = visits.Wait()
}

func (all *journals) sync(ctx context.Context, m *machineJournal) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.refusal != nil { // a step has said why
		return
	}
	m.entries = nil // so that it is compared again
	err := all.visit(ctx, m, func(*db.Tx) []ledger.UnitID { return nil })
	if err != nil && ctx.Err() == nil {
		all.mutex.Lock()
		defer all.mutex.Unlock()
		all.warnings = append(all.warnings,
			"the journal of "+m.host.Name+" lags behind this store until the next apply: "+all.oneLine(err.Error()))
	}
}
