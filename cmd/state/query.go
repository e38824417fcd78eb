package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/render"
	"github.com/state/state/queries"
)

const (
	queryMemory  = 512 << 20
	longestQuery = 16 << 20
)

type queryCmd struct {
	Query    string        `arg:"" optional:"" name:"sql|name" help:"One SQL statement, or a saved query's name. By default SQL from a pipe, or a prompt."`
	Param    []string      `short:"p" sep:"none" placeholder:"NAME=VALUE" help:"Bind :NAME. May be repeated."`
	Attach   []string      `sep:"none" placeholder:"NAME=FILE" help:"Also read another store, as NAME.units and so on. May be repeated."`
	Timeout  time.Duration `placeholder:"DURATION" help:"Stop the query after this long."`
	ExitCode bool          `help:"Exit 2 if there are rows."`
	List     bool          `help:"List the saved queries."`
	ShowSQL  bool          `name:"show-sql" help:"Print the saved query's SQL, and don't run it."`
}

func (queryCmd) formats() []string {
	return append([]string{"table"}, slices.DeleteFunc(render.RowFormats(), func(name string) bool { return name == "table" })...)
}

func (queryCmd) Help() string {
	return `--format is table, line, json, jsonl, csv, markdown or raw. state schema describes the views. Examples:

  state query "select id, detail from units where verdict = 'fail'"
  state query changes -p since='2026-01-05 09:00' -p until='2026-01-05 10:00'
  state query stuck-apps --exit-code --quiet
  state query --attach us=us.db 'select * from machines union all select * from us.machines'`
}

func (c queryCmd) Run(e *env) error {
	p, err := e.locate()
	if err != nil {
		return err
	}
	if c.List {
		if e.Format != "table" && e.Format != "json" {
			return fmt.Errorf("--list prints table or json, not %s", e.Format)
		}
		saved := queries.Catalogue(p.queriesDir())
		return e.report(saved, func() { e.stdout.Queries(saved) })
	}
	given, err := pairs("-p", c.Param)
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
		if query, err = c.chosen(p); err != nil {
			return err
		}
	}
	if c.ShowSQL {
		e.stdout.Linef("%s", strings.TrimSpace(query.SQL))
		return nil
	}
	db.LimitMemory(queryMemory)
	reader, err := db.OpenReader(e.ctx, p.store, attach)
	if err != nil {
		return err
	}
	defer reader.Close()
	if interactive {
		return (&prompt{env: e, queryCmd: c, reader: reader, queriesDir: p.queriesDir()}).run()
	}
	e.stopOnSignal()
	rows, err := c.run(e.ctx, e, reader, query, given)
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return outcome(false, c.ExitCode && rows > 0)
}

func pairs(flag string, words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		name = strings.TrimLeft(name, ":@$")
		if earlier, twice := values[name]; !ok || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %q", flag, word)
		} else if twice && earlier != value {
			return nil, fmt.Errorf("%s gives %s two values", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

func (c queryCmd) chosen(p paths) (queries.Query, error) {
	text := c.Query
	if text == "" || text == "-" {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, longestQuery+1))
		if err != nil || len(piped) > longestQuery {
			return queries.Query{}, errors.Join(err, errors.New("can't read the SQL, whose limit is 16 MiB"))
		}
		text = string(piped)
	}
	return queries.Choose(text, p.queriesDir())
}

// run prints one query's rows as they come, and returns how many there were.
func (c queryCmd) run(ctx context.Context, e *env, reader *db.Reader, query queries.Query, given map[string]string) (int, error) {
	values, err := query.Bind(given, time.Now())
	if err != nil {
		return 0, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("the query was stopped by its timeout of %v", c.Timeout))
		defer cancel()
	}
	sink := &countedRows{}
	screen := render.Screen{Writer: io.Discard}
	if !e.Quiet || c.ExitCode {
		screen = e.stdout
	}
	if e.Quiet && c.ExitCode { // the first row settles the exit code, and the rest need not be held back
		screen.Writer, sink.onFirst = writerFunc(func(p []byte) (int, error) { return e.stdout.Write(p) }), e.speakHeld
	}
	sink.Rows = render.NewRows(e.Format, screen)
	if err = reader.Query(ctx, query.SQL, values, sink); err == nil {
		return sink.count, sink.End()
	}
	if errors.Is(err, context.Canceled) || errors.Is(ctx.Err(), context.Canceled) {
		err = errors.New("the query was interrupted")
	}
	return sink.count, render.PointAt(err, query.SQL)
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(p []byte) (int, error) { return write(p) }

type countedRows struct {
	render.Rows
	count   int
	onFirst func()
}

func (c *countedRows) Row(values []db.Value) error {
	if c.count++; c.count == 1 && c.onFirst != nil {
		c.onFirst()
	}
	return c.Rows.Row(values)
}
