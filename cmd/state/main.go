// Command state keeps one SQLite file that knows what your infrastructure should be, what was last
// seen of it, and what to do about the difference.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

type globals struct {
	Dir       string `short:"C" name:"chdir" placeholder:"DIR" help:"Run as if started in this folder."`
	Manifest  string `short:"f" env:"STATE_MANIFEST" placeholder:"FILE" help:"The manifest; by default state.yaml here or in the nearest folder above."`
	DB        string `name:"db" env:"STATE_DB" placeholder:"FILE" help:"The store; by default the one that the manifest names, or .state/state.db beside it."`
	Server    string `env:"STATE_SERVER" placeholder:"URL" help:"Read from a running serve, in place of the store."`
	TokenFile string `placeholder:"FILE" help:"Holds the server's token. By default --server takes STATE_TOKEN, and serve keeps one beside the store."`
	Format    string `short:"o" placeholder:"FORMAT" help:"text or json. query, graph and plan have more."`
	Quiet     bool   `short:"q" help:"Print nothing unless the exit code isn't 0."`
}

type cli struct {
	globals

	Init       initCmd       `cmd:"" help:"Write a small state.yaml that works on this machine."`
	Load       loadCmd       `cmd:"" help:"Validate the manifest and store it."`
	Observe    observeCmd    `cmd:"" help:"Look at hosts and clusters, and store what is seen."`
	Plan       planCmd       `cmd:"" help:"Show what would be done, and why."`
	Apply      applyCmd      `cmd:"" help:"Plan, show, ask, and run."`
	Record     recordCmd     `cmd:"" help:"Store an outcome that another tool brought about."`
	Hold       holdCmd       `cmd:"" help:"Keep a machine, unit, cluster or app out of applies and alerts for a while."`
	Unhold     unholdCmd     `cmd:"" help:"End a hold early."`
	Status     statusCmd     `cmd:"" help:"Show what is wrong or can't be seen, with the counts, on one screen."`
	Why        whyCmd        `cmd:"" help:"Explain a unit's condition, and what puts it in a plan."`
	Graph      graphCmd      `cmd:"" help:"Draw dependencies or dependents."`
	Landed     landedCmd     `cmd:"" help:"Tell whether a commit is live and healthy."`
	Query      queryCmd      `cmd:"" help:"Run read-only SQL or a saved query."`
	Schema     schemaCmd     `cmd:"" help:"Describe the views and their columns."`
	Serve      serveCmd      `cmd:"" help:"Keep the store fresh, and serve an API, metrics and a page."`
	Notify     notifyCmd     `cmd:"" help:"Send the receivers what is due, or send them a sample."`
	Prune      pruneCmd      `cmd:"" help:"Drop old history and give the space back."`
	Retire     retireCmd     `cmd:"" help:"Stop expecting a cluster, or a machine's facts, to be observed."`
	Backup     backupCmd     `cmd:"" help:"Write a consistent copy of the store."`
	Doctor     doctorCmd     `cmd:"" help:"Examine the store, the manifest, each machine and each cluster."`
	Completion completionCmd `cmd:"" help:"Print the completion script for bash, zsh or fish."`
	Version    versionCmd    `cmd:"" help:"Print the version and the store's format."`
}

// An exitCode ends a command with that code, and no further message.
type exitCode int

const (
	exitError      exitCode = 1
	exitFound      exitCode = 2 // with --exit-code: steps, a failing check, a problem or rows; for landed, not landed
	exitUnobserved exitCode = 3 // outranks exitFound
)

func (code exitCode) Error() string { return fmt.Sprint("exit ", int(code)) }

// exitFor maps a result to an exit code. With gate set, as by --exit-code, a finding or a partial run also counts.
func exitFor(status service.ExitStatus, gate bool) error {
	switch {
	case status.Failed:
		return exitError
	case status.Unseen:
		return exitUnobserved
	case gate && status.Partial: // a gate must not pass on what it never saw
		return exitUnobserved
	case gate && status.Found:
		return exitFound
	}
	return nil
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	// A closed pipe becomes a write error, so that it can't kill an apply halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args[0] == completeCommand {
		complete(args[1:])
		return 0
	}
	c, parsed, err := parse(args)
	e := newEnv(c.globals)
	if err != nil {
		return e.exit(fmt.Errorf("%w\nRun `state --help`, or `state COMMAND --help`", err))
	}
	if err := e.enter(parsed.Selected().Target.Addr().Interface()); err != nil {
		return e.exit(err)
	}
	return e.exit(parsed.Run(e))
}

// exit prints the error that a command ended with, closes e, and returns the exit code.
func (e *env) exit(err error) int {
	code, saidAll := errors.AsType[exitCode](err)
	if !saidAll && err != nil {
		code = exitError
		e.flush()
		e.stderr.Linef("state: %s", render.SafeLines(err.Error()))
	}
	if code != 0 {
		e.flushHeld()
	}
	if err := e.close(); err != nil && code != exitError {
		fmt.Fprintln(os.Stderr, "state:", err)
		code = exitError
	}
	return int(code)
}
