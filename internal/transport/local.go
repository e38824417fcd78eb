package transport

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// runLocally gives jobs what session.sh gives them, without a shell in between and several at a time.
func runLocally(ctx context.Context, dir string, jobs []Job) []Result {
	results := make([]Result, len(jobs))
	if len(jobs) == 0 {
		return results
	}
	sh, err := exec.LookPath("sh")
	if err != nil {
		sh = "/bin/sh"
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		bash = sh
	}
	env := append(os.Environ(), "LC_ALL=C", "PATH="+os.Getenv("PATH")+":/usr/local/sbin:/usr/sbin:/sbin")
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		group.Go(func() error {
			cmd := exec.Command(sh, "-s")
			if job.Bash {
				cmd = exec.Command(bash, "-s")
			}
			cmd.Dir, cmd.Env = dir, env
			results[i] = runProcess(ctx, cmd, job)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func runProcess(ctx context.Context, cmd *exec.Cmd, job Job) Result {
	if ctx.Err() != nil {
		return Result{Failure: &Failure{Cause: Interrupted}}
	}
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return Result{Failure: &Failure{NotStarted, err.Error()}}
	}
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(job.stdin()), childStdout, childStdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	_ = childStdout.Close()
	if err != nil {
		return Result{Failure: &Failure{NotStarted, err.Error()}}
	}

	output, drained := tail{keep: job.keep()}, make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.CopyBuffer(&output, struct{ io.Reader }{stdout}, make([]byte, 4<<10))
	}()
	killGroup := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	limited, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	stopWatchdog := context.AfterFunc(limited, killGroup)
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	select {
	case <-ended:
	case <-limited.Done():
		select {
		case <-ended:
		case <-time.After(grace): // stuck in the kernel, as on a dead NFS mount
			return Result{Failure: timedOut(job.Timeout)}
		}
	}
	inTime := stopWatchdog()
	killGroup()
	// A child that left the group may hold the pipe for ever.
	_ = stdout.SetReadDeadline(time.Now().Add(500 * time.Millisecond))
	<-drained

	result := output.result(cmd.ProcessState.ExitCode())
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = 128 + int(status.Signal())
	}
	if ctx.Err() != nil {
		result.Failure = &Failure{Cause: Interrupted}
	} else if !inTime {
		result.Failure = timedOut(job.Timeout)
	}
	return result
}
