package cd

import (
	"cmp"
	"context"
	"errors"

	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd/internal/kube"
)

// Probes returns a trial of the requests that observing needs, for each cluster.
func (Observer) Probes(ctx context.Context, examination observers.Examination) ([]observers.Probe, error) {
	clusters, err := clustersToProbe(ctx, examination)
	if err != nil {
		return nil, err
	}
	var probes []observers.Probe
	for _, cluster := range clusters {
		probes = append(probes, func(ctx context.Context) []observers.Finding { return examineCluster(ctx, cluster) })
	}
	return probes, nil
}

func clustersToProbe(ctx context.Context, examination observers.Examination) ([]Cluster, error) {
	switch {
	case examination.Manifest != nil:
		return clustersOfManifest(examination.Manifest), nil
	case !examination.HasManifest:
		return []Cluster{{}}, nil // as observe would
	case examination.Store != nil:
		return Configured(ctx, examination.Store)
	}
	return nil, nil
}

func clustersOfManifest(m *manifest.Manifest) []Cluster {
	var clusters []Cluster
	for _, c := range m.Clusters {
		clusters = append(clusters, Cluster{
			Name:       c.Name,
			Kubeconfig: c.Kubeconfig,
			Context:    c.Context,
			Namespaces: c.Namespaces,
			From:       c.From,
		})
	}
	return clusters
}

func examineCluster(ctx context.Context, cluster Cluster) []observers.Finding {
	const (
		listHint  = "check its kubeconfig and context, and grant list on applications"
		watchHint = "grant watch on applications, which serve and observe --watch need"
	)
	subject := "cluster " + cmp.Or(cluster.Name, "of the current context")
	rights, err := probeCluster(ctx, cluster)
	switch {
	case cluster.Name == "" && errors.Is(err, kube.ErrNoKubeconfig):
		return nil
	case err != nil:
		return []observers.Finding{observers.Problem(subject, err.Error(), listHint)}
	case rights.Watch != nil:
		return []observers.Finding{observers.Problem(subject, rights.Watch.Error(), watchHint)}
	case !rights.Installed:
		return []observers.Finding{observers.Fine(subject, "it answers, and CD isn't installed")}
	}
	return []observers.Finding{observers.Fine(subject, "its Applications can be read")}
}

// probeCluster tries the requests that observing needs, and stores nothing. Its error is why observing would fail.
func probeCluster(ctx context.Context, cluster Cluster) (kube.Rights, error) {
	if cluster.From != "" {
		seen, err := cluster.readFile()
		if err == nil {
			err = seen.Failure
		}
		return kube.Rights{Installed: true}, err
	}
	client, err := kube.NewClient(cluster.Kubeconfig, cluster.Context)
	if err != nil {
		return kube.Rights{}, err
	}
	return client.Probe(ctx, cluster.Namespaces)
}
