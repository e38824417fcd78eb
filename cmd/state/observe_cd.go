package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
)

type clusterFlags struct {
	Kubeconfig string   `placeholder:"FILE" help:"By default what kubectl would read, or a pod's service account."`
	Context    string   `placeholder:"NAME" help:"By default the kubeconfig's current one."`
	Cluster    string   `placeholder:"NAME" help:"The cluster's name in the store, or one of the manifest's; by default the context's."`
	Namespace  []string `short:"n" placeholder:"NAME" help:"Only this namespace. May be repeated."`
	From       string   `placeholder:"FILE" help:"Read what kubectl get applications -A -o json|yaml printed; - is stdin."`
	Git        bool     `help:"Ask each repository what its target revision is now."`
	GitLocal   bool     `help:"As --git, and also ask repositories that are local paths."`
}

// clusters are those of the manifest, unless the flags name one.
func (f clusterFlags) clusters(e *env) ([]cd.Cluster, error) {
	if f.From != "" && f.Kubeconfig+f.Context != "" {
		return nil, errors.New("--from reads a file in place of a cluster, so it doesn't go with --kubeconfig or --context")
	}
	clusters, err := cd.Configured(e.ctx, e.store)
	if len(clusters) == 0 || f.Cluster+f.Kubeconfig+f.Context+f.From != "" {
		one := cd.Cluster{Name: f.Cluster}
		if i := slices.IndexFunc(clusters, f.names); i >= 0 && f.From == "" {
			one = clusters[i]
		} else if len(clusters) > 0 && f.Kubeconfig+f.Context+f.From == "" {
			// A typo must not mean whichever context is current.
			return nil, fmt.Errorf("the manifest has no cluster %q: for another one, also give --context or --kubeconfig", f.Cluster)
		}
		if f.Kubeconfig+f.Context+f.From != "" {
			one.Kubeconfig, one.Context, one.From = cmp.Or(f.Kubeconfig, one.Kubeconfig), cmp.Or(f.Context, one.Context), f.From
		}
		one.NewServer, clusters = f.Cluster != "", nil
		clusters = append(clusters, one)
	}
	for i := range clusters {
		c := &clusters[i]
		if c.Git, c.GitLocal = c.Git || f.Git, c.GitLocal || f.GitLocal; f.Namespace != nil {
			c.Namespaces = f.Namespace
		}
	}
	return clusters, err
}

func (f clusterFlags) names(c cd.Cluster) bool {
	if f.Cluster != "" {
		return c.Name == f.Cluster
	}
	return c.From == "" && c.Context == f.Context && (f.Context != "" && (f.Kubeconfig == "" || c.Kubeconfig == "") || sameFile(f.Kubeconfig, c.Kubeconfig))
}

type observeCDCmd struct {
	clusterFlags
	Watch bool `help:"Keep watching, so that no failed sync is missed."`
}

func (observeCDCmd) Help() string {
	return `It never writes to a cluster. Examples:

  state observe cd --context prod-eu --git
  state observe cd --watch -n argocd
  kubectl get applications -A -o json >apps.json && state observe cd --from apps.json --cluster prod`
}

func (o observeCDCmd) Run(e *env, c *observeCmd) error {
	if o.Watch && o.From != "" {
		return errors.New("a saved listing can't be watched: give --from or --watch")
	}
	if _, err := e.openProject(need{}); err != nil {
		return err
	}
	clusters, err := o.clusters(e)
	if err != nil {
		return err
	}
	if !o.Watch {
		return c.observe(e, nil, clusters)
	}
	e.stopOnSignal()
	e.speak()
	var printing sync.Mutex
	group, ctx := errgroup.WithContext(e.ctx)
	for _, cluster := range slices.DeleteFunc(clusters, func(c cd.Cluster) bool { return c.From != "" }) {
		feed, err := newChangeFeed(e)
		if err != nil {
			return err
		}
		printer := watchPrinter{changeFeed: feed, onlyChanges: c.Changes}
		cluster.Exclusive = true
		group.Go(func() error {
			err := cd.Watch(ctx, e.store, cluster, func(r *cd.Report) {
				printing.Lock()
				defer printing.Unlock()
				printer.print(r)
			})
			if errors.Is(err, observers.ErrBusy) {
				if !e.Quiet {
					e.stderr.Linef("note: %v, so this one leaves", err)
				}
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// A watchPrinter says when a cluster comes or goes, and between those each change as it is stored.
type watchPrinter struct {
	*changeFeed
	onlyChanges bool
	last        string
}

func (w *watchPrinter) print(r *cd.Report) {
	defer w.flush()
	changes, _ := w.next(r.Run)
	first, turned := w.last == "", w.last != r.Outcome
	w.last = r.Outcome
	if turned && r.Outcome == observers.Unknown || turned && !w.Quiet && !w.onlyChanges {
		w.stderr.Cluster(r)
	}
	if w.Quiet && !w.onlyChanges {
		return
	}
	switch w.warn(r.Warnings...); {
	case first && !w.onlyChanges: // the first listing's changes are all of history
	case w.Format == "json":
		for _, change := range changes {
			_ = json.NewEncoder(w.stdout).Encode(change)
		}
	default:
		w.stdout.Changes(changes)
	}
}
