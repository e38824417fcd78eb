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
		checks[i].Lists = u.Lists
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
		judgements[i] = fitToStore(judgements[i], unmaskable, secrets)
	}
	return judgements
}

// fitToStore masks once more what may quote the host, since asking unmaskable reads the machine's other secrets.
func fitToStore(j resource.Judgement, unmaskable func() error, secrets secret.Values) resource.Judgement {
	if j.Verdict == resource.Pass {
		return j
	}
	if _, isOurs := resource.OwnWords(j.Detail); isOurs && j.Output == "" {
		return j
	}
	if why := unmaskable(); why != nil && j.Output != "" {
		return withoutOutput(j, why)
	}
	j.Detail = secrets.Mask(j.Detail)
	j.Output = secrets.Mask(j.Output)
	return j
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
