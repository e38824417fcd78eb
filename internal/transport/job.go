package transport

import (
	"strings"
	"time"
)

// A Job is one script, run in a shell and process group of its own with /dev/null for stdin.
type Job struct {
	Script  string
	Timeout time.Duration
	Bash    bool // a user's command: bash where the host has it
	Keep    int  // how many of the output's last bytes to keep; 64 KiB when zero

	// Step marks a job that changes the host, and names it across runs. Such a job is never retried,
	// may leave a daemon behind, and doesn't start while an earlier run of that name is alive.
	Step string
}

func (j Job) keep() int {
	if j.Keep == 0 {
		return 64 << 10
	}
	return j.Keep
}

// stdin is what the job's shell reads: a single command, so that nothing is left for the script to eat.
func (j Job) stdin() string {
	return "eval " + Quote(j.Script) + " </dev/null\n"
}

// A Result is how a job ended. Code and Output mean something only when Failure is nil.
type Result struct {
	Code    int
	Output  string // stdout and stderr together
	Cut     bool   // the output's start was dropped
	Failure *Failure
}

// Why a job gave no exit code.
const (
	Unreachable    = "unreachable"
	Authentication = "authentication"
	HostKey        = "host key"
	Sudo           = "sudo"
	Timeout        = "timeout"
	Lost           = "connection lost"
	Busy           = "busy"
	NotStarted     = "not started"
	Interrupted    = "interrupted"
)

// A Failure is a job that could not be run to its end.
type Failure struct {
	Cause  string
	Detail string
}

func (f *Failure) Error() string {
	if f.Detail == "" {
		return f.Cause
	}
	return f.Cause + ": " + f.Detail
}

func timedOut(after time.Duration) *Failure {
	return &Failure{Timeout, "no answer in " + after.String()}
}

// loginFailure tells from what ssh, sudo or the exec command said why no shell answered.
func loginFailure(stderr string, sudo bool) *Failure {
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	signs := []struct{ cause, text string }{
		{HostKey, "REMOTE HOST IDENTIFICATION HAS CHANGED"},
		{HostKey, "Host key verification failed"},
		{HostKey, "no matching host key type"},
		{Authentication, "Permission denied ("},
		{Authentication, "Too many authentication failures"},
		{Authentication, "password has expired"},
		{Unreachable, "ssh: "},
		{Sudo, "sudo"},
	}
	for _, sign := range signs {
		for _, line := range lines {
			if strings.Contains(line, sign.text) && (sudo || sign.cause != Sudo) {
				return &Failure{sign.cause, strings.TrimPrefix(strings.Trim(line, "@ "), "sudo: ")}
			}
		}
	}
	if len(lines) == 0 {
		return &Failure{Unreachable, "no shell answered"}
	}
	return &Failure{Unreachable, lines[len(lines)-1]}
}

// A tail keeps the last bytes written to it.
type tail struct {
	keep    int
	bytes   []byte
	dropped bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.bytes = append(t.bytes, p...)
	if len(t.bytes) > 2*t.keep {
		t.trim()
	}
	return len(p), nil
}

func (t *tail) trim() {
	if extra := len(t.bytes) - t.keep; extra > 0 {
		t.bytes, t.dropped = t.bytes[:copy(t.bytes, t.bytes[extra:])], true
	}
}

func (t *tail) result(code int) Result {
	t.trim()
	return Result{Code: code, Output: string(t.bytes), Cut: t.dropped}
}
