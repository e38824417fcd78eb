// Package soak runs `state serve` for a compressed day, beside all that a user runs and under random kills.
// STATE_SOAK_LENGTH gives its length, and STATE_SOAK_SEED repeats its choices. `task soak` runs it.
package soak

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// timeout is how long anything may take before it counts as hung or lost.
const timeout = 3 * time.Minute

// A soak is one run of the test.
type soak struct {
	*testing.T
	length time.Duration
	seed   uint64

	fleet *fleet
	inbox *inbox

	rounds chan struct{} // gets a value after a round of the server, if there is room
}

func TestADayOfServe(t *testing.T) {
	s := newSoak(t)
	s.fleet = newFleet(t)
	s.inbox = startInbox(t)
	s.mustRun("apply", "--yes")
	s.mustRun("observe")
	s.mustRun("status", "--exit-code")
	if t.Failed() {
		return
	}

	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	stopWorkers := func() {
		cancel()
		workers.Wait()
	}
	defer stopWorkers()
	for _, job := range s.jobs() {
		workers.Go(func() { s.repeat(ctx, job) })
	}
	for _, outages := range s.fleet.outages() {
		workers.Go(func() { s.stage(ctx, outages) })
	}
	workers.Go(func() { s.keepDeploying(ctx) })

	// A kill would hide a leak, so the server that is measured is spared until its time is up.
	s.keepKillingServers("before")
	measured := s.startServer()
	measured.awaitWarmth()
	tenths := s.measure(measured)
	measured.kill()
	s.keepKillingServers("after")

	last := s.startServer()
	stopWorkers()
	s.checkRecovery()
	last.stop()

	printTenths(tenths)
	s.inbox.print()
	for _, fault := range append(growth(tenths[1], tenths[9]), s.inbox.faults()...) {
		t.Error(fault)
	}
}

func newSoak(t *testing.T) *soak {
	if os.Getenv("STATE_SOAK_LENGTH") == "" {
		t.Skip("this needs a length, as in STATE_SOAK_LENGTH=30m")
	}
	if runtime.GOOS != "linux" {
		t.Skip("this needs Linux's /proc")
	}
	length, err := time.ParseDuration(os.Getenv("STATE_SOAK_LENGTH"))
	testbed.Must(t, err)
	s := &soak{T: t, length: length, seed: rand.Uint64(), rounds: make(chan struct{}, 1)}
	if seed := os.Getenv("STATE_SOAK_SEED"); seed != "" {
		s.seed, err = strconv.ParseUint(seed, 10, 64)
		testbed.Must(t, err)
	}
	fmt.Printf("STATE_SOAK_LENGTH=%s STATE_SOAK_SEED=%d\n", s.length, s.seed)
	return s
}

// random gives each worker its own choices, which so don't depend on the order in which workers run.
func (s *soak) random(worker string) *rand.Rand {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(worker))
	return rand.New(rand.NewPCG(s.seed, hash.Sum64()))
}

// keepKillingServers goes on for a tenth of the length.
func (s *soak) keepKillingServers(when string) {
	random := s.random("kills " + when)
	kills := 0
	for end := time.Now().Add(s.length / 10); time.Now().Before(end); kills++ {
		server := s.startServer()
		time.Sleep(upTo(random, 12*time.Second))
		server.kill()
	}
	fmt.Printf("killed the server %d times %s the measured stretch\n", kills, when)
}

// checkRecovery asserts that the kills have left nothing that one apply doesn't mend.
func (s *soak) checkRecovery() {
	s.mustRun("apply", "--yes")
	var output string
	isClean := eventually(func() bool {
		status := s.command("status", "--exit-code")
		err := status.Run()
		output = status.output.String()
		return err == nil
	})
	if !isClean {
		s.Errorf("problems are left at the end:\n%s", output)
	}
	s.mustRun("doctor")
	s.mustRun("notify") // what is still in an outbox must be judged too
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Float64() * float64(limit))
}

// sleep reports whether ctx is still alive after the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// eventually reports whether something came to hold within the timeout.
func eventually(holds func() bool) bool {
	for end := time.Now().Add(timeout); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
