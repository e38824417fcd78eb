package apply

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/resource"
	"github.com/state/state/internal/txn"
	"github.com/state/state/observers/cd"
)

const defaultWait = 10 * time.Minute

// wait observes an application until it is current or its time is up. Nothing is ever written to its cluster.
func (r *runner) wait(ctx context.Context, n *node) error {
	timeout := cmp.Or(n.unit.Timeout, defaultWait)
	deadline := time.Now().Add(timeout)
	clusters, err := clustersOf(ctx, r.store, []*ledger.Unit{n.unit})
	if err != nil {
		return err
	}
	var step *ledger.Step
	for pause := 250 * time.Millisecond; ; pause = min(pause*3/2, 5*time.Second) {
		lookErr := r.poller.observe(ctx, r.store, clusters)
		var verdict resource.Verdict
		err := txn.Read(ctx, r.store, func(tx *txn.Tx) error {
			verdict = ledger.ApplicationVerdict(tx, n.unit)
			return nil
		})
		if err != nil {
			return err
		}
		if lookErr != nil {
			verdict = resource.Verdict{Outcome: resource.Unknown, Detail: lookErr.Error()}
		}
		landed := verdict.Outcome == resource.Pass
		if landed && step == nil {
			n.end(Skipped, "it is current")
			return nil
		}
		if step == nil {
			if step, err = r.begin(ctx, n, n.unit, ledger.Wait); err != nil {
				return err
			}
		}
		if landed {
			return r.finish(ctx, n, step, ledger.Outcome{OK: true})
		}
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			return r.giveUp(ctx, n, step, verdict, timeout)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

func (r *runner) giveUp(ctx context.Context, n *node, step *ledger.Step, verdict resource.Verdict, timeout time.Duration) error {
	detail := fmt.Sprintf("not current after %v: %s", timeout, cmp.Or(verdict.Detail, "its cluster has never been observed"))
	if ctx.Err() != nil {
		detail = "interrupted"
	}
	err := r.finish(ctx, n, step, ledger.Outcome{Detail: detail})
	if verdict.Outcome != resource.Fail && ctx.Err() == nil {
		n.result.Outcome, n.result.unobserved = Blocked, true
	}
	return err
}

// A poller lets the waits on one cluster share its listings.
type poller struct {
	clusters sync.Map // of *polled, by name
}

type polled struct {
	sync.Mutex
	began time.Time
	err   error
}

// observe makes sure of a listing that began after the call did.
func (p *poller) observe(ctx context.Context, store *db.Store, clusters []cd.Cluster) (err error) {
	asked := time.Now()
	for _, cluster := range clusters {
		entry, _ := p.clusters.LoadOrStore(cluster.Name, &polled{})
		last := entry.(*polled)
		last.Lock()
		if last.began.Before(asked) {
			last.began = time.Now()
			_, last.err = cd.Observe(ctx, store, cluster)
		}
		err = cmp.Or(err, last.err)
		last.Unlock()
	}
	return err
}
