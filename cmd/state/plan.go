package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/observers/poll"
	"github.com/state/state/planner"
)

type selectionFlags struct {
	Dependencies []string `placeholder:"WHICH" help:"outdated (default), all, broken or none. For update and refresh."`
	Children     []string `placeholder:"WHICH" help:"outdated (update's default), all (refresh's default) or partial."`
	Ghosts       []string `placeholder:"WHEN" help:"last (default), first, only or ignore. For update."`
	NoCascade    bool     `help:"Keep what depends on the targets. For destroy and recreate."`
	All          bool     `help:"Destroy or recreate the whole project."`
	IncludeHeld  bool     `help:"Also take in what is held."`
	boundaryFlags
}

// request reads [OPERATION] [TARGET…] with the flags.
func (f selectionFlags) request(words []string) service.PlanRequest {
	request := service.PlanRequest{
		Operation:    planner.Update,
		Targets:      words,
		Machines:     f.Machine,
		Tags:         f.Tag,
		Dependencies: f.Dependencies,
		Children:     f.Children,
		Ghosts:       f.Ghosts,
		NoCascade:    f.NoCascade,
		All:          f.All,
		IncludeHeld:  f.IncludeHeld,
	}
	if len(words) > 0 && slices.Contains(service.Operations, words[0]) {
		request.Operation = words[0]
		request.Targets = words[1:]
	}
	return request
}

type planFlags struct {
	Words []string `arg:"" optional:"" name:"operation|target" help:"update (default), destroy, recreate, refresh or preview; then ids, paths or globs."`
	selectionFlags
	Verbose  bool `short:"v" help:"Give each machine its own line."`
	Parallel int  `default:"${parallel}" placeholder:"N" help:"How many machines at once."`
}

func (f planFlags) planOptions(e *env, refresh bool) service.PlanOptions {
	return service.PlanOptions{
		Request:     f.request(f.Words),
		Refresh:     refresh,
		PollOptions: e.pollOptions(f.Parallel),
		OnRefreshed: func(seen *poll.Observation) {
			e.stderr.Progress("")
			e.warnOf(seen)
		},
	}
}

type planCmd struct {
	planFlags
	Refresh  bool `help:"First observe what the plan could select."`
	ExitCode bool `help:"Exit 3 if a unit that it could select can't be seen, and otherwise 2 if the plan has steps."`
	ShowSQL  bool `name:"show-sql" help:"Print the SQL that gives the steps."`
	Diff     bool `help:"Show each step's edited keys, and a file's diff from its record, or with --refresh from the host's."`
	Scratch  bool `help:"Plan this checkout's manifest against the store's records, and leave the store as it is."`
}

func (planCmd) formats() []string { return []string{"text", "json", "markdown"} }

func (planCmd) Help() string {
	return `Without --refresh, planning reads the store and touches no host. Examples:

  state plan --refresh --exit-code
  state plan edge/run --machine web1
  state plan destroy 'old/*' --no-cascade
  state plan --diff --refresh
  state plan --scratch --server https://state.example.com -o markdown    # a pull request's comment
  state plan --show-sql | sqlite3 .state/state.db`
}

func (c planCmd) Run(e *env) error {
	if c.Refresh || c.Scratch {
		e.stopOnSignal()
	}
	if c.Scratch {
		scratch, err := e.service.Scratch(e.ctx, e.source.CopyRecords)
		if err != nil {
			return err
		}
		defer scratch.Close()
		e.source = localSource{scratch}
	}
	if c.ShowSQL {
		return c.showSQL(e)
	}
	options := c.planOptions(e, c.Refresh)
	options.Diff = c.Diff || e.Format == "markdown"
	result, err := e.source.Plan(e.ctx, options)
	if err != nil {
		return err
	}
	return cmp.Or(e.showPlan(result, c.Verbose, c.Refresh), exitFor(result.ExitStatus(), c.ExitCode))
}

func (c planCmd) showSQL(e *env) error {
	result, err := e.source.PlanSQL(e.ctx, c.planOptions(e, c.Refresh))
	if err != nil {
		return err
	}
	err = e.report(result, func() { _, _ = fmt.Fprint(e.stdout, result.SQL) })
	return cmp.Or(err, exitFor(result.ExitStatus(), c.ExitCode))
}

// showPlan prints a plan, and for a preview what its unit would do.
func (e *env) showPlan(result *service.PlanResult, verbose, isRefreshed bool) error {
	if e.Format == "markdown" {
		e.stdout.PlanMarkdown(result.PlanWithPreview, verbose)
		return nil
	}
	return e.report(result, func() {
		e.stdout.Plan(result.Plan, verbose)
		if result.Diffs != nil {
			e.stdout.Diffs(result.Diffs)
			e.stdout.Linef("\nDigest: %s", render.Safe(result.Digest))
		}
		if result.Preview != nil {
			step := result.Phases[0].Steps[0]
			e.stdout.Preview(result.Preview, step.Type == "file")
		}
		e.flush()
		if !isRefreshed {
			e.stderr.Knowledge(result.Knowledge, time.Now().Format(time.RFC3339))
		}
		e.warn(result.Warnings...)
	})
}
