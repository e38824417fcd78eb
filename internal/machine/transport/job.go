package transport

import "time"

// A Job is one script, run in a shell and process group of its own with /dev/null for stdin.
type Job struct {
	Script  string
	Timeout time.Duration
	Bash    bool // a user's command: bash where the host has it
	Keep    int  // how many of the output's last bytes to keep; 64 KiB when zero

	// Step marks a job that changes the host, and names it across runs. Such a job is never retried,
	// may leave a daemon behind, and doesn't start while an earlier run of that name is alive.
	// A job that does several steps has all their names, with spaces between them.
	Step string

	// Notes lets a step write to descriptor 9. That reaches us at once, apart from its output, and needs no disk.
	Notes bool

	// Light is for a short script of ours that starts nothing which could outlive it, and prints little. Alone in
	// its batch, it runs in a fork of the session's shell.
	Light bool

	// Feed is streamed to a step, which gets it by calling print_feed once. The bytes may be shared, and aren't copied.
	Feed []byte
}

func (j Job) keep() int {
	if j.Keep == 0 {
		return 64 << 10
	}
	return j.Keep
}

// allowance is the job's timeout, plus the time to send its feed.
func (j Job) allowance() time.Duration { return j.Timeout + timeToSend(feedLength(j.Feed)) }

// stdin is what the job's shell reads: a single command, so that nothing is left for the script to eat.
func (j Job) stdin() string {
	return "eval " + Quote(j.Script) + " </dev/null\n"
}

// A Result is how a job ended. Code and Output mean something only when Failure is nil.
type Result struct {
	Code    int
	Output  string // stdout and stderr together
	Cut     bool   // the output's start was dropped
	Notes   string // what a step wrote to descriptor 9, even if it then gave no exit code
	Failure *Failure
}
