package apply

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/poll"
)

// A poller observes for one apply. The waits on one cluster share its listings.
type poller struct {
	store    *db.Store
	request  observers.Request
	listings sync.Map // of *lastListing, by the cluster's name
}

type lastListing struct {
	sync.Mutex
	began time.Time
	err   error
}

// observeApplication makes sure of a listing of the unit's cluster that began after the call did.
func (p *poller) observeApplication(ctx context.Context, u *ledger.Unit) error {
	clusters, err := poll.ClustersOf(ctx, p.store, []*ledger.Unit{u})
	if err != nil {
		return err
	}
	asked := time.Now()
	for _, cluster := range clusters {
		err = cmp.Or(err, p.listSince(ctx, cluster, asked))
	}
	return err
}

// observeFacts gathers anew the facts that the unit's query may be about.
func (p *poller) observeFacts(ctx context.Context, u *ledger.Unit) error {
	_, err := poll.Now(ctx, p.store, p.request, poll.FactsFor([]*ledger.Unit{u}))
	return err
}

// listSince makes sure of a listing that began after a moment.
func (p *poller) listSince(ctx context.Context, cluster cd.Cluster, moment time.Time) error {
	entry, _ := p.listings.LoadOrStore(cluster.Name, &lastListing{})
	last := entry.(*lastListing)
	last.Lock()
	defer last.Unlock()
	if last.began.Before(moment) {
		last.began = time.Now()
		cluster.InPassing = true
		_, last.err = cd.Observe(ctx, p.store, cluster)
	}
	return last.err
}
