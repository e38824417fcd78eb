// Package policy judges the assertions that are questions to the store.
package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

// Folder holds a project's own saved queries. It is empty without a manifest.
func Folder(manifestPath string) string {
	if manifestPath == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(manifestPath), "queries")
}

// A Judge runs the assertions of one machine. It opens the store at the first, under the guard of any user's SQL.
type Judge struct {
	StorePath string
	Machine   string

	conn         *reader.Reader
	manifestPath string
}

// Close may be called on one that has judged nothing.
func (j *Judge) Close() {
	if j.conn != nil {
		_ = j.conn.Close()
		j.conn = nil
	}
}

// Ask passes an assertion that has no rows.
func (j *Judge) Ask(ctx context.Context, assertion *resource.Query) resource.Judgement {
	ctx, stop := withMemoryCap(ctx)
	defer stop()
	found, err := j.run(ctx, assertion)
	switch {
	case err != nil:
		return resource.Judgement{Verdict: resource.Unknown, Detail: err.Error()}
	case found.count > 0:
		return resource.Judgement{Verdict: resource.Fail, Detail: found.inWords(), Offenders: found.byIdentity}
	}
	return resource.Judgement{Verdict: resource.Pass}
}

func (j *Judge) open(ctx context.Context) (err error) {
	if j.conn != nil {
		return nil
	}
	j.conn, err = reader.Open(ctx, j.StorePath, nil)
	if err != nil {
		return err
	}
	var project reader.TextRows
	if err := j.conn.QueryOwn(ctx, `SELECT manifest FROM project`, nil, &project); err != nil {
		return err
	}
	j.manifestPath = project[0][0]
	return nil
}

func (j *Judge) run(ctx context.Context, assertion *resource.Query) (*offences, error) {
	if err := j.open(ctx); err != nil {
		return nil, err
	}
	query, values, err := bind(assertion, j.manifestPath)
	if err != nil {
		return nil, err
	}
	usage, err := j.conn.Inspect(query.SQL)
	if err != nil {
		return nil, fmt.Errorf("its SQL can't be run: %w", err)
	}
	_, isGiven := assertion.Params["machine"]
	if slices.Contains(usage.Parameters, "machine") && !isGiven && !assertion.Unplaced {
		values["machine"] = reader.TextOf(j.Machine)
	}

	found := newOffences()
	findings, err := gate.Ask(ctx, j.conn, gate.Question{Query: query, Values: values, IsPolicy: true}, found)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	switch gaps := findings.Gaps; len(gaps) {
	case 0:
		return found, nil
	case 1:
		return nil, errors.New(gaps[0].String())
	default:
		return nil, fmt.Errorf("%s (and %d more gaps)", gaps[0], len(gaps)-1)
	}
}

// Validate says what is wrong with an assertion's choice of a saved query, and with its params.
func Validate(assertion *resource.Query, manifestPath string) error {
	_, _, err := bind(assertion, manifestPath)
	return err
}

func bind(assertion *resource.Query, manifestPath string) (queries.Query, map[string]reader.Value, error) {
	query := queries.Query{SQL: assertion.SQL}
	if assertion.Query != "" {
		var err error
		query, err = queries.Choose(assertion.Query, Folder(manifestPath))
		if err != nil {
			return query, nil, err
		}
		if query.Name == "" {
			return query, nil, errors.New("query names a saved query: SQL goes under sql")
		}
	}
	given := map[string]string{}
	needsMachine := func(p queries.Parameter) bool { return p.Name == "machine" && p.Required }
	if slices.ContainsFunc(query.Parameters, needsMachine) {
		given["machine"] = "localhost" // until the unit's own takes its place
	}
	maps.Copy(given, assertion.Params)
	values, err := query.Bind(given, time.Now())
	return query, values, err
}
