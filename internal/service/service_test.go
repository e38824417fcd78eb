package service_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

func newProject(t *testing.T, manifest string) (*fixture.Project, *service.Service) {
	p := fixture.New(t)
	p.Load(manifest)
	return p, service.Over(p.Store, service.Config{Manifest: p.Path("state.yaml")})
}

// newUnopened is a service as a command makes it, on the fixture's store.
func newUnopened(t *testing.T, p *fixture.Project, config service.Config) *service.Service {
	config.Manifest = p.Path("state.yaml")
	config.DB = p.Store.Path()
	s, err := service.New(config)
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, s.Close()) })
	return s
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf(" got: %+v\nwant: %+v", got, want)
	}
}

func wantWithin(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q isn't in:\n%s", want, text)
	}
}

func wantInvalid(t *testing.T, err error, text string) {
	t.Helper()
	if reason, refused := refusal.ReasonOf(err); !refused || reason != refusal.Invalid {
		t.Errorf("got %v, want a refusal with %q", err, text)
		return
	}
	wantWithin(t, err.Error(), text)
}

const oneStep = `resources: {a: {type: task, command: "echo ran >log"}}`

func TestAnEmptyValueNeverMeansEverything(t *testing.T) {
	p, s := newProject(t, oneStep)
	empty := []string{""}
	for option, request := range map[string]service.PlanRequest{
		"a target":       {Targets: []string{"a", ""}},
		"--machine":      {Machines: empty},
		"--tag":          {Tags: empty},
		"--dependencies": {Dependencies: empty},
		"--children":     {Children: empty},
		"--ghosts":       {Ghosts: empty},
	} {
		options := service.PlanOptions{Request: request}
		_, err := s.Plan(t.Context(), options)
		wantInvalid(t, err, option+" was given an empty value")
		_, err = s.Apply(t.Context(), service.ApplyOptions{PlanOptions: options})
		wantInvalid(t, err, option+" was given an empty value")
	}
	wantEqual(t, p.Read("log"), "(missing)")
}

func TestAnOptionMayBeRepeatedButNotChanged(t *testing.T) {
	_, s := newProject(t, oneStep)
	plan := func(ghosts ...string) error {
		_, err := s.Plan(t.Context(), service.PlanOptions{Request: service.PlanRequest{Ghosts: ghosts}})
		return err
	}
	testbed.Must(t, plan("first", "first"))
	wantInvalid(t, plan("first", "last"), "--ghosts was given both first and last")
	wantInvalid(t, plan("never"), `--ghosts can't be "never"`)
}

func TestAnApplyHoldsItsLockWhileItAsksAndRunsNothingAfterANo(t *testing.T) {
	p, s := newProject(t, oneStep)
	no := errors.New("no")
	_, err := s.Apply(t.Context(), service.ApplyOptions{Confirm: func(_ *planner.Plan, changes bool) error {
		wantEqual(t, changes, true)
		_, err := s.Apply(t.Context(), service.ApplyOptions{})
		wantWithin(t, fmt.Sprint(err), "another apply is running")
		return no
	}})
	wantEqual(t, err, no)
	wantEqual(t, p.Read("log"), "(missing)")

	result, err := s.Apply(t.Context(), service.ApplyOptions{})
	testbed.Must(t, err)
	wantEqual(t, result.ExitStatus(), service.ExitStatus{})
	wantEqual(t, p.Read("log"), "ran\n")
}

func TestNothingBeginsAfterALoadThatWasInterrupted(t *testing.T) {
	p := fixture.New(t)
	p.Write("state.yaml", oneStep)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := newUnopened(t, p, service.Config{Warn: func(...string) { interrupt() }}) // called as the load ends

	_, err := s.Apply(ctx, service.ApplyOptions{})
	wantEqual(t, fmt.Sprint(err), "interrupted")
	p.Want("select count(*) from runs", "0")
}

func TestTheActorAndTheSecretsAreThoseThatWerePassedIn(t *testing.T) {
	t.Setenv("STATE_ACTOR", "the environment")
	t.Setenv("STATE_SECRET_WORD", "from-the-environment")
	p := fixture.New(t)
	p.Write("state.yaml", `
resources:
  a: {type: task, command: "echo {{secrets.word}} >log", completion_check: "grep -q {{secrets.word}} log"}
`)
	p.Write("log", "")
	s := newUnopened(t, p, service.Config{Actor: "ann", Secrets: secret.Given(map[string]string{"WORD": "passed-in"})})
	_, err := s.Apply(t.Context(), service.ApplyOptions{})
	testbed.Must(t, err)
	wantEqual(t, p.Read("log"), "passed-in\n")
	wantEqual(t, observe(t, s).ExitStatus(), service.ExitStatus{})
	p.Want("select distinct actor from runs", "ann")

	withoutSecrets := newUnopened(t, p, service.Config{})
	wantEqual(t, observe(t, withoutSecrets).ExitStatus(), service.ExitStatus{Unseen: true})
}
