package service

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/observers/cd"
)

// A ClusterChoice says which clusters to observe, and how. They are those of the manifest unless it names one, and
// the kubeconfig's current one if neither does.
type ClusterChoice struct {
	Name       string // in the store, or in the manifest
	Kubeconfig string
	Context    string
	From       string // a saved listing to read instead

	// These hold for each cluster.
	Namespaces  []string
	Git         bool
	GitLocal    bool
	StaleAfter  *time.Duration // nil leaves that to the manifest
	RequireApps *bool          // likewise
}

func (s *Service) observerOf(choice ClusterChoice) cd.Observer {
	return cd.Observer{Clusters: func(ctx context.Context) ([]cd.Cluster, error) { return s.clusters(ctx, choice) }}
}

func (s *Service) clusters(ctx context.Context, choice ClusterChoice) ([]cd.Cluster, error) {
	if choice.From != "" && (choice.Kubeconfig != "" || choice.Context != "") {
		return nil, refusal.Invalid.Errorf(
			"--from reads a file in place of a cluster, so it doesn't go with --kubeconfig or --context")
	}
	if choice.StaleAfter != nil && *choice.StaleAfter < 0 {
		return nil, refusal.Invalid.Errorf("--stale-after can't be negative: 0 turns it off")
	}
	clusters, err := cd.Configured(ctx, s.store)
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 || choice.namesOne() {
		one, err := choice.pickOne(clusters)
		if err != nil {
			return nil, err
		}
		clusters = []cd.Cluster{one}
	}
	for i := range clusters {
		choice.adjust(&clusters[i])
	}
	return clusters, nil
}

func (c ClusterChoice) namesOne() bool { return c.Name != "" || c.saysWhere() }

func (c ClusterChoice) saysWhere() bool { return c.Kubeconfig != "" || c.Context != "" || c.From != "" }

// pickOne starts from the declared cluster that the choice means, if there is one.
func (c ClusterChoice) pickOne(declared []cd.Cluster) (cd.Cluster, error) {
	one := cd.Cluster{Name: c.Name}
	meant := slices.IndexFunc(declared, c.means)
	switch {
	case meant >= 0 && c.From == "":
		one = declared[meant]
	case len(declared) > 0 && !c.saysWhere(): // a typo must not mean whichever context is current
		return one, refusal.Invalid.Errorf(
			"the manifest has no cluster %q: for another one, also give --context or --kubeconfig", c.Name)
	}
	if c.saysWhere() {
		one.Kubeconfig = cmp.Or(c.Kubeconfig, one.Kubeconfig)
		one.Context = cmp.Or(c.Context, one.Context)
		one.From = c.From
	}
	one.NewServer = c.Name != ""
	return one, nil
}

// means goes by the name, or else by the context and the kubeconfig.
func (c ClusterChoice) means(declared cd.Cluster) bool {
	if c.Name != "" {
		return declared.Name == c.Name
	}
	if declared.From != "" || declared.Context != c.Context {
		return false
	}
	contextSettlesIt := c.Context != "" && (c.Kubeconfig == "" || declared.Kubeconfig == "")
	return contextSettlesIt || sameFile(c.Kubeconfig, declared.Kubeconfig)
}

func (c ClusterChoice) adjust(cluster *cd.Cluster) {
	cluster.Git = cluster.Git || c.Git
	cluster.GitLocal = cluster.GitLocal || c.GitLocal
	cluster.StaleAfter = c.StaleAfter
	cluster.RequireApps = cmp.Or(c.RequireApps, cluster.RequireApps)
	if c.Namespaces != nil {
		cluster.Namespaces = c.Namespaces
	}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
