package apply

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

const (
	defaultWait = 10 * time.Minute
	firstPause  = 250 * time.Millisecond
	maxPause    = 5 * time.Second
)

// wait observes an application until it is current or its time is up. Nothing is ever written to its cluster.
func (t *execution) wait(ctx context.Context) error {
	timeout := cmp.Or(t.unit.Timeout, defaultWait)
	deadline := time.Now().Add(timeout)
	judgement, err := t.pollApplication(ctx)
	if err != nil {
		return err
	}
	if judgement.Verdict == resource.Pass {
		t.end(Skipped, "it is current")
		return nil
	}
	t.now = t.unit // the log shows the condition that it was planned in
	if _, err := (group{t}).begin(ctx); err != nil {
		return err
	}
	for pause := firstPause; judgement.Verdict != resource.Pass; pause = min(pause*3/2, maxPause) {
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			return t.giveUp(ctx, judgement, timeout)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Until(deadline))):
		}
		judgement, err = t.pollApplication(ctx)
		if err != nil {
			return err
		}
	}
	t.changedAt = time.Now()
	return t.finish(ctx, ledger.Ending{OK: true})
}

func (t *execution) pollApplication(ctx context.Context) (resource.Judgement, error) {
	if err := t.poller.observeApplication(ctx, t.unit); err != nil {
		return resource.Judgement{Verdict: resource.Unknown, Detail: err.Error()}, nil //nolint:nilerr // it is unseen
	}
	return db.Get(ctx, t.store, func(tx *db.Tx) resource.Judgement { return ledger.ApplicationVerdict(tx, t.unit) })
}

func (t *execution) giveUp(ctx context.Context, last resource.Judgement, timeout time.Duration) error {
	if ctx.Err() != nil {
		return t.finish(ctx, ledger.Ending{Detail: "interrupted"})
	}
	why := cmp.Or(last.Detail, "its cluster has never been observed")
	err := t.finish(ctx, ledger.Ending{Detail: fmt.Sprintf("not current after %v: %s", timeout, why)})
	if last.Verdict != resource.Fail {
		t.endUnseen("")
	}
	return err
}
