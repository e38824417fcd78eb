package apply

import (
	"context"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/observers/host"
)

// precheck runs the step's check, where that could spare it or tell whose its work is.
func (t *execution) precheck(ctx context.Context) (needsRun bool, err error) {
	u := t.now
	if t.followUp == nil { // that has just done so
		u.Lists = resource.RefreshLists
	}
	forced := t.isForced() && !t.survived && t.followUp == nil
	switch {
	case !u.Spec.Checkable():
	case u.Spec.Assertion() || !forced:
		return t.checkFirst(ctx)
	case u.Spec.Upgrades(): // for its lists
		t.check(ctx)
	case u.Spec.UndoneByUser(): // running again what was done before us must not make it ours to undo
		u.SeenDone = t.check(ctx).Verdict == resource.Pass
	}
	return true, nil
}

func (t *execution) storeVerdict(ctx context.Context, judgement resource.Judgement) error {
	return t.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, t.run, t.now.Host, t.lane.host)
		if !t.reloaded {
			ledger.StoreVerdicts(tx, t.run, []*ledger.Unit{t.now}, []resource.Judgement{judgement})
		}
		// One that has never passed needed no recheck yet, and an observer may have seen another pass in mid-change.
		if t.now.Spec.Assertion() && !t.changedAt.IsZero() && judgement.Verdict != resource.Pass {
			ledger.RequireRecheck(tx, t.run, []int64{t.now.Key})
		}
		return nil
	})
}

func (t *execution) check(ctx context.Context) resource.Judgement {
	if t.now.Spec.Query() != nil && !t.changedAt.IsZero() { // the stored facts are from before the change
		if err := t.poller.observeFacts(ctx, t.now); err != nil {
			return resource.Judgement{Verdict: resource.Unknown, Detail: t.oneLine(err.Error())}
		}
	}
	judgement := host.Check(ctx, t.store, t.lane.host, []*ledger.Unit{t.now}, t.options.Secrets)[0]
	t.now.Lists = "" // once is enough
	return judgement
}

// checkFirst ends the step unless its command has to run.
func (t *execution) checkFirst(ctx context.Context) (needsRun bool, err error) {
	u := t.now
	var changedAt time.Time
	if u.Spec.Assertion() && !t.Plan.LeavesAside(u.Key) { // any other step mends what it finds
		changedAt = t.changedAt
	}
	judgement := t.checkUntilSettled(ctx, changedAt)
	if ctx.Err() != nil {
		t.end(Blocked, "interrupted")
		return false, nil //nolint:nilerr // the step's outcome, not the store's error
	}
	if err := t.storeVerdict(ctx, judgement); err != nil {
		return false, err
	}
	return t.weighFirstCheck(ctx, judgement)
}

func (t *execution) weighFirstCheck(ctx context.Context, judgement resource.Judgement) (needsRun bool, err error) {
	u := t.now
	passed := judgement.Verdict == resource.Pass
	u.SeenDone = passed
	t.isInPlace = passed && u.Owes == 0 && u.AfterPass(t.recorded).Hashes == u.Wanted
	switch {
	case t.Plan.LeavesAside(u.Key) && !passed:
		t.end(Skipped, "it is manual, and has work pending: "+judgement.Detail)
	case judgement.Verdict == resource.Unknown: // waiting is better than redoing a migration because a host blinked
		t.endUnseen("could not check: " + judgement.Detail)
	case passed && t.isRecheck:
		t.end(Done, "it passes after the change")
	case t.isInPlace && !t.drop.NeedsStep():
		t.end(Skipped, "its check passes")
	case u.Spec.Assertion():
		ending := ledger.Ending{OK: passed, Detail: judgement.Detail, Output: judgement.Output}
		return false, t.conclude(ctx, ledger.Check, ending)
	default:
		return true, nil
	}
	return false, nil
}

func (t *execution) weighSecondCheck(ctx context.Context, judgement resource.Judgement) {
	ending := &t.ending
	if ctx.Err() != nil {
		ending.OK = false
		ending.Detail = "interrupted after it ran, before it could be checked"
		return
	}
	ending.Check = judgement
	switch judgement.Verdict {
	case resource.Pass:
	case resource.Fail:
		ending.OK = false
		ending.Detail = resource.StillFails(ending.Output, judgement)
	case resource.Unknown:
		ending.Detail = "it ran, and could not be checked: " + judgement.Detail
		t.warning = ending.Detail
	}
}
