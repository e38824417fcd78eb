package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
)

// An env is what every command runs in. Results go to stdout; progress and warnings go to stderr.
type env struct {
	globals
	ctx            context.Context
	stdout, stderr render.Screen

	buffered         *bufio.Writer
	heldOut, heldErr bytes.Buffer     // under --quiet, until the exit code is known
	service          *service.Service // nil for a command that needs no project
	source           source
}

func screenOf(file *os.File) render.Screen {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil { // it isn't a terminal
		return render.Screen{Writer: file}
	}
	return render.Screen{
		Writer: file,
		Width:  cmp.Or(width, 80),
		Color:  os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

func newEnv(g globals) *env {
	e := &env{globals: g, ctx: context.Background(), buffered: bufio.NewWriterSize(os.Stdout, 64<<10)}
	if g.Quiet {
		e.mute()
	} else {
		e.unmute()
	}
	return e
}

// mute holds all output back.
func (e *env) mute() {
	e.stdout = render.Screen{Writer: &e.heldOut}
	e.stderr = render.Screen{Writer: &e.heldErr}
}

// unmute ends --quiet, for what must be seen whatever the exit code.
func (e *env) unmute() {
	e.stdout = screenOf(os.Stdout)
	e.stdout.Writer = e.buffered
	e.stderr = screenOf(os.Stderr)
}

// flushHeld unmutes, and prints what --quiet has held back so far.
func (e *env) flushHeld() {
	e.unmute()
	_, _ = e.heldOut.WriteTo(e.buffered)
	e.flush()
	_, _ = e.heldErr.WriteTo(os.Stderr)
}

// flush leaves its error in the writer, for close to report.
func (e *env) flush() { _ = e.buffered.Flush() }

// enter applies the global flags for a command.
func (e *env) enter(command any) error {
	if err := e.chooseFormat(formatsOf(command)); err != nil {
		return err
	}
	if e.Dir != "" {
		if err := os.Chdir(e.Dir); err != nil {
			return err
		}
	}
	if err := e.findProjectFor(command); err != nil {
		return err
	}
	return e.chooseSource(command)
}

func (e *env) findProjectFor(command any) error {
	switch command.(type) {
	case *initCmd, *schemaCmd, *completionCmd, *versionCmd:
		return nil
	case *queryCmd: // it can't write, so it needn't look up who is asking
		return e.findProject(service.Config{})
	}
	return e.findProject(service.Config{Actor: actor(), Secrets: secret.FromVariables(os.Environ())})
}

// actor is $STATE_ACTOR, or else user@host.
func actor() string {
	if actor := os.Getenv("STATE_ACTOR"); actor != "" {
		return actor
	}
	host, _ := os.Hostname()
	return cmp.Or(os.Getenv("SUDO_USER"), transport.LocalLogin()) + "@" + host
}

// findProject sets e.service, on the manifest and the store that the global flags name.
func (e *env) findProject(config service.Config) (err error) {
	config.Manifest = e.Manifest
	config.DB = e.DB
	config.ReadsServer = e.Server != ""
	config.Warn = e.warn
	e.service, err = service.New(config)
	return err
}

// chooseFormat checks --format against those that a command has. The first is its default, and the one for people.
func (e *env) chooseFormat(formats []string) error {
	switch {
	case slices.Contains(formats, e.Format):
	case e.Format == "", e.Format == "text", e.Format == "table":
		e.Format = formats[0]
	default:
		return fmt.Errorf("--format can't be %q here: it is one of %s", e.Format, strings.Join(formats, ", "))
	}
	return nil
}

func formatsOf(command any) []string {
	if own, ok := command.(interface{ formats() []string }); ok {
		return own.formats()
	}
	return []string{"text", "json"}
}

func (e *env) close() error {
	err := unlessClosed(e.buffered.Flush())
	if e.service == nil {
		return err
	}
	return errors.Join(err, e.service.Close())
}

// stopOnSignal makes Ctrl-C and SIGTERM end the command's work in good order. A second one kills it.
func (e *env) stopOnSignal() {
	ctx, stop := signal.NotifyContext(e.ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	e.ctx = ctx
}

// report writes a result as JSON, or by the function for people.
func (e *env) report(result any, text func()) error {
	if e.Format == "json" {
		return unlessClosed(e.stdout.JSON(result))
	}
	text()
	return nil
}

// unlessClosed takes an error of writing to stdout. A closed pipe is none: its reader has had all that it wanted, and
// the command's own outcome still decides the exit code.
func unlessClosed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// warn writes warnings after whatever has been printed so far.
func (e *env) warn(warnings ...string) {
	e.flush()
	e.stderr.Warnings(warnings)
}

func stdinIsTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }
