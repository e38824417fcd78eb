package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/testbed"
)

// A job is a command that cron or a person runs again and again.
type job struct {
	command   string
	pause     time.Duration // the mean
	alsoExits []int         // codes besides 0 that are no fault
	before    func(run int)
}

func (s *soak) jobs() []job {
	// With this age the last tenth has more history than the second, and prunes have work in the second half.
	age := (s.length / 2).Round(time.Second)
	return []job{
		{command: "observe --changes", pause: 10 * time.Second, alsoExits: []int{3}},
		{command: "status --exit-code", pause: 3 * time.Second, alsoExits: []int{2, 3}},
		{command: "query vulnerable", pause: 5 * time.Second},
		{command: "query changes", pause: 5 * time.Second},
		{command: "backup --force backup.db", pause: 10 * time.Second},
		{command: fmt.Sprintf("prune --changes --older-than %.0fs", age.Seconds()), pause: 10 * time.Second},
		{command: "apply --yes conf reload", pause: 8 * time.Second, before: s.fleet.editManifest},
	}
}

// repeat kills a third of a job's runs, each at some moment of the time that a whole run takes.
func (s *soak) repeat(ctx context.Context, j job) {
	random := s.random(j.command)
	var whole, killed int
	var took time.Duration
	for run := 1; sleep(ctx, j.pause/2+upTo(random, j.pause)); run++ {
		if j.before != nil {
			j.before(run)
		}
		p := s.command(strings.Fields(j.command)...)
		began := time.Now()
		testbed.Must(s, p.Start())
		if moment := upTo(random, took); random.IntN(3) == 0 && whole > 0 {
			time.AfterFunc(moment, p.sendKill)
		}
		err := p.Wait()
		if p.diedOfKill() {
			killed++
			continue
		}
		whole++
		took = time.Since(began)
		s.checkJob(j, p, err)
	}
	fmt.Printf("%-40s %4d whole runs, %3d killed\n", j.command, whole, killed)
	if whole == 0 {
		s.Errorf("state %s never ran to its end", j.command)
	}
}

// checkJob also reads the output, since a failure to notify is only a warning.
func (s *soak) checkJob(j job, p *process, err error) {
	hasFailed := err != nil && !slices.Contains(j.alsoExits, p.ProcessState.ExitCode())
	output := p.output.String()
	if hasFailed || strings.Contains(output, "is locked") || strings.Contains(output, "notified") {
		s.Errorf("state %s: %v\n%.2000s", j.command, err, output)
	}
}
