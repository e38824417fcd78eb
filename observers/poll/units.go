package poll

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/host"
	saved "github.com/state/state/queries"
)

// Units observes all that the condition of some units rests on: their checks, the clusters of those that are
// applications, and the facts that their queries read.
func Units(ctx context.Context, store *db.Store, request observers.Request, units host.Observer) (*Observation, error) {
	var applications, queries []*ledger.Unit
	err := store.Read(ctx, func(tx *db.Tx) (err error) {
		if len(units.Machines) == 0 {
			applications = among(ledger.Applications(tx), units.Keys)
		}
		if ledger.HasQueries(tx) {
			queries, err = units.Units(tx)
			queries = slices.DeleteFunc(queries, func(u *ledger.Unit) bool { return u.Spec.Query() == nil })
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	clusters, err := ClustersOf(ctx, store, applications)
	if err != nil {
		return nil, err
	}

	chosen := []observers.Observer{units, Clusters(clusters)}
	if len(queries) > 0 {
		chosen = append(chosen, FactsFor(queries))
	}
	request.HasManifest = true
	return Now(ctx, store, request, chosen...)
}

// among keeps the units that have one of the keys, or all for nil.
func among(units []*ledger.Unit, keys []int64) []*ledger.Unit {
	wanted := make(map[int64]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	return slices.DeleteFunc(units, func(u *ledger.Unit) bool { return keys != nil && !wanted[u.Key] })
}

// Clusters is the observer of just these.
func Clusters(clusters []cd.Cluster) cd.Observer {
	return cd.Observer{Clusters: func(context.Context) ([]cd.Cluster, error) { return clusters, nil }}
}

// FactsFor gathers anew what queries may be about: their own machines, or all if one isn't about its own.
func FactsFor(queries []*ledger.Unit) facts.Observer {
	observer := facts.Observer{Again: true}
	for _, u := range queries {
		query := u.Spec.Query()
		if query.Unplaced || query.SQL != "" && !(saved.Query{SQL: query.SQL}).OnlyFiltersBy("machine") {
			return facts.Observer{Again: true}
		}
		observer.Machines = append(observer.Machines, u.Machine)
	}
	slices.Sort(observer.Machines)
	observer.Machines = slices.Compact(observer.Machines)
	return observer
}

// ClustersOf says where to observe applications. A cluster that the manifest doesn't declare is the
// kubeconfig's context of that name, unless the store knows it only from saved listings: those
// can't be asked again, and stand as they are.
func ClustersOf(ctx context.Context, store *db.Store, applications []*ledger.Unit) ([]cd.Cluster, error) {
	if len(applications) == 0 {
		return nil, nil
	}
	declared, err := cd.Configured(ctx, store)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, store, func(tx *db.Tx) []cd.Cluster {
		var clusters []cd.Cluster
		for _, name := range clusterNames(applications) {
			i := slices.IndexFunc(declared, func(c cd.Cluster) bool { return c.Name == name })
			switch {
			case i >= 0:
				clusters = append(clusters, declared[i])
			case !isKnownOnlyFromFiles(tx, name):
				clusters = append(clusters, cd.Cluster{Name: name, Context: name})
			}
		}
		return clusters
	})
}

// clusterNames gives each one once, in the order of the applications.
func clusterNames(applications []*ledger.Unit) []string {
	var names []string
	for _, u := range applications {
		application := u.Application()
		if application != nil && !slices.Contains(names, application.Cluster) {
			names = append(names, application.Cluster)
		}
	}
	return names
}

func isKnownOnlyFromFiles(tx *db.Tx, cluster string) bool {
	return db.One[bool](tx.Query(`
		SELECT min(server IS NULL AND last_contact IS NOT NULL)
		FROM cluster
		WHERE ? IN ('', name)`, cluster))
}
