package cd

import (
	"context"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Rights are what a user may do with a cluster's Applications.
type Rights struct {
	Installed bool
	Watch     error // why --watch would fail
}

// Probe tries the requests that observing needs, and stores nothing. Its error is why observing would fail.
func Probe(ctx context.Context, cluster Cluster) (rights Rights, err error) {
	if cluster.From != "" {
		_, err := readFile(cluster.From, cluster.Namespaces)
		return Rights{Installed: true}, err
	}
	c, err := newClient(cluster)
	if err != nil {
		return rights, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, group := range groups {
		versions, err := c.versions(ctx, group)
		if err != nil {
			return rights, explain(err, "get", scope{group: group})
		}
		for _, s := range scopesOf(group, cluster.Namespaces) {
			for _, version := range versions {
				at := cursor{scope: s, version: version}
				page, err := c.listPage(ctx, at, url.Values{"limit": {"1"}}, &sighting{})
				if apierrors.IsNotFound(err) {
					continue
				} else if err != nil {
					return rights, explain(err, "list", s)
				}
				rights.Installed, at.resourceVersion = true, page.listMeta.ResourceVersion
				if body, err := c.watch(ctx, at); err != nil {
					rights.Watch = explain(err, "watch", s)
				} else {
					_ = body.Close()
				}
				break
			}
		}
	}
	return rights, nil
}
