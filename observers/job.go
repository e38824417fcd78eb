package observers

import (
	"context"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/secret"
)

// A Request says how the jobs that are asked for will be run.
type Request struct {
	HasManifest bool // on disk or in the store
	Scheduled   bool // by a server, which wants no run where there is nothing to look at

	// Exclusive makes a job return ErrBusy while another exclusive one is at work on its subject.
	Exclusive bool

	Every     time.Duration // the interval of the server's schedule
	InPassing bool          // for another command, which needs the answer now

	Parallel int // how many machines at once; the default when zero
	Secrets  secret.Values

	// Progress, if set, is called as each machine's results are stored.
	Progress func(machinesDone, machines int)
}

// ForRound returns the request for one poll. Each round of a server reads its secrets anew.
func (r Request) ForRound() Request {
	if r.Scheduled {
		r.Secrets = r.Secrets.Fresh()
	}
	return r
}

// DefaultParallel is how many machines are worked on at once, unless the user says otherwise.
const DefaultParallel = 32

// Parallelism is what the user gave, or the default for 0 or less.
func Parallelism(given int) int {
	if given <= 0 {
		return DefaultParallel
	}
	return given
}

// A Stage is a job's place in the order of one observation.
type Stage int

// The stages.
const (
	First Stage = iota
	AfterFacts
	Last
)

// A Job is one thing to look at. Jobs run side by side.
type Job struct {
	Subject string

	// Settings encodes all else that the job was made from. A server starts the job again when that changes.
	Settings string

	// Poll makes one run. What it can't see is in the report, and is no error. A job with nothing to look at just
	// now returns neither.
	Poll func(ctx context.Context) (Report, error)

	// Stage makes it wait for the jobs of earlier stages that are run with it, since it reads what they store.
	Stage Stage

	// Watch, if set, follows the subject until ctx ends, and reports each thing that it stores. A server uses it in
	// place of Poll.
	Watch func(ctx context.Context, report func(Report)) error

	// These say when a server polls again.
	Every      time.Duration // its own interval when zero
	AfterError time.Duration // as after any other round when zero
	AfterEdit  bool          // at once when the manifest has changed
	MayOverlap bool          // when the interval is over, even if the last poll isn't
}

// A Report is what one run saw.
type Report interface {
	Summary() Summary
}

// A Summary is what the reports of all observers have in common.
type Summary struct {
	Run      int64          `json:"run"`
	Kind     string         `json:"kind"`
	Outcome  ledger.Outcome `json:"outcome"`
	Detail   string         `json:"detail"`  // one line, as the runs view has it
	Failing  int            `json:"failing"` // how many things it saw to be wrong
	Warnings []string       `json:"warnings"`

	IsHeld bool `json:"-"` // all that it looked at, so that its outcome counts for nothing
}

// Summary lets an observer with no more to report use a Summary as its report.
func (s Summary) Summary() Summary { return s }

// A Round is one report of a job that a server runs, or one error in its place.
type Round struct {
	Kind    string
	Subject string
	Report  Report
	Err     error
	Took    time.Duration // zero for a watch

	// Changed says that the outcome isn't that of the last report, or the error isn't the one just before.
	Changed bool
}
