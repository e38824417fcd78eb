package client

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"strconv"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/wire"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/poll"
	"github.com/state/state/queries"
)

var (
	errRefresh = errors.New("--refresh doesn't go with --server, which observes by itself and is only read")
	errLacking = errors.New("it lacks what was asked for")
)

// Status is that of the service.
func (c *Client) Status(ctx context.Context, options service.StatusOptions) (service.StatusResult, error) {
	query := url.Values{"most": {strconv.Itoa(options.Limit)}}
	status, err := ask[report.Status](ctx, c, call{path: "/v1/status", query: query})
	if err == nil && status.Now == "" { // any other JSON would read as no problems
		err = c.unreadable(errLacking)
	}
	return service.StatusResult{Status: &status}, err
}

func planQuery(request service.PlanRequest) url.Values {
	return url.Values{
		"operation":    {request.Operation},
		"target":       request.Targets,
		"machine":      request.Machines,
		"tag":          request.Tags,
		"dependencies": request.Dependencies,
		"children":     request.Children,
		"ghosts":       request.Ghosts,
		"no-cascade":   {strconv.FormatBool(request.NoCascade)},
		"include-held": {strconv.FormatBool(request.IncludeHeld)},
		"all":          {strconv.FormatBool(request.All)},
	}
}

// Plan is that of the service.
func (c *Client) Plan(ctx context.Context, options service.PlanOptions) (*service.PlanResult, error) {
	if options.Refresh {
		return nil, errRefresh
	}
	query := planQuery(options.Request)
	query.Set("diff", strconv.FormatBool(options.Diff))
	plan, err := ask[service.PlanResult](ctx, c, call{path: "/v1/plan", query: query, needsManifest: true})
	if err == nil && (plan.Plan == nil || plan.Phases == nil) {
		err = c.unreadable(errLacking)
	}
	return &plan, err
}

// PlanSQL is that of the service.
func (c *Client) PlanSQL(ctx context.Context, options service.PlanOptions) (*service.PlanSQL, error) {
	if options.Refresh {
		return nil, errRefresh
	}
	query := planQuery(options.Request)
	sql, err := ask[service.PlanSQL](ctx, c, call{path: "/v1/plan/sql", query: query, needsManifest: true})
	return &sql, err
}

// Why is that of the service.
func (c *Client) Why(ctx context.Context, options service.WhyOptions) (*report.Why, error) {
	query := planQuery(options.Request)
	query.Set("id", options.Target)
	why, err := ask[report.Why](ctx, c, call{path: "/v1/why", query: query, needsManifest: true})
	if err == nil && why.Unit == nil {
		err = c.unreadable(errLacking)
	}
	return &why, err
}

// Graph is that of the service.
func (c *Client) Graph(ctx context.Context, options service.GraphOptions) (*report.Graph, error) {
	query := url.Values{"target": options.Targets, "dependents": {strconv.FormatBool(options.Dependents)}}
	graph, err := ask[report.Graph](ctx, c, call{path: "/v1/graph", query: query, needsManifest: true})
	return &graph, err
}

// Views describes the server's views.
func (c *Client) Views(ctx context.Context, name string) ([]queries.View, error) {
	return ask[[]queries.View](ctx, c, call{path: "/v1/schema", query: url.Values{"view": {name}}})
}

// CopyRecords is a service.RecordSource. gzip's checksum catches a file that was cut short.
func (c *Client) CopyRecords(ctx context.Context, path string) error {
	body, err := c.open(ctx, call{path: "/v1/records"})
	if err != nil {
		return err
	}
	defer body.Close()
	records, err := gzip.NewReader(body)
	if err != nil {
		return c.unreadable(err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, records)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("can't copy the records of %s: %w", c.base, err)
	}
	return nil
}

// Landed asks the server what the apps run, and this checkout whether that contains the commit.
func (c *Client) Landed(ctx context.Context, options service.LandedOptions) (*service.LandedResult, error) {
	if !reflect.DeepEqual(options.Clusters, service.ClusterChoice{Name: options.Clusters.Name}) {
		return nil, errors.New("of the flags for a cluster only --cluster goes with --server, which observes by itself")
	}
	query := url.Values{"app": options.Apps, "selector": {options.Selector}, "cluster": {options.Clusters.Name}}
	return service.AwaitLanding(ctx, options, func(ctx context.Context) ([]cd.Running, *poll.Observation, error) {
		running, err := ask[wire.Running](ctx, c, call{path: "/v1/running", query: query})
		if err == nil && len(running.Applications) == 0 { // any other JSON would read as landed in all
			err = c.unreadable(errLacking)
		}
		return running.Applications, &poll.Observation{}, err
	})
}
