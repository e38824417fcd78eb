package transport

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

//go:embed session.sh
var prelude string

const (
	grace      = 10 * time.Second // how long after the host's watchdog the controller gives up
	killedCode = 128 + int(syscall.SIGKILL)
	maxNotes   = 4 << 20
	busyCode   = -1
	noTempCode = -2
)

// A session is one `sh -s` that reads batches of jobs until its stdin closes.
type session struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail
	frames *frameReader
	notes  tail // of the step that runs, or ran last
}

func startShell(e Endpoint, sudo bool, nonce string) (*session, error) {
	args := e.shellCommand(sudo)
	s := &session{cmd: exec.Command(args[0], args[1:]...), stderr: tail{keep: 4 << 10}}
	// Ctrl-C must reach only us, and a jump host's ssh must find no terminal to prompt on.
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: e.Kind == SSH, Setpgid: e.Kind != SSH}
	s.cmd.Dir = e.workingDir()
	s.cmd.WaitDelay = time.Second
	s.cmd.Stderr = &s.stderr
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	s.cmd.Stdout = childStdout
	s.stdout = stdout
	s.frames = newFrameReader(stdout, nonce)
	s.stdin, err = s.cmd.StdinPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	return s, nil
}

// interruptOn makes reads fail once ctx ends, until stop is called.
func (s *session) interruptOn(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = s.stdout.Close() })
}

// send writes a script inside one { }, so that half of it runs nothing. A failed write shows as the end of stdout.
func (s *session) send(script string) {
	go func() { _, _ = io.WriteString(s.stdin, "{\n"+script+"\n}\n") }()
}

func (s *session) skipTo(word string, within time.Duration) error {
	_, err := s.readTo(word, within, &tail{})
	return err
}

func (s *session) readTo(word string, within time.Duration, text *tail) (marker, error) {
	if err := s.stdout.SetReadDeadline(time.Now().Add(within)); err != nil {
		return marker{}, err
	}
	m, err := s.frames.next(text)
	if err == nil && m.word != word {
		err = fmt.Errorf("the host sent %q in place of %q", m.word, word)
	}
	return m, err
}

// run returns the results of the jobs that ended, in order, and why the next one didn't.
func (s *session) run(ctx context.Context, jobs []Job, timeouts *timeouts) ([]Result, *Failure) {
	stop := s.interruptOn(ctx)
	defer stop()
	script := batchScript(jobs)
	s.send(script)
	// The host reads the whole batch before it begins.
	timeout := loginDeadline + timeToSend(len(script))
	results := make([]Result, 0, len(jobs))
	for number, job := range jobs {
		if hung := timeouts.verdict(); hung != nil {
			return results, hung
		}
		result, err := s.await(number, job, timeout, isLight(jobs))
		switch {
		case err == nil:
			timeouts.count(result.Failure)
			results = append(results, result)
		case ctx.Err() != nil:
			return results, &Failure{Cause: Interrupted}
		case errors.Is(err, os.ErrDeadlineExceeded):
			s.stopLightJob()
			timeouts.count(timedOut(job.Timeout))
			return results, timedOut(job.Timeout)
		default:
			return results, &Failure{Cause: Lost}
		}
	}
	if s.skipTo("done", grace+timeToSend(feedLength(jobs[0].Feed))) != nil {
		return results, &Failure{Cause: Lost}
	}
	return results, nil
}

func isLight(jobs []Job) bool { return len(jobs) == 1 && jobs[0].Light }

// stopLightJob is the last command of a session. It doesn't wait long for one that no longer reads.
func (s *session) stopLightJob() {
	select {
	case <-inBackground(func() { _, _ = io.WriteString(s.stdin, "state_stop\n") }):
	case <-time.After(100 * time.Millisecond):
	}
}

func (s *session) await(number int, job Job, timeout time.Duration, isLight bool) (Result, error) {
	if job.Feed != nil {
		if err := s.skipTo("feed", timeout); err != nil {
			return Result{}, err
		}
		go writeFeed(s.stdin, job.Feed)
	}
	if err := s.skipTo("begin", timeout); err != nil {
		return Result{}, err
	}
	began := time.Now()
	outputDue := job.allowance()
	if !isLight { // the host's watchdog comes first
		outputDue += grace
	}
	if job.Step != "" { // its notes come as it runs, and its output when it has ended
		if _, err := s.readTo("noted", outputDue, &s.notes); err != nil {
			return Result{}, err
		}
		outputDue = loginDeadline
	}
	output := tail{keep: job.keep()}
	end, err := s.readTo("end", outputDue, &output)
	if err != nil {
		return Result{}, err
	}
	if end.job != number {
		return Result{}, fmt.Errorf("the host ended job %d in place of %d", end.job, number)
	}
	result := output.result(end.code)
	switch {
	case end.code == busyCode:
		result.Failure = &Failure{Busy, result.Output}
	case end.code == noTempCode:
		result.Failure = &Failure{NotStarted, result.Output}
	case end.code == killedCode && time.Since(began) >= job.Timeout*3/4:
		result.Failure = timedOut(job.Timeout)
	}
	return result, nil
}

func batchScript(jobs []Job) string {
	var script strings.Builder
	for number, job := range jobs {
		runner := "state_check"
		if job.Step != "" {
			runner = "state_change"
		}
		shell := "sh"
		if job.Bash {
			shell = `"$state_bash"`
		}
		switch {
		case isLight(jobs):
			runner = "state_lightly " + runner
		case job.Feed != nil:
			runner = fmt.Sprint("state_feed ", feedLength(job.Feed), " ", runner)
		}
		seconds := int(math.Ceil(job.allowance().Seconds()))
		stdin := Quote(job.stdin())
		fmt.Fprintf(&script, "%s %d %d %s %s %s %t\n",
			runner, number, seconds, shell, stdin, Quote(job.Step), job.Notes)
	}
	if !isLight(jobs) {
		script.WriteString("state_mark done")
	}
	return script.String()
}

// alive reports whether an earlier run of a step is still going on the host.
func (s *session) alive(ctx context.Context, step string) (bool, *Failure) {
	stop := s.interruptOn(ctx)
	defer stop()
	s.send("state_any_alive " + Quote(step) + "; state_mark end 0 $?")
	end, err := s.readTo("end", loginDeadline, &tail{})
	if err != nil {
		return false, &Failure{Cause: Lost}
	}
	return end.code == 0, nil
}

// release lets the shell end by itself, after any job that it is running. It waits a moment for that, so that
// the connection and the journal's lock have ended when the next begins.
func (s *session) release() {
	_ = s.stdin.Close()
	_ = s.stdout.Close()
	select {
	case <-inBackground(func() { _ = s.cmd.Wait() }):
	case <-time.After(time.Second):
	}
}

// kill ends the local side at once and waits for what it had to say. It returns -1 unless that ended by itself.
func (s *session) kill() (code int) {
	_ = s.stdin.Close()
	_ = s.stdout.Close()
	ended := inBackground(func() { _ = s.cmd.Wait() })
	select {
	case <-ended:
		return s.cmd.ProcessState.ExitCode()
	case <-time.After(200 * time.Millisecond):
	}
	// A shell under sudo is not ours to kill; its closed pipes end it.
	if syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) == nil {
		<-ended
	}
	return -1
}
