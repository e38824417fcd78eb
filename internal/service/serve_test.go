package service_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/service/daemon"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// A serverLog can be read while it is being written.
type serverLog struct {
	t     *testing.T
	guard sync.Mutex
	text  bytes.Buffer
}

func (l *serverLog) Write(line []byte) (int, error) {
	l.guard.Lock()
	defer l.guard.Unlock()
	return l.text.Write(line)
}

func (l *serverLog) count(text string) int {
	l.guard.Lock()
	defer l.guard.Unlock()
	return strings.Count(l.text.String(), text)
}

func (l *serverLog) waitFor(text string) {
	l.t.Helper()
	testbed.Eventually(l.t, "the log has "+text, func() bool { return l.count(text) > 0 })
}

// keepFresh runs a keeper until the test ends. Its interval is too long ever to pass.
func keepFresh(t *testing.T, s *service.Service) *serverLog {
	log := &serverLog{t: t}
	keeper, err := s.Serve(t.Context(), service.ServeOptions{
		Options: daemon.Options{
			Log:      slog.New(slog.NewTextHandler(log, nil)),
			Observe:  true,
			Interval: time.Hour,
		},
	})
	testbed.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var keeping sync.WaitGroup
	keeping.Go(func() { keeper.Run(ctx) })
	t.Cleanup(func() {
		stop()
		keeping.Wait()
	})
	return log
}

func waitForRows(t *testing.T, p *fixture.Project, query, want string) {
	t.Helper()
	testbed.Eventually(t, query+" gives "+want, func() bool { return p.Rows(query) == want })
}

func TestAnEditIsCheckedAtOnceAndABrokenOneChangesNothing(t *testing.T) {
	p, s := newProject(t, `resources: {a: {type: task, command: "true"}}`)
	log := keepFresh(t, s)

	p.Write("state.yaml", "resources: [")
	log.waitFor("the manifest can't be loaded")
	wantEqual(t, s.ManifestError() != nil, true)
	plan, err := s.Plan(t.Context(), service.PlanOptions{})
	testbed.Must(t, err)
	wantEqual(t, plan.Phases[0].Steps[0].ID, "a@localhost")
	p.Want("select count(*) from runs", "0") // there was no check to run

	p.Write("state.yaml", `resources: {b: {type: task, completion_check: "true"}}`)
	log.waitFor(`msg="checked the hosts" run=1 pass=1 fail=0 unknown=0`)
	wantEqual(t, s.ManifestError(), nil)
}

func TestAClusterIsObservedAgainWhenItsSettingsChange(t *testing.T) {
	p, s := newProject(t, "resources: {}\nclusters: {prod: {from: first.json}}")
	p.Write("first.json", testbed.Listing(testbed.NewApp("first")))
	p.Write("second.json", testbed.Listing(testbed.NewApp("second")))
	keepFresh(t, s)
	const present = "select name from applications where gone_at is null"
	waitForRows(t, p, present, "first")

	p.Write("state.yaml", "resources: {}\nclusters: {prod: {from: second.json}}")
	waitForRows(t, p, present, "second")
}
