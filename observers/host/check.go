package host

import (
	"context"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
	"github.com/state/state/queries/policy"
)

// Check returns a judgement for each of some units of one machine. It stores nothing.
func Check(
	ctx context.Context, store *db.Store, connection *transport.Host, units []*ledger.Unit, secrets secret.Values,
) []resource.Judgement {
	judge := &policy.Judge{StorePath: store.Path(), Machine: units[0].Machine}
	defer judge.Close()
	checks := make([]resource.Check, len(units))
	for i, u := range units {
		checks[i] = resource.Check{Spec: u.Spec, Ignored: u.Ignored, Timeout: u.Timeout, Ask: judge.Ask}
	}
	judgements := resource.RunChecks(ctx, connection, checks, secrets)
	unmaskable := sync.OnceValue(func() error {
		return audit{store: store, connection: connection, secrets: secrets}.afterChecks(ctx, units, judgements)
	})
	for i, u := range units {
		if judgements[i].Verdict == resource.Fail && keepsDrift(u) {
			comparison := resource.Comparison{Wanted: u.Spec, Secrets: secrets, HidesHost: unmaskable() != nil}
			judgements[i].Diff = readDrift(ctx, store, connection, comparison)
		}
		if judgements[i].Verdict != resource.Pass && judgements[i].Output != "" && unmaskable() != nil {
			judgements[i] = withoutOutput(judgements[i], unmaskable())
		}
	}
	return judgements
}

// keepsDrift is false after an edit of the manifest, since no one made that difference on the host.
func keepsDrift(u *ledger.Unit) bool {
	return u.KeepDiffs && u.Record.Spec == u.Wanted.Spec && !u.Ignored.Has("content")
}

// readDrift is empty where the diff can't be had, which changes nothing of the verdict.
func readDrift(ctx context.Context, store *db.Store, connection *transport.Host, c resource.Comparison) string {
	source, err := db.Get(ctx, store, func(tx *db.Tx) []byte { return ledger.Source(tx, c.Wanted) })
	if err != nil {
		return ""
	}
	c.Source = source
	diff, _ := c.Drift(ctx, connection)
	return diff
}
