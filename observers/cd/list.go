package cd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A cursor is where a watch of one scope goes on from.
type cursor struct {
	scope
	version, resourceVersion string
}

func (c cursor) path() string {
	path := "/apis/" + c.group + "/" + c.version
	if c.namespace != "" {
		path += "/namespaces/" + url.PathEscape(c.namespace)
	}
	return path + "/applications"
}

// list reads every scope that it can. Only a scope that was read to its end counts as complete.
func (o *observer) list(ctx context.Context) *sighting {
	seen := &sighting{}
	if o.client == nil {
		if o.client, seen.failure = newClient(o.Cluster); seen.failure != nil {
			return seen
		}
		if seen.failure = o.checkServer(ctx); seen.failure != nil {
			o.client = nil
			return seen
		}
	}
	var unserved []scope
	for _, group := range groups {
		versions, err := o.client.versions(ctx, group)
		if err != nil {
			seen.failure = cmp.Or(seen.failure, explain(err, "get", scope{group: group}))
			return seen
		}
		for _, s := range scopesOf(group, o.Namespaces) {
			switch served, err := o.listScope(ctx, s, versions, seen); {
			case err != nil:
				seen.failure = cmp.Or(seen.failure, explain(err, "list", s))
			case served:
				seen.complete = append(seen.complete, s)
			default:
				unserved = append(unserved, scope{group: group})
			}
		}
	}
	if seen.failure == nil && len(seen.cursors) == 0 {
		if err := o.client.confirmServer(ctx); err != nil {
			seen.failure = explain(err, "get", scope{})
		}
		seen.absent = seen.failure == nil
	}
	if seen.failure == nil {
		seen.complete = append(seen.complete, unserved...)
	}
	if seen.failure == nil && !seen.absent {
		seen.warnOfEmpty(o.Namespaces)
	}
	return seen
}

// listScope tries each version, since a group such as argoproj.io may be there for other kinds alone.
func (o *observer) listScope(ctx context.Context, s scope, versions []string, seen *sighting) (served bool, err error) {
	for _, version := range versions {
		at := cursor{scope: s, version: version}
		var part *sighting
		for range 4 { // a continue token expires when the server compacts its history
			if part, err = o.client.listPages(ctx, &at); !isExpired(err) {
				break
			}
		}
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil {
			seen.apps, seen.malformed = append(seen.apps, part.apps...), append(seen.malformed, part.malformed...)
			seen.warnings, seen.cursors = append(seen.warnings, part.warnings...), append(seen.cursors, at)
		}
		return true, err
	}
	return false, nil
}

func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// listPages gives no resourceVersion: with 0 the server would ignore the limit, and might be stale.
func (c *client) listPages(ctx context.Context, at *cursor) (*sighting, error) {
	part, query := &sighting{}, url.Values{"limit": {"500"}}
	for {
		page, err := c.listPage(ctx, *at, query, part)
		if err != nil {
			return nil, err
		}
		if at.resourceVersion = page.listMeta.ResourceVersion; page.listMeta.Continue == "" {
			return part, nil
		}
		query.Set("continue", page.listMeta.Continue)
	}
}

func (c *client) listPage(ctx context.Context, at cursor, query url.Values, part *sighting) (*document, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := c.get(ctx, at.path(), query)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	page, err := decodeDocument(json.NewDecoder(body), func(o *object, err error) {
		o.APIVersion, o.Kind = at.group+"/"+at.version, "Application"
		part.add(o, err)
	})
	if errors.Is(err, errNotKubernetes) || err == nil && !page.isList() {
		err = c.notAnAPIServer()
	}
	return page, err
}
