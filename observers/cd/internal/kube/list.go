package kube

import (
	"context"
	"errors"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/state/state/observers/cd/internal/decode"
)

const (
	pageSize     = "500"
	listAttempts = 4
)

// A Cursor is where a watch of one scope goes on from.
type Cursor struct {
	decode.Scope
	Version         string // of the API group
	ResourceVersion string
}

func (c Cursor) apiVersion() string { return c.Group + "/" + c.Version }

func (c Cursor) path() string {
	path := "/apis/" + c.apiVersion()
	if c.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(c.Namespace)
	}
	return path + "/applications"
}

// List reads every scope that it can, and returns a cursor for each. Only a scope that was read to its end counts as
// complete. The first thing that went wrong is the observation's Failure.
func (c *Client) List(ctx context.Context, namespaces []string) (*decode.Observation, []Cursor) {
	if err := c.signIn(ctx); err != nil {
		return &decode.Observation{Failure: err}, nil
	}
	l := &listing{client: c, namespaces: namespaces, seen: &decode.Observation{}}
	l.readGroups(ctx)
	if l.seen.Failure == nil {
		l.conclude(ctx)
	}
	return l.seen, l.cursors
}

// A listing is one List under way.
type listing struct {
	client     *Client
	namespaces []string

	seen     *decode.Observation
	cursors  []Cursor
	unserved []decode.Scope // the groups that have no Applications
}

func (l *listing) fail(err error, tried verb, scope decode.Scope) {
	if l.seen.Failure == nil {
		l.seen.Failure = explain(err, tried, scope)
	}
}

func (l *listing) readGroups(ctx context.Context) {
	for _, group := range decode.Groups {
		versions, err := l.client.versions(ctx, group)
		if err != nil {
			l.fail(err, verbGet, decode.Scope{Group: group})
			return
		}
		for _, scope := range decode.ScopesOf(group, l.namespaces) {
			l.readScope(ctx, scope, versions)
		}
	}
}

// readScope tries each version, since a group such as argoproj.io may be there for other kinds alone.
func (l *listing) readScope(ctx context.Context, scope decode.Scope, versions []string) {
	for _, version := range versions {
		at := Cursor{Scope: scope, Version: version}
		part, err := l.client.listWithRetries(ctx, &at)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			l.fail(err, verbList, scope)
			return
		}
		l.seen.Merge(part)
		l.seen.Complete = append(l.seen.Complete, scope)
		l.cursors = append(l.cursors, at)
		return
	}
	l.unserved = append(l.unserved, decode.Scope{Group: scope.Group})
}

// conclude draws what follows from a listing in which nothing failed: a group that isn't served has no apps.
func (l *listing) conclude(ctx context.Context) {
	if len(l.cursors) == 0 {
		if err := l.client.confirmServer(ctx); err != nil {
			l.fail(err, verbGet, decode.Scope{})
			return
		}
		l.seen.Absent = true
	} else {
		l.seen.WarnOfEmpty(l.namespaces)
	}
	l.seen.Complete = append(l.seen.Complete, l.unserved...)
}

// listWithRetries starts over when a continue token expires, as it does when the server compacts its history.
func (c *Client) listWithRetries(ctx context.Context, at *Cursor) (part *decode.Observation, err error) {
	for range listAttempts {
		part, err = c.listPages(ctx, at)
		if !isExpired(err) {
			break
		}
	}
	return part, err
}

// listPages reads a scope to its end, and moves the cursor there. It gives no resourceVersion: with 0 the server would
// ignore the limit, and might be stale.
func (c *Client) listPages(ctx context.Context, at *Cursor) (*decode.Observation, error) {
	part := &decode.Observation{}
	query := url.Values{"limit": {pageSize}}
	for {
		page, err := c.listPage(ctx, *at, query, part)
		if err != nil {
			return nil, err
		}
		at.ResourceVersion = page.ResourceVersion
		if page.Continue == "" {
			return part, nil
		}
		query.Set("continue", page.Continue)
	}
}

func (c *Client) listPage(
	ctx context.Context, at Cursor, query url.Values, into *decode.Observation,
) (decode.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := c.get(ctx, at.path(), query)
	if err != nil {
		return decode.ListMeta{}, err
	}
	defer body.Close()
	page, err := into.AddPage(body, at.apiVersion())
	if errors.Is(err, decode.ErrNotKubernetes) {
		return decode.ListMeta{}, c.notAnAPIServer()
	}
	return page, err
}
