package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/resource"
	"github.com/state/state/internal/txn"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
	"github.com/state/state/planner"
)

// An Observation is what the observers found in one go. Hosts is nil if they weren't asked.
type Observation struct {
	Hosts    *host.Report `json:"hosts"`
	Clusters []*cd.Report `json:"clusters"`
}

// Incomplete reports whether something could not be observed.
func (o *Observation) Incomplete() bool {
	return o.Hosts != nil && o.Hosts.Unknown > 0 ||
		slices.ContainsFunc(o.Clusters, func(r *cd.Report) bool { return r.Outcome == resource.Unknown })
}

// Observe runs the host observer, if hosts is set, and one for each cluster, side by side. One's
// error costs the others nothing.
func Observe(ctx context.Context, store *db.Store, hosts *host.Options, clusters []cd.Cluster) (*Observation, []error) {
	o := &Observation{Clusters: make([]*cd.Report, len(clusters))}
	errs := make([]error, len(clusters)+1)
	var group sync.WaitGroup
	for i, cluster := range clusters {
		group.Go(func() {
			if o.Clusters[i], errs[i+1] = cd.Observe(ctx, store, cluster); errs[i+1] != nil {
				o.Clusters[i] = nil
			}
		})
	}
	if hosts != nil {
		if o.Hosts, errs[0] = host.Observe(ctx, store, *hosts); errs[0] != nil {
			o.Hosts = nil
		}
	}
	group.Wait()
	o.Clusters = slices.DeleteFunc(o.Clusters, func(r *cd.Report) bool { return r == nil })
	return o, slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// Refresh observes what a plan could select, applications too.
func Refresh(ctx context.Context, store *db.Store, plan planner.Options, hosts host.Options) (*Observation, error) {
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	hosts.Machines, hosts.Tags = plan.Machines, plan.Tags
	wholeProject := len(plan.Targets) == 0 && len(plan.Machines)+len(plan.Tags) == 0
	var applications []*ledger.Unit
	err := txn.Read(ctx, store, func(tx *txn.Tx) (err error) {
		const isApplication = `i.type = 'application' AND NOT s.ghost`
		if wholeProject {
			applications = ledger.Units(tx, isApplication)
			return nil
		}
		hosts.Targets, err = planner.Reach(tx.SQL(), plan)
		hosts.Subject = resource.OneLine(strings.Join(slices.Concat([]string{"plan"}, plan.Targets, plan.Machines, plan.Tags), " "))
		applications = ledger.Units(tx, isApplication+` AND +i.id IN (SELECT value FROM json_each(?))`, txn.JSON(hosts.Targets))
		return err
	})
	if err != nil {
		return nil, err
	}
	if !wholeProject && len(hosts.Targets) == 0 {
		return &Observation{}, nil
	}
	return observeUnits(ctx, store, hosts, applications)
}

func observeUnits(ctx context.Context, store *db.Store, hosts host.Options, applications []*ledger.Unit) (*Observation, error) {
	clusters, err := clustersOf(ctx, store, applications)
	if err != nil {
		return nil, err
	}
	observation, errs := Observe(ctx, store, &hosts, clusters)
	return observation, errors.Join(errs...)
}

// clustersOf says where to observe applications. A cluster that the manifest doesn't declare is the
// kubeconfig's context of that name, unless the store knows it only from saved listings: those
// can't be asked again, and stand as they are.
func clustersOf(ctx context.Context, store *db.Store, applications []*ledger.Unit) (clusters []cd.Cluster, err error) {
	if len(applications) == 0 {
		return nil, nil
	}
	declared, err := cd.Configured(ctx, store)
	if err != nil {
		return nil, err
	}
	err = txn.Read(ctx, store, func(tx *txn.Tx) error {
		seen := map[string]bool{}
		for _, u := range applications {
			name := u.Spec.Fields.(*resource.Application).Cluster
			if seen[name] {
				continue
			}
			seen[name] = true
			var onlyFiles bool
			tx.Query(`SELECT min(server IS NULL AND last_contact IS NOT NULL) FROM cluster WHERE ? IN ('', name)`, name).First(&onlyFiles)
			if i := slices.IndexFunc(declared, func(c cd.Cluster) bool { return c.Name == name }); i >= 0 {
				clusters = append(clusters, declared[i])
			} else if !onlyFiles {
				clusters = append(clusters, cd.Cluster{Name: name, Context: name})
			}
		}
		return nil
	})
	return clusters, err
}

// refresh applies a refresh plan: it runs the checks, all at once, since they change nothing.
func (r *runner) refresh(ctx context.Context) error {
	steps := r.phases[0].steps
	hosts := host.Options{Parallel: r.options.Parallel, Subject: subjectOf(r.Plan)}
	var applications []*ledger.Unit
	for _, n := range steps {
		if hosts.Targets = append(hosts.Targets, n.step.ID); n.unit.Host == nil {
			applications = append(applications, n.unit)
		}
	}
	observation, err := observeUnits(ctx, r.store, hosts, applications)
	if err != nil {
		return err
	}
	verdicts := map[string]resource.Verdict{}
	for _, result := range observation.Hosts.Results {
		verdicts[result.ID] = resource.Verdict{Outcome: result.Verdict, Detail: *cmp.Or(result.Detail, new(""))}
	}
	err = txn.Read(ctx, r.store, func(tx *txn.Tx) error {
		for _, u := range applications {
			verdicts[u.ID] = ledger.ApplicationVerdict(tx, u)
		}
		return nil
	})
	for _, n := range steps {
		switch verdict := verdicts[n.step.ID]; verdict.Outcome {
		case "":
			n.end(Skipped, "it has no check")
		case resource.Unknown:
			n.end(Blocked, "could not check: "+verdict.Detail)
			n.result.unobserved = true
		default: // a failing check is data
			n.end(Done, strings.TrimSuffix(verdict.Outcome+": "+verdict.Detail, ": "))
		}
		r.progress(n.result)
	}
	return err
}
