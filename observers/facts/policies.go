package facts

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers/host"
)

// judgePolicies runs the assertions that are queries, whose last verdicts are of older facts. That touches no host.
func (g *gatherer) judgePolicies(ctx context.Context) error {
	units, err := db.Get(ctx, g.store, ledger.QueryUnits)
	if err != nil || len(units) == 0 {
		return err
	}
	byHost := map[*ledger.Host][]*ledger.Unit{}
	for _, u := range units {
		byHost[u.Host] = append(byHost[u.Host], u)
	}
	for machine, units := range byHost {
		judgements := host.Check(ctx, g.store, transport.NewHost(machine.Endpoint), units, g.request.Secrets)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := g.store.Write(ctx, func(tx *db.Tx) error {
			ledger.StoreVerdicts(tx, g.report.Run, units, judgements)
			return nil
		})
		if err != nil {
			return err
		}
		for i, judgement := range judgements {
			if judgement.Verdict == resource.Fail && g.held.Unit(units[i].ID) == nil {
				g.report.FailingPolicies++
			}
		}
	}
	return g.store.Write(ctx, func(tx *db.Tx) error {
		ledger.MarkCoverage(tx, ledger.OfChecks)
		return nil
	})
}
