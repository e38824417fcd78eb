package transport

import (
	"time"
)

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
