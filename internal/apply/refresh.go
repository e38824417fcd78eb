package apply

import (
	"cmp"
	"context"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
)

// refresh applies a refresh plan: it runs the checks, all at once, since they change nothing.
func (r *runner) refresh(ctx context.Context) error {
	steps := r.phases[0].steps
	units := make([]*ledger.Unit, len(steps))
	for i, n := range steps {
		units[i] = n.unit
	}
	selection := host.Observer{Keys: ledger.Keys(units), Subject: r.subject()}
	seen, err := poll.Units(ctx, r.store, r.poller.request, selection)
	if err != nil {
		return err
	}
	judgements := map[ledger.UnitID]resource.Judgement{}
	for _, result := range seen.Hosts.Results {
		judgements[result.ID] = resource.Judgement{Verdict: result.Verdict, Detail: *cmp.Or(result.Detail, new(""))}
	}
	err = r.store.Read(ctx, func(tx *db.Tx) error {
		for _, u := range units {
			if u.Application() != nil {
				judgements[u.ID] = ledger.ApplicationVerdict(tx, u)
			}
		}
		return nil
	})
	for _, n := range steps {
		n.endChecked(judgements[n.step.ID])
		r.progress(n.result)
	}
	return err
}

func (n *node) endChecked(judgement resource.Judgement) {
	switch judgement.Verdict {
	case resource.Pass, resource.Fail: // a failing check is data
		n.end(Done, strings.TrimSuffix(string(judgement.Verdict)+": "+judgement.Detail, ": "))
	case resource.Unknown:
		n.endUnseen("could not check: " + judgement.Detail)
	default:
		n.end(Skipped, "it has no check")
	}
}
