package host

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// JudgePoliciesAgain is for another observer's run, which has changed what they read. That touches no host. It
// counts those that fail and aren't held.
func JudgePoliciesAgain(ctx context.Context, store *db.Store, run int64, secrets secret.Values) (failing int, _ error) {
	units, err := db.Get(ctx, store, ledger.QueryUnits)
	if err != nil || len(units) == 0 {
		return 0, err
	}
	byHost := map[*ledger.Host][]*ledger.Unit{}
	for _, u := range units {
		byHost[u.Host] = append(byHost[u.Host], u)
	}
	var failed []ledger.UnitID
	for machine, units := range byHost {
		judgements := Check(ctx, store, transport.NewHost(machine.Endpoint), units, secrets)
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		err := store.Write(ctx, func(tx *db.Tx) error {
			ledger.StoreVerdicts(tx, run, units, judgements)
			return nil
		})
		if err != nil {
			return 0, err
		}
		for i, judgement := range judgements {
			if judgement.Verdict == resource.Fail {
				failed = append(failed, units[i].ID)
			}
		}
	}
	err = store.Write(ctx, func(tx *db.Tx) error {
		ledger.MarkCoverage(tx, ledger.OfChecks)
		held := ledger.ReadHeld(tx)
		failing = len(slices.DeleteFunc(failed, func(id ledger.UnitID) bool { return held.Unit(id) != nil }))
		return nil
	})
	return failing, err
}
