package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

const longestQuery = 16 << 20

type queryCmd struct {
	Query    string        `arg:"" optional:"" name:"sql|name" help:"One SQL statement, or a saved query's name. By default SQL from a pipe, or a prompt."`
	Param    []string      `short:"p" sep:"none" placeholder:"NAME=VALUE" help:"Bind :NAME. May be repeated."`
	Attach   []string      `sep:"none" placeholder:"NAME=FILE" help:"Also read another store, as NAME.units and so on. May be repeated."`
	Across   []string      `sep:"none" placeholder:"GLOB" help:"Read these stores as one, with a first column site. Quote the glob. May be repeated."`
	At       string        `placeholder:"TIME" help:"Read facts, results of checks, applications and problems as they were then, such as yesterday or 3h."`
	Timeout  time.Duration `placeholder:"DURATION" help:"Stop the query after this long."`
	ExitCode bool          `help:"Exit 2 if there are rows, and 3 if the answer has gaps."`
	List     bool          `help:"List the saved queries."`
	ShowSQL  bool          `name:"show-sql" help:"Print the saved query's SQL, and don't run it."`
}

func (queryCmd) formats() []string {
	others := slices.DeleteFunc(render.RowFormats(), func(name string) bool { return name == "table" })
	return append([]string{"table"}, others...)
}

func (queryCmd) Help() string {
	return `--format is table, line, json, jsonl, csv, markdown or raw. state schema describes the views. Examples:

  state query "select id, detail from units where verdict = 'fail'"
  state query changes -p since='2026-01-05 09:00' -p until='2026-01-05 10:00'
  state query --at yesterday "select machine, port, process from listeners"
  state query stuck-apps --exit-code --quiet
  state query --across 'sites/*.db' "select site, count(*) from problems group by site"`
}

func (c queryCmd) Run(e *env) error {
	if c.List {
		return listQueries(e)
	}
	parameters, err := pairs("-p", c.Param)
	if err != nil {
		return err
	}
	attach, err := pairs("--attach", c.Attach)
	if err != nil {
		return err
	}
	interactive := c.Query == "" && stdinIsTerminal()
	var query queries.Query
	if !interactive {
		query, err = c.chosen(e)
		if err != nil {
			return err
		}
	}
	if c.ShowSQL {
		e.stdout.Linef("%s", strings.TrimSpace(query.SQL))
		return nil
	}

	if err := e.readAcross(c.Across); err != nil {
		return err
	}
	session, err := e.source.openSession(e.ctx, runner.SessionOptions{Attach: attach, At: c.At})
	if err != nil {
		return err
	}
	defer session.Close()
	if interactive {
		return runPrompt(e, session, c.Timeout)
	}
	return c.runOnce(e, session, runner.Options{Query: query, Parameters: parameters, Timeout: c.Timeout})
}

// readAcross does nothing without patterns.
func (e *env) readAcross(patterns []string) error {
	switch {
	case len(patterns) == 0:
		return nil
	case e.Server != "":
		return errors.New("--across reads files here, and doesn't go with --server: give it to that serve")
	}
	return e.unseenIfUnavailable(e.service.ReadAcross(patterns))
}

// unseenIfUnavailable gives exit code 3 when there is nothing to read.
func (e *env) unseenIfUnavailable(err error) error {
	if !refusal.Is(err, refusal.Unavailable) {
		return err
	}
	e.stderr.Linef("state: %s", render.SafeLines(err.Error()))
	return exitUnobserved
}

func listQueries(e *env) error {
	if e.Format != "table" && e.Format != "json" {
		return fmt.Errorf("--list prints table or json, not %s", e.Format)
	}
	saved, err := e.source.SavedQueries(e.ctx)
	if err != nil {
		return err
	}
	return e.report(saved, func() { e.stdout.Queries(saved) })
}

// pairs reads the NAME=VALUE words of a flag. A name may be written as SQL has it, as in :name.
func pairs(flag string, words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, word := range words {
		name, value, isPair := strings.Cut(word, "=")
		name = strings.TrimLeft(name, ":@$")
		if !isPair || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %q", flag, word)
		}
		if earlier, twice := values[name]; twice && earlier != value {
			return nil, fmt.Errorf("%s gives %s two values", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

// chosen is the query that the argument or the pipe holds or names.
func (c queryCmd) chosen(e *env) (queries.Query, error) {
	if c.Query != "" && c.Query != "-" {
		return e.chooseQuery(c.Query)
	}
	piped, err := io.ReadAll(io.LimitReader(os.Stdin, longestQuery+1))
	if err != nil || len(piped) > longestQuery {
		return queries.Query{}, errors.Join(err, errors.New("can't read the SQL, whose limit is 16 MiB"))
	}
	return e.chooseQuery(string(piped))
}

func (c queryCmd) runOnce(e *env, session querySession, options runner.Options) error {
	e.stopOnSignal()
	output := &findings{Rows: c.output(e)}
	result, err := e.printRows(e.ctx, session, options, output)
	if unlessClosed(err) != nil {
		return e.unseenIfUnavailable(err)
	}
	status := service.ExitStatus{Found: output.anyFound, Unseen: len(result.Unread) > 0, Partial: len(result.Gaps) > 0}
	return exitFor(status, c.ExitCode)
}

// output is where the rows go. Under --quiet they are never held back, since they may not fit in memory.
func (c queryCmd) output(e *env) render.Rows {
	switch {
	case !e.Quiet:
		return render.NewRows(e.Format, e.stdout)
	case !c.ExitCode:
		return render.NewRows(e.Format, render.Screen{Writer: io.Discard})
	}
	rows := &quietRows{env: e, end: sync.OnceFunc(e.flushHeld)}
	rows.Rows = render.NewRows(e.Format, render.Screen{Writer: rows})
	return rows
}

// printRows prints one query's rows as they come.
func (e *env) printRows(
	ctx context.Context, session querySession, options runner.Options, output render.Rows,
) (runner.Result, error) {
	result, err := session.Query(ctx, options, output)
	if err != nil {
		return result, render.PointAt(err, options.Query.SQL)
	}
	err = output.End()
	e.warn(result.Warnings...)
	return result, err
}

// findings passes rows on, and notes whether any counts for the exit code.
type findings struct {
	render.Rows
	columns  []string
	anyFound bool
}

func (f *findings) Columns(names []string) error {
	f.columns = slices.Clone(names)
	return f.Rows.Columns(names)
}

func (f *findings) Row(values []reader.Value) error {
	f.anyFound = f.anyFound || !queries.IsHeldRow(f.columns, values)
	if quiet, isQuiet := f.Rows.(*quietRows); isQuiet && f.anyFound {
		quiet.end()
	}
	return f.Rows.Row(values)
}

// quietRows are held back until the first finding, which settles the exit code.
type quietRows struct {
	render.Rows
	env *env
	end func()
}

// Write goes to whatever stdout is now.
func (q *quietRows) Write(text []byte) (int, error) { return q.env.stdout.Write(text) }
