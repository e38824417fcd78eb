package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/client"
	"github.com/state/state/internal/ui/wire"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

// A source answers the commands that only read. It is the project's store, or with --server a running serve.
type source interface {
	Status(context.Context, service.StatusOptions) (service.StatusResult, error)
	Plan(context.Context, service.PlanOptions) (*service.PlanResult, error)
	PlanSQL(context.Context, service.PlanOptions) (*service.PlanSQL, error)
	Why(context.Context, service.WhyOptions) (*report.Why, error)
	Graph(context.Context, service.GraphOptions) (*report.Graph, error)
	Landed(context.Context, service.LandedOptions) (*service.LandedResult, error)
	Views(ctx context.Context, name string) ([]queries.View, error)
	SavedQueries(context.Context) ([]queries.Query, error)
	CopyRecords(ctx context.Context, path string) error

	openSession(context.Context, runner.SessionOptions) (querySession, error)
}

type querySession interface {
	Query(context.Context, runner.Options, reader.Sink) (runner.Result, error)
	Close() error
}

type localSource struct{ *service.Service }

func (localSource) Views(_ context.Context, name string) ([]queries.View, error) {
	return service.Views(name)
}

func (l localSource) SavedQueries(context.Context) ([]queries.Query, error) {
	return l.Service.SavedQueries(), nil
}

func (l localSource) openSession(ctx context.Context, options runner.SessionOptions) (querySession, error) {
	service.LimitMemory()
	return l.QuerySource().OpenSession(ctx, options)
}

type remoteSource struct{ *client.Client }

func (r remoteSource) openSession(_ context.Context, options runner.SessionOptions) (querySession, error) {
	return r.OpenQuerySession(options)
}

// chooseSource refuses a command that would work on a store here while its user thinks of the server's.
func (e *env) chooseSource(command any) error {
	e.source = localSource{e.service}
	if e.Server == "" {
		return nil
	}
	switch c := command.(type) {
	case *queryCmd, *statusCmd, *whyCmd, *graphCmd, *schemaCmd, *planCmd, *landedCmd:
		return e.connect()
	case *initCmd, *completionCmd, *versionCmd:
		return nil
	case *loadCmd:
		if c.DryRun {
			return nil
		}
	}
	return errors.New("a server is only read, by query, status, why, graph, schema, landed and plan: " +
		"run this where the store is, without --server or STATE_SERVER")
}

func (e *env) connect() (err error) {
	token := strings.TrimSpace(os.Getenv("STATE_TOKEN"))
	if e.TokenFile != "" {
		token, err = wire.ReadToken(e.TokenFile)
		if err != nil {
			return err
		}
	}
	remote, err := client.New(e.Server, token)
	e.source = remoteSource{remote}
	return err
}

// chooseQuery returns the saved query that a single word names, and takes anything else for SQL.
func (e *env) chooseQuery(text string) (queries.Query, error) {
	return queries.ChooseFrom(text, func() ([]queries.Query, error) { return e.source.SavedQueries(e.ctx) })
}
