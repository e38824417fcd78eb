package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// An audit asks whether a machine may print a secret whose value we lack, and so can't mask: one that is unset, or
// one from before a rotation. Any command may print it, whether or not its unit names it.
type audit struct {
	store      *db.Store
	connection *transport.Host
	secrets    secret.Values
}

// Unmaskable says why what a machine prints must not be stored, and is nil if it may be.
func Unmaskable(
	ctx context.Context, store *db.Store, connection *transport.Host, machine string, secrets secret.Values,
) error {
	a := audit{store: store, connection: connection, secrets: secrets}
	holders, err := a.holders(ctx, machine)
	if err != nil {
		return err
	}
	return a.compare(ctx, holders)
}

// StepOutput makes what a unit's step has printed fit to store.
func StepOutput(
	ctx context.Context, store *db.Store, connection *transport.Host, u *ledger.Unit, output string,
	secrets secret.Values,
) string {
	if output == "" || !u.Spec.MayPrintAnything() {
		return resource.Captured(output, secrets)
	}
	a := audit{store: store, connection: connection, secrets: secrets}
	holders, err := a.holders(ctx, u.Machine)
	if err == nil { // a file that its validator has refused differs for that reason
		err = a.compare(ctx, slices.DeleteFunc(holders, func(holder *ledger.Unit) bool { return holder.Key == u.Key }))
	}
	if err != nil {
		return notKept(err)
	}
	return resource.Captured(output, secrets)
}

// afterChecks also suspects a task with a secret that was done, and now isn't.
func (a audit) afterChecks(ctx context.Context, units []*ledger.Unit, judgements []resource.Judgement) error {
	holders, err := a.holders(ctx, units[0].Machine)
	if err != nil {
		return err
	}
	holds := map[int64]bool{}
	for _, holder := range holders {
		holds[holder.Key] = true
	}
	for i, u := range units {
		wasDone := u.Record.Exists() && !u.Record.Failed && u.Spec.Type == "task" && !u.Spec.Assertion()
		if holds[u.Key] && wasDone && judgements[i].Verdict != resource.Pass {
			return mayBeRotated(u)
		}
	}
	return a.compare(ctx, holders)
}

// holders reads the machine's checkable units that name a secret. It fails if any secret of the project is unset,
// but for a receiver's, which goes to no host. Of those with a source, it reads the ones that go to this machine.
func (a audit) holders(ctx context.Context, machine string) (holders []*ledger.Unit, err error) {
	var anywhere, here []string
	err = a.store.Read(context.WithoutCancel(ctx), func(tx *db.Tx) error {
		anywhere = db.All[string](tx.Query(`
			SELECT body FROM spec WHERE instr(body, '{{secrets.')
			UNION ALL SELECT destroy FROM instance WHERE instr(destroy, '{{secrets.')
			UNION ALL SELECT facts FROM project WHERE instr(facts, '{{secrets.')`))
		if len(anywhere) == 0 {
			return nil
		}
		here = db.All[string](tx.Query(`
			SELECT body || coalesce(destroy, '') FROM instance
			CROSS JOIN state ON state.instance = instance.key
			CROSS JOIN spec ON spec.hash IN (state.wanted_spec, state.recorded_spec)
			WHERE instance.machine = ? AND instr(body || coalesce(destroy, ''), '{{secrets.')
			UNION ALL SELECT facts FROM project WHERE instr(facts, '{{secrets.')`, machine))
		keys := db.All[int64](tx.Query(`
			SELECT instance.key FROM instance
			JOIN state ON state.instance = instance.key
			JOIN spec ON spec.hash = state.wanted_spec
			WHERE instance.machine = ? AND instr(spec.body, '{{secrets.')`, machine))
		if len(keys) > 0 {
			holders = ledger.Checkable(tx, keys, nil, nil)
		}
		return nil
	})
	return holders, cmp.Or(err, a.secrets.Unsourced(strings.Join(anywhere, "\n")),
		a.secrets.Unset(strings.Join(here, "\n")))
}

// compare looks whether the files and cron entries among them have the values that we know, whatever they ignore.
func (a audit) compare(ctx context.Context, holders []*ledger.Unit) error {
	holders = slices.DeleteFunc(holders, func(u *ledger.Unit) bool { return !u.Spec.ComparesSecrets() })
	if len(holders) == 0 {
		return nil
	}
	checks := make([]resource.Check, len(holders))
	for i, u := range holders {
		checks[i] = resource.Check{Spec: u.Spec, Timeout: u.Timeout}
	}
	for i, judgement := range resource.RunChecks(ctx, a.connection, checks, a.secrets) {
		if judgement.Verdict == resource.Unknown || judgement.FoundOtherText() {
			return mayBeRotated(holders[i])
		}
	}
	return nil
}

func mayBeRotated(u *ledger.Unit) error {
	return fmt.Errorf("%s may hold an earlier value of a secret", u.ID)
}

func notKept(why error) string { return "output not kept, since " + why.Error() }

func withoutOutput(judgement resource.Judgement, why error) resource.Judgement {
	judgement.Output = notKept(why)
	if words, isWhole := resource.OwnWords(judgement.Detail); !isWhole {
		if words != "" {
			words += ": "
		}
		judgement.Detail = resource.OneLine(words + judgement.Output)
	}
	return judgement
}
