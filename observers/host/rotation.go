package host

import (
	"context"
	"errors"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/secret"
)

// findRotations compares the secrets of some tasks with the fingerprints in their machine's journal.
func (c *checker) findRotations(ctx context.Context, m *machine, tasks []*ledger.Unit, entries journal.Entries) error {
	var found []ledger.Rotation
	var unseen []*ledger.Unit
	var judgements []resource.Judgement
	for _, u := range tasks {
		if m.keys != nil && !slices.Contains(m.keys, u.Key) {
			continue
		}
		rotation, err := u.Rotation(entries, c.request.Secrets)
		switch {
		case err == nil:
			found = append(found, rotation)
		case errors.Is(err, secret.ErrUnreadable): // an unset one may be given only to applies
			unseen = append(unseen, u)
			judgements = append(judgements,
				resource.Judgement{Verdict: resource.Unknown, Detail: resource.OneLine(err.Error())})
		}
	}
	err := c.store.Write(ctx, func(tx *db.Tx) error {
		for _, rotation := range found {
			rotation.Store(tx, c.report.Run)
		}
		ledger.StoreVerdicts(tx, c.report.Run, unseen, judgements)
		m.units = slices.DeleteFunc(m.units, func(u *ledger.Unit) bool {
			return slices.Contains(ledger.Keys(unseen), u.Key)
		})
		m.reread(tx)
		return nil
	})
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.addUnits(unseen, judgements)
	return err
}
