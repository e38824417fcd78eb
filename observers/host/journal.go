package host

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
)

// withJournalHosts marks the machines whose journals are to be read, and adds those that have no check. A run for an
// apply also reads the journal of a machine without units, where a resource that has left the manifest may be.
func (o Observer) withJournalHosts(tx *db.Tx, machines []*machine) []*machine {
	byKey := map[int64]*machine{}
	for _, m := range machines {
		byKey[m.host.Key] = m
	}
	keys := o.Keys
	if len(o.Targets) > 0 {
		named, _ := ledger.Resolve(tx, o.Targets) // Units has given its error
		keys = ledger.Beneath(tx, named)
	}
	names, _ := ledger.SelectMachines(tx, o.Machines)
	for _, host := range ledger.JournalHosts(tx, keys, names) {
		isManaged := host.HasManagedUnits(tx)
		m := byKey[host.Key]
		isLeftOut := len(o.Tags) > 0 && o.Keys == nil || !isManaged && !o.FindsStrays
		if m == nil && isLeftOut {
			continue
		}
		if m == nil {
			m = &machine{host: host, isIdle: !isManaged}
			machines = append(machines, m)
		}
		m.keys = keys
		m.needsJournal = isManaged
		m.readsJournal = isManaged || o.FindsStrays
	}
	return machines
}

// takeInJournal comes before the checks, so that their verdicts speak of the newest records. The failure is that of a
// journal which is needed and couldn't be read, and the error is the store's.
func (c *checker) takeInJournal(ctx context.Context, m *machine, connection *transport.Host) (failure, err error) {
	if !m.readsJournal {
		return nil, nil
	}
	log, failure := c.journals.Over(connection, m.host.Name).Read(ctx)
	if failure != nil && m.needsJournal {
		return failure, nil
	}
	if failure != nil {
		return nil, nil //nolint:nilerr // nothing is declared there that it could speak of
	}
	var tasks []*ledger.Unit
	err = c.store.Write(ctx, func(tx *db.Tx) error {
		m.host.TakeIn(tx, c.journals, log)
		tasks = m.host.TasksWithSecrets(tx)
		m.reread(tx)
		return nil
	})
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	return nil, c.findRotations(ctx, m, tasks, log.Entries)
}

func (m *machine) reread(tx *db.Tx) {
	if ledger.AnyMoved(tx, m.units) {
		m.units = ledger.Checkable(tx, ledger.Keys(m.units), nil, nil)
	}
}
