package transport

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// runLocally gives jobs what session.sh gives them, without a shell in between and several at a time.
func runLocally(ctx context.Context, dir string, jobs []Job, timeouts *timeouts) []Result {
	results := make([]Result, len(jobs))
	if len(jobs) == 0 {
		return results
	}
	sh := lookPathOr("sh", "/bin/sh")
	bash := lookPathOr("bash", sh)
	env := append(os.Environ(), "LC_ALL=C", "PATH="+os.Getenv("PATH")+":/usr/local/sbin:/usr/sbin:/sbin")
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		group.Go(func() error {
			shell := sh
			if job.Bash {
				shell = bash
			}
			cmd := exec.Command(shell, "-s")
			cmd.Dir = dir
			cmd.Env = env
			results[i] = timeouts.unlessHung(func() Result { return runProcess(ctx, cmd, job) })
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func lookPathOr(program, fallback string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return fallback
	}
	return path
}

func runProcess(ctx context.Context, cmd *exec.Cmd, job Job) Result {
	if ctx.Err() != nil {
		return Result{Failure: &Failure{Cause: Interrupted}}
	}
	stdout, err := startProcess(cmd, job)
	if err != nil {
		return Result{Failure: &Failure{NotStarted, err.Error()}}
	}
	defer stdout.Close()
	output := tail{keep: job.keep()}
	drained := inBackground(func() {
		// The wrapper hides the file's WriteTo, which would bring a larger buffer of its own.
		_, _ = io.CopyBuffer(&output, struct{ io.Reader }{stdout}, make([]byte, 4<<10))
	})

	killGroup := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	limited, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	stopWatchdog := context.AfterFunc(limited, killGroup)
	if !awaitExit(limited, cmd) {
		return Result{Failure: timedOut(job.Timeout)}
	}
	inTime := stopWatchdog()
	killGroup()
	// A child that left the group may hold the pipe for ever.
	_ = stdout.SetReadDeadline(time.Now().Add(500 * time.Millisecond))
	<-drained

	result := output.result(exitCode(cmd.ProcessState))
	if ctx.Err() != nil {
		result.Failure = &Failure{Cause: Interrupted}
	} else if !inTime {
		result.Failure = timedOut(job.Timeout)
	}
	return result
}

// startProcess starts a job in a process group of its own, and returns the pipe with its stdout and stderr.
func startProcess(cmd *exec.Cmd, job Job) (*os.File, error) {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	cmd.Stdin = strings.NewReader(job.stdin())
	cmd.Stdout = childStdout
	cmd.Stderr = childStdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		_ = stdout.Close()
		return nil, err
	}
	return stdout, nil
}

// awaitExit reports whether the process ended, at the latest some grace after ctx did.
func awaitExit(ctx context.Context, cmd *exec.Cmd) bool {
	ended := inBackground(func() { _ = cmd.Wait() })
	select {
	case <-ended:
		return true
	case <-ctx.Done():
	}
	select {
	case <-ended:
		return true
	case <-time.After(grace): // stuck in the kernel, as on a dead NFS mount
		return false
	}
}

// exitCode is what a shell would put in $?.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// inBackground starts work, and returns a channel that is closed when it is done.
func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

// LocalHome is what ~ means on this machine.
func LocalHome() string { return os.Getenv("HOME") }

// LocalLogin is the name of the user that this process runs as.
func LocalLogin() string {
	current, err := user.Current()
	if err != nil {
		return strconv.Itoa(os.Getuid())
	}
	return current.Username
}
