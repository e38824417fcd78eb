package soak

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A process is one of state.
type process struct {
	*exec.Cmd
	output   bytes.Buffer
	isKilled atomic.Bool
}

// command returns one that has yet to start. It is ended if it outlives the test, or any sound length.
func (s *soak) command(args ...string) *process {
	limit := timeout
	if args[0] == "serve" {
		limit += s.length + 2*timeout
	}
	ctx, cancel := context.WithTimeout(s.Context(), limit)
	s.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, s.fleet.binary, args...)}
	p.Dir = s.fleet.dir
	p.Env = append(s.inbox.secretsFor(p), "PATH="+os.Getenv("PATH"), "HOME="+p.Dir, "TMPDIR="+p.Dir)
	p.Stdout = &p.output
	p.Stderr = &p.output
	p.WaitDelay = 10 * time.Second
	return p
}

func (s *soak) mustRun(args ...string) {
	s.Helper()
	p := s.command(args...)
	if err := p.Run(); err != nil {
		s.Errorf("state %s: %v\n%s", strings.Join(args, " "), err, &p.output)
	}
}

// sendKill is kill -9.
func (p *process) sendKill() {
	p.isKilled.Store(true)
	_ = p.Process.Kill()
}

// diedOfKill is false for one that had ended before the kill came. The process must have been waited for.
func (p *process) diedOfKill() bool {
	return p.isKilled.Load() && p.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}
