package kube

import (
	"context"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/state/state/observers/cd/internal/decode"
)

// Rights are what a probe found.
type Rights struct {
	Installed bool
	Watch     error // why a watch would fail
}

// Probe sends the requests that List and Watch would, for one app of each scope. Its error is why List would fail.
func (c *Client) Probe(ctx context.Context, namespaces []string) (Rights, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var rights Rights
	if err := c.signIn(ctx); err != nil {
		return rights, err
	}
	for _, group := range decode.Groups {
		versions, err := c.versions(ctx, group)
		if err != nil {
			return rights, explain(err, verbGet, decode.Scope{Group: group})
		}
		for _, scope := range decode.ScopesOf(group, namespaces) {
			if err := c.probeScope(ctx, scope, versions, &rights); err != nil {
				return rights, err
			}
		}
	}
	return rights, nil
}

// probeScope adds to rights what the first version that has Applications shows.
func (c *Client) probeScope(ctx context.Context, scope decode.Scope, versions []string, rights *Rights) error {
	for _, version := range versions {
		at := Cursor{Scope: scope, Version: version}
		page, err := c.listPage(ctx, at, url.Values{"limit": {"1"}}, &decode.Observation{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return explain(err, verbList, scope)
		}
		rights.Installed = true
		at.ResourceVersion = page.ResourceVersion
		if err := c.probeWatch(ctx, at); err != nil {
			rights.Watch = explain(err, verbWatch, scope)
		}
		return nil
	}
	return nil
}

func (c *Client) probeWatch(ctx context.Context, at Cursor) error {
	body, err := c.openWatch(ctx, at, time.Second)
	if err != nil {
		return err
	}
	_ = body.Close()
	return nil
}
